"""Adding an entry to a todo's thread."""

from collections.abc import Sequence

from ledger import clock
from ledger.commands.core import Origin, record
from ledger.models import Dispatch, Entry, Event, Todo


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
    return entry, record(origin, kind.value, entry)
