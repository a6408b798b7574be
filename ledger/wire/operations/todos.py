"""Writing, reading and closing todos."""

from ledger.wire import terms
from ledger.wire.fields import Shape, flag, line, many, number
from ledger.wire.operations.declaration import (
    AFTER,
    EVERY_DOOR,
    LIMIT,
    OPERATOR_AND_CHIEF,
    WAIT,
    WITH_TELEGRAM,
    Action,
    command,
    read,
)

DEFAULT_PROJECT = terms.PROJECT.about("The project that it is run in unless you say.")
PREDECESSORS = many("Todos that must be completed before it starts.", terms.TODO)
NEW_TODO: Shape = {
    "scope": terms.SCOPE.optional(terms.DEFAULT_SCOPE),
    "title": terms.TITLE.needed(),
    "body": terms.BODY.optional(""),
    "priority": terms.PRIORITY.optional("normal"),
    "project": DEFAULT_PROJECT,
    "after": PREDECESSORS,
}
FILTERS: Shape = {"scope": terms.SCOPE, "status": terms.STATUS.optional("active"), "q": terms.WORDS}

OPERATIONS = [
    command(
        "add",
        "Write a todo down. It starts nothing.",
        NEW_TODO,
        doors=EVERY_DOOR,
    ),
    command(
        "edit",
        "Change a todo. Its worker is told of new text.",
        {
            "id": terms.TODO,
            "revision": number("The revision that you edited. An older one is a conflict."),
            "title": terms.TITLE.never_blank(),
            "body": terms.BODY,
            "scope": terms.SCOPE.never_blank(),
            "priority": terms.PRIORITY,
            "project": DEFAULT_PROJECT,
            "clear_project": flag("Leave it without a project."),
            "after": PREDECESSORS.about("More todos for it to come after."),
            "not_after": PREDECESSORS.about("Todos that it no longer comes after."),
            "reason": terms.REASON,
        },
    ),
    command(
        "close",
        "Close a todo, whoever holds it. Its worker is told.",
        {
            "id": terms.TODO,
            "reason": terms.REASON.needed(),
            "dropped": flag("It was given up, and not completed.").optional(False),
            "seen": terms.SEEN,
        },
        OPERATOR_AND_CHIEF,
        doors=WITH_TELEGRAM,
    ),
    command(
        "reopen",
        "Make a done todo open again.",
        {"id": terms.TODO, "reason": terms.REASON, "seen": terms.SEEN},
        doors=WITH_TELEGRAM,
    ),
    read(
        "todos",
        "Find todos, by priority and then newest first; done ones by closing time.",
        {
            **FILTERS,
            "project": terms.PROJECT.about("Only this project's todos."),
            "ready": flag("Only open todos that come after nothing unfinished."),
            "limit": LIMIT,
            "cursor": line("The `next` of a page.", 40),
        },
        doors=EVERY_DOOR,
        action=Action(
            "list", FILTERS, "Find todos: 40 at most, by priority and then newest first."
        ),
    ),
    read(
        "todos/{id}",
        "Read one todo, with its thread, its assignment and what its worker is doing.",
        {"id": terms.TODO},
        doors=EVERY_DOOR,
        action=Action("show", {"kind": terms.KIND, "id": terms.TODO}),
    ),
    read(
        "todos/{id}/thread",
        "A todo's whole thread, oldest first.",
        {"id": terms.TODO, "after": AFTER, "limit": LIMIT},
    ),
    read(
        "events",
        "What has changed, oldest first.",
        {"after": AFTER, "todo": terms.TODO.optional(), "limit": LIMIT, "wait": WAIT},
    ),
]
