"""What a chat said and did, in words that belong to no vendor, a stretch at a time."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from fleet.links.link import Link

ROWS = 80
LATER_ROWS = 40  # enough to hold the results of a stretch's last calls
# One that begins with `todo`. A set-up prompt has such a line too.
TODO_COMMAND = r"('[^'\n]*/bin/todo'|\S*/bin/todo) "
COOPS_TOOLS = "mcp__coop__"

# `heard` is a message to the chat. `coop` is a message of Coop's, or a call to it.
Kind = Literal["said", "heard", "called", "coop", "error"]
Outcome = Literal["running", "ok", "failed", "unknown"]


@dataclass(frozen=True)
class Part:
    kind: Kind
    words: str
    tool: str = ""
    outcome: Outcome | None = None  # of a call
    output: str = ""
    id: str = ""  # the same at every reading


class Stretch(NamedTuple):
    parts: list[Part]  # oldest first
    earlier: str = ""  # the `before` of the stretch that leads up to it, if there is one


Rows = Sequence[tuple[int, object]]  # each with its offset in the file
Parser = Callable[[Rows], Iterable[tuple[int, Part]]]


def read_stretch(
    link: Link, paths: Sequence[str], before: str, needles: Sequence[str], parse: Parser
) -> Stretch:
    """For a chat that is kept as JSON lines in `paths`, oldest first."""
    place = re.fullmatch(r"(\d{1,4})-(\d{1,15})?", before)
    number = int(place[1]) if place else len(paths) - 1
    end = int(place[2]) if place and place[2] else None
    if not 0 <= number < len(paths):
        return Stretch([])
    start, rows = link.rows_around(paths[number], needles, end, ROWS, LATER_ROWS)
    parts = [
        replace(part, id=f"{number}-{offset}{part.id}")
        for offset, part in parse(rows)
        if end is None or offset < end
    ]
    return Stretch(parts, f"{number}-{start}" if start else f"{number - 1}-" if number else "")


def call(tool: str, words: str) -> Part:
    """One that has no result yet."""
    is_coops = tool.startswith(COOPS_TOOLS) or re.match(TODO_COMMAND, words)
    return Part("coop" if is_coops else "called", words, tool.removeprefix(COOPS_TOOLS), "running")


def heard(words: str, from_coop: bool) -> Part:
    is_set_up = re.search(f"(?m)^{TODO_COMMAND}enroll ", words)
    return Part("coop" if from_coop or is_set_up else "heard", words)


def cut_off(parts: Iterable[tuple[int, Part]]) -> list[tuple[int, Part]]:
    """At the end of a turn: a call that has no result by then will get none."""
    return [
        (offset, replace(part, outcome="unknown") if part.outcome == "running" else part)
        for offset, part in parts
    ]
