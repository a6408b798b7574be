"""A worker's call to office, and what becomes of it during an outage.

Imports are most of `todo`'s time, so a call that gets through needs neither `socket` nor `json`.
"""

from __future__ import annotations

import _socket
import os
import time

from fleet.host import quick_json
from fleet.host.layout import Layout, fits_an_address

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PATIENT_VERBS = ("enroll", "accept")
SPOOLED_VERBS = ("note", "ask", "done", "release", "add")
PATIENCE_SECONDS = 60
ANSWER_SECONDS = 45
SPOOLED = (
    "Coop cannot be reached right now. Your `{verb}` is spooled on this machine and will be "
    "recorded when the link returns. Do not repeat it."
)
AWAY = "Coop cannot be reached right now, and did not confirm your `{verb}`. Try it again later."
FORBIDDEN = (
    "This command may not reach Coop ({error}), so nothing was recorded. Inside a sandbox, use "
    "the tools of the MCP server `coop` instead."
)
NOT_SPOOLED = (
    "Coop cannot be reached, and your `{verb}` could not be spooled ({error}). "
    "Nothing was recorded. Try it again later."
)


def call_office(
    layout: Layout, verb: str, params: dict[str, object], vendor: str, native_id: str
) -> tuple[str, bool]:
    """The text for the worker, and whether the call succeeded."""
    chat = {"vendor": vendor, "native_id": native_id}
    call = {"verb": verb, "params": params, **chat, "made_at": time.time()}
    try:
        answer = _ask_patiently(layout, call) if verb in PATIENT_VERBS else _ask(layout, call)
    except PermissionError as error:
        return FORBIDDEN.format(error=error.strerror), False
    if answer is None:
        return _spool(layout, call) if verb in SPOOLED_VERBS else (AWAY.format(verb=verb), False)
    if answer.get("unlock"):
        _unlock(layout, answer["unlock"])
    return answer["text"], answer["ok"]


def _ask(layout: Layout, call: dict[str, Any]) -> Any:
    """None when no whole answer came."""
    helper = _socket.socket(_socket.AF_UNIX)
    try:
        helper.settimeout(ANSWER_SECONDS)
        _connect(helper, layout.helper_socket)
        helper.sendall(f"{quick_json.dumps(call)}\n".encode())
        answer = b"".join(iter(lambda: helper.recv(1 << 16), b""))
    except PermissionError:
        raise
    except OSError:
        return None
    finally:
        helper.close()
    return quick_json.loads(answer.decode()) if answer.endswith(b"\n") else None


def _connect(helper: _socket.socket, path: str) -> None:
    if fits_an_address(path):
        return helper.connect(path)
    from fleet.host.sockets import short_address

    with short_address(path) as address:
        return helper.connect(address)


def _ask_patiently(layout: Layout, call: dict[str, Any]) -> Any:
    deadline = time.monotonic() + PATIENCE_SECONDS
    pause = 0.05
    while (answer := _ask(layout, call)) is None and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(pause * 2, 1)
    return answer


def _spool(layout: Layout, call: dict[str, Any]) -> tuple[str, bool]:
    import contextlib

    from fleet.host import sockets, spool

    try:
        spool.add(layout.spool, call)
    except OSError as error:
        return NOT_SPOOLED.format(verb=call["verb"], error=error.strerror), False
    # A helper that has started since the failed try has already looked at the spool.
    with contextlib.suppress(OSError), sockets.connect(layout.helper_socket, 1) as helper:
        sockets.send_message(helper, {})
    return SPOOLED.format(verb=call["verb"]), True


def _unlock(layout: Layout, marker: str) -> None:
    os.makedirs(layout.accepted, 0o700, exist_ok=True)
    with open(layout.key(marker), "a"):
        pass
