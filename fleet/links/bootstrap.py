"""Turns a bare shell on a host into the current helper."""

import contextlib
import functools
import hashlib
import json
import shlex
import sys
import threading
from pathlib import Path

import fleet.host
from fleet.host.helper import GREETING
from fleet.links.pipes import Pipe
from fleet.links.shapes import HostAway, HostFacts

START_SECONDS = 15
OLDEST_PYTHON = (3, 9)
SHIPPED = ("fleet/__init__.py", "fleet/host/*.py", "ledger/__init__.py", "ledger/wire/*.py")
PYTHON_IS = "coop-python:"
# Any Python 3 can run this far, and so say that it is too old.
LOADER = (
    f"import json, sys; print('\\n{PYTHON_IS}' + json.dumps(sys.version_info[:2]), flush=True); "
    "order = json.loads(sys.stdin.readline()); "
    "exec(order['files']['fleet/host/boot.py']); boot(order)"
)
GET_PYTHON = "Install Python 3.9 or newer there, so that `python3` runs it in a command over ssh."


def start_helper(pipe: Pipe, office_home: Path | None, visiting: bool, owner: str) -> HostFacts:
    """Without `office_home` the host is in the fleet. Raises HostAway, with the reason."""
    talk = _Talk(pipe)
    try:
        python = sys.executable if office_home else "python3"
        talk.say(f"exec {shlex.join([python, '-IS', '-Xutf8', '-c', LOADER, 'coop-helper'])}")
        _check_python(talk.hear(PYTHON_IS, f"Python did not start on the host. {GET_PYTHON}"))
        order = {"home": str(office_home or ""), "visiting": visiting, "owner": owner}
        talk.say(json.dumps({**_programs(), **order}))
        return HostFacts(
            **json.loads(talk.hear(GREETING, "Coop's helper did not start on the host."))
        )
    finally:
        talk.finish()


def _check_python(answer: str) -> None:
    major, minor = json.loads(answer)
    if (major, minor) < OLDEST_PYTHON:
        raise HostAway(f"The host's python3 is {major}.{minor}, which is too old. {GET_PYTHON}")


@functools.cache
def _programs() -> dict[str, object]:
    root = Path(fleet.host.__file__).parents[2]
    sources = sorted(path for pattern in SHIPPED for path in root.glob(pattern))
    files = {path.relative_to(root).as_posix(): path.read_text("utf-8") for path in sources}
    return {"files": files, "version": hashlib.sha256(json.dumps(files).encode()).hexdigest()[:12]}


class _Talk:
    """The lines before the helper runs, among whatever login scripts print."""

    def __init__(self, pipe: Pipe) -> None:
        self._pipe = pipe
        self._overdue = False
        self._deadline = threading.Timer(START_SECONDS, self._give_up)
        self._deadline.daemon = True
        self._deadline.start()

    def say(self, line: str) -> None:
        with contextlib.suppress(OSError, EOFError):  # `hear` finds out why
            self._pipe.send(f"{line}\n".encode(errors="surrogateescape"))

    def hear(self, prefix: str, failure: str) -> str:
        heard = b""
        with contextlib.suppress(OSError, EOFError):
            while data := self._pipe.receive(1 << 16):
                heard = heard[-(1 << 16) :] + data
                answer, ended, _ = heard.partition(f"\n{prefix}".encode())[2].partition(b"\n")
                if ended:
                    return answer.decode()
        raise HostAway(self._explain(failure, heard.decode(errors="replace").strip()))

    def finish(self) -> None:
        self._deadline.cancel()

    def _give_up(self) -> None:
        self._overdue = True
        self._pipe.close()

    def _explain(self, failure: str, output: str) -> str:
        if self._overdue:
            failure = (
                f"The host's shell did not start Coop's helper within {START_SECONDS} s. "
                "Check that its login scripts wait for nothing."
            )
        return f"{failure} It said: {output.splitlines()[-1][-300:]}" if output else failure
