from ledger import clock
from ledger.models import Event, Host, Notification, Todo
from ledger.wire.masking import excerpt


def notify(event: Event, kind: Notification.Type, todo: Todo, host: Host, text: str) -> None:
    """Tell the owner of an event, in the transaction that records it."""
    Notification.objects.create(
        type=kind,
        event=event,
        todo=todo,
        heading=f"#{todo.pk} {excerpt(' '.join(todo.title.split()), 120)} ({host})",
        text=excerpt(text, 2500),
        created_at=clock.now(),
    )
