"""A worker's call to office, and what becomes of it during an outage."""

from __future__ import annotations

import contextlib
import os
import time
from typing import Any

from fleet.host import sockets, spool
from fleet.host.layout import Layout
from ledger.wire.worker_verbs import Verb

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
    layout: Layout, verb: Verb, params: dict[str, object], vendor: str, native_id: str
) -> tuple[str, bool]:
    """The text for the worker, and whether the call succeeded."""
    chat = {"vendor": vendor, "native_id": native_id}
    call = {"verb": verb.name, "params": params, **chat, "made_at": time.time()}
    try:
        answer = _ask_patiently(layout, call) if verb.patient else _ask(layout, call)
    except PermissionError as error:
        return FORBIDDEN.format(error=error.strerror), False
    if answer is None:
        return _spool(layout, call) if verb.spooled else (AWAY.format(verb=verb.name), False)
    if answer.get("unlock"):
        _unlock(layout, answer["unlock"])
    return answer["text"], answer["ok"]


def _ask(layout: Layout, call: dict[str, Any]) -> Any:
    """None when no whole answer came."""
    try:
        with sockets.connect(layout.helper_socket, ANSWER_SECONDS) as helper:
            sockets.send_message(helper, call)
            return sockets.receive_message(helper)
    except PermissionError:
        raise
    except OSError:
        return None


def _ask_patiently(layout: Layout, call: dict[str, Any]) -> Any:
    deadline = time.monotonic() + PATIENCE_SECONDS
    pause = 0.05
    while (answer := _ask(layout, call)) is None and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(pause * 2, 1)
    return answer


def _spool(layout: Layout, call: dict[str, Any]) -> tuple[str, bool]:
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
