"""Which of a chat's Bash calls run now."""

import re
from functools import cached_property

from fleet.links.link import Link
from fleet.links.shapes import Process
from fleet.vendors.claude.events import Event
from fleet.vendors.values import text


class Shells:
    """The processes under one chat, listed once, and only if a Bash call is asked about."""

    def __init__(self, link: Link, pid: int) -> None:
        self._link, self._pid = link, pid

    def of(self, call: Event) -> Process | None:
        if call.tool != "Bash":
            return None
        return next((child for child in self._children if _runs(child, call)), None)

    @cached_property
    def _children(self) -> list[Process]:
        return self._link.children(self._pid)


def _runs(process: Process, call: Event) -> bool:
    """The shell is handed the command quoted anew, and `ps` changes it again: compare words."""
    if process.started < call.at - 2:
        return False
    shown = iter(re.findall(r"[A-Za-z]+", process.command.split("&& eval ", 1)[-1]))
    words = re.findall(r"[A-Za-z]+", text(call.input, "command"))[:40]
    return bool(words) and all(word in shown for word in words)
