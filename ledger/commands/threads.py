"""Adding an entry to a todo's thread."""

from collections.abc import Sequence
from itertools import starmap

from ledger import clock
from ledger.commands.core import Origin, record, update
from ledger.models import Dispatch, Entry, Event, Todo
from ledger.search.text import as_read, extended, search_text


def write_entry(
    origin: Origin,
    todo: Todo,
    kind: Entry.Type,
    body: str,
    dispatch: Dispatch | None = None,
    answers: int | None = None,
    options: Sequence[str] = (),
) -> tuple[Entry, Event]:
    entry = Entry.objects.create(
        todo=todo,
        type=kind,
        author=origin.actor,
        body=body,
        created_at=clock.now(),
        dispatch=dispatch,
        answers_id=answers,
        options=list(options),
        revision=todo.revision,
        source=origin.source,
    )
    was = Todo.objects.values_list("search_text", flat=True).get(pk=todo.pk)
    if (now := extended(was, [as_read(body, entry.dispatch_id)])) != was:
        update(todo, search_text=now)
    return entry, record(origin, kind.value, entry)


def renew_search_text(todo: Todo) -> None:
    """After its text, or an entry, has been rewritten."""
    entries = todo.thread.order_by("id").values_list("body", "dispatch")
    update(todo, search_text=search_text(todo.title, todo.body, starmap(as_read, entries)))
