import pytest

from tests.support.links import local_link
from tests.support.processes import SYSTEM_PATH


class Office:
    """Office's side of one host's link."""

    def __init__(self, user_home):
        self.home = user_home / ".coop"
        self.calls = []
        self.answer = lambda call: {"text": "Recorded.", "ok": True}
        self._env = {"HOME": user_home, "PATH": SYSTEM_PATH, "SHELL": "/bin/sh"}

    def linked(self):
        return local_link(self._env, self._on_call)

    def _on_call(self, call):
        answer = self.answer(call)
        self.calls.append(call)
        return answer


@pytest.fixture
def away(scratch):
    """A host that has had a link, and has none now. Its home is awkward, and too long to bind."""
    office = Office(scratch / f"아빠's home {'x' * 80}")
    with office.linked():
        return office


@pytest.fixture
def office(away):
    with away.linked():
        yield away
