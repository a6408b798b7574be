"""A todo from one line: `Fix the tab strip #browser !high @shop`."""

import re
from collections.abc import Callable

from ledger.wire.fields import fold
from ledger.wire.terms import PRIORITIES

# A scope begins with a letter, so that "like #12" stays in the title.
_SCOPE = re.compile(r"#([^\W\d_][\w./-]*)")


def parse_line(line: str, is_project: Callable[[str], bool]) -> dict[str, str]:
    """Only the words that end the line are read as fields, and each field only once."""
    fields: dict[str, str] = {}
    title = line.strip()
    while len(parts := title.rsplit(maxsplit=1)) == 2:
        name, value = _field_in(parts[1], is_project)
        if not name or name in fields:
            break
        fields[name], title = value, parts[0]
    return {**fields, "title": title}


def _field_in(word: str, is_project: Callable[[str], bool]) -> tuple[str, str]:
    sign, name = word[0], fold(word[1:])
    if _SCOPE.fullmatch(word):
        return "scope", word[1:]
    if sign == "!" and name in PRIORITIES:
        return "priority", name
    if sign == "@" and is_project(name):
        return "project", name
    return "", ""
