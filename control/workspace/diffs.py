"""A result's patches as highlighted lines. The colours are classes, which the CSP allows."""

import functools
import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from django.utils.safestring import SafeString, mark_safe
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import find_lexer_class_for_filename
from pygments.lexers.special import TextLexer

from ledger.wire.fields import Json

_HUNK = re.compile(r"(?m)^(@@ -(\d+)\S* \+(\d+).*)\n?")
# Characters that hide or reorder code are shown by their number.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff]")
_FORMATTER = HtmlFormatter(nowrap=True)
KINDS = {"+": "added", "-": "removed", "\\": "aside"}


class File(NamedTuple):
    path: str
    added: int
    removed: int
    binary: bool
    cut: bool
    lines: SafeString


def commit_of(commit: Json, patches: list[Json]) -> Json:
    """With its files. Those past the diff's limit are only counted."""
    files = [_file(patch) for patch in patches if patch["commit"] == commit["id"]]
    return {**commit, "files": files, "left_out": commit["files"][len(files) :]}


def _file(patch: Json) -> File:
    path, text = patch["path"], patch["text"]
    added, removed = text.count("\n+"), text.count("\n-")
    return File(path, added, removed, patch["binary"], patch["cut"], _drawn(path, text))


@functools.lru_cache(maxsize=256)
def _drawn(path: str, text: str) -> SafeString:
    """Built here and not in a template, which would take a second for a long diff."""
    _, *parts = _HUNK.split(text)
    hunks = (parts[at : at + 4] for at in range(0, len(parts), 4))
    return mark_safe("".join(row for hunk in hunks for row in _rows(path, *hunk)))


def _rows(path: str, heading: str, old_start: str, new_start: str, body: str) -> Iterator[str]:
    yield _row("aside", "", "", *_highlighted("", [heading]))
    lines = body.removesuffix("\n").split("\n") if body else []
    # Each side is read as a whole, so that a string or a comment can span lines.
    old = zip(count(int(old_start)), _highlighted(path, _side(lines, without="added")))
    new = zip(count(int(new_start)), _highlighted(path, _side(lines, without="removed")))
    for line in lines:
        match KINDS.get(line[:1]):
            case "aside":
                yield _row("aside", "", "", *_highlighted("", [line[2:]]))
            case "added":
                number, code = next(new)
                yield _row("added", number, "+", code)
            case "removed":
                number, code = next(old)
                yield _row("removed", number, "−", code)
            case _:
                next(old)
                number, code = next(new)
                yield _row("same", number, "", code)


def _side(lines: list[str], without: str) -> list[str]:
    return [line[1:] for line in lines if KINDS.get(line[:1]) not in (without, "aside")]


def _highlighted(path: str, lines: list[str]) -> list[str]:
    """One piece of escaped HTML for each line."""
    if not lines:
        return []
    visible = (_UNSEEN.sub(_numbered, line.removesuffix("\r")) for line in lines)
    lexer = (find_lexer_class_for_filename(path) or TextLexer)(stripnl=False)
    drawn = highlight("\n".join(visible) + "\n", lexer, _FORMATTER).split("\n")[:-1]
    # A lexer may drop or join lines, and a diff must show every one.
    return drawn if len(drawn) == len(lines) or not path else _highlighted("", lines)


def _numbered(character: re.Match[str]) -> str:
    return f"‹U+{ord(character[0]):04X}›"


def _row(kind: str, number: int | str, sign: str, code: str) -> str:
    return f'<div class="{kind}"><i>{number}</i><b>{sign}</b><code>{code}</code></div>'
