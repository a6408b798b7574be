"""The chats that Coop keeps a reading of: those that hold or are being offered a todo."""

from ledger.models import LIVE_STATES, Assignment, Dispatch


def todos_by_session() -> dict[int, list[int]]:
    """For each such chat, its todos in the order in which it got them."""
    live = Dispatch.objects.filter(state__in=LIVE_STATES)
    enrolling = Assignment.objects.filter(state=Assignment.State.ENROLLING)
    todos: dict[int, list[int]] = {}
    for rows in (live, enrolling):
        for _, session_id, todo_id in sorted(rows.values_list("id", "session_id", "todo_id")):
            todos.setdefault(session_id, []).append(todo_id)
    return todos
