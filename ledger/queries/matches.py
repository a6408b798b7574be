"""The line that shows why a search found a todo."""

from collections.abc import Iterable

from django.db.models import QuerySet

from ledger.models import Entry, Todo
from ledger.queries.prepared import prepared
from ledger.queries.shapes import as_shown
from ledger.search.text import as_read
from ledger.wire.fields import fold
from ledger.wire.wording import cut

WIDTH = 160
WORDS_BEFORE = 5


def lines_for(todos: Iterable[Todo], typed: str) -> dict[int, str]:
    """For each todo whose title lacks a word: the first line of its body or thread with one."""
    if not (words := fold(typed).split()):
        return {}
    titles = {todo: fold(todo.title) for todo in todos}
    lacking = {t.pk: (t, [w for w in words if w not in title]) for t, title in titles.items()}
    sought = {pk: pair for pk, pair in lacking.items() if pair[1]}
    lines: dict[int, str] = {}
    # No todo is number 0. With it, a search takes the same queries whatever it finds.
    for pk, body in _bodies([0, *sought]):
        todo, missing = sought[pk]
        if line := _line(as_shown(todo, body), missing):
            lines[pk] = line
    for pk, kind, body, dispatch_id in _entries([0, *(sought.keys() - lines.keys())]):
        if pk not in lines and (line := _line(as_read(body, dispatch_id), sought[pk][1])):
            lines[pk] = f"{kind.capitalize()}: {line}"
    return lines


@prepared
def _bodies(ids: list[int]) -> QuerySet[Todo, tuple[int, str]]:
    return Todo.objects.filter(pk__in=ids).values_list("pk", "body")


@prepared
def _entries(ids: list[int]) -> QuerySet[Entry, tuple[int, str, str, int | None]]:
    entries = Entry.objects.filter(todo_id__in=ids).order_by("todo_id", "id")
    return entries.values_list("todo_id", "type", "body", "dispatch_id")


def _line(text: str, words: list[str]) -> str:
    """Folding changes lengths but not white space, so places are counted in lines and words."""
    folded = fold(text)
    if (at := next((place for place in map(folded.find, words) if place >= 0), None)) is None:
        return ""
    line = text.split("\n")[folded.count("\n", 0, at)]
    place = len(folded[folded.rfind("\n", 0, at) + 1 : at + 1].split()) - 1
    start = max(0, place - WORDS_BEFORE) if len(line) > WIDTH else 0
    return cut("…" * bool(start) + " ".join(line.split()[start:]), WIDTH)
