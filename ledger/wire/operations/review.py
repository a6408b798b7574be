"""Evidence, checks, reviews, and what the work has cost."""

from ledger.wire import terms
from ledger.wire.fields import Shape, line, number, text
from ledger.wire.operations.declaration import (
    AFTER,
    LIMIT,
    WITH_TELEGRAM,
    command,
    read,
)
from ledger.wire.run_options import RUN_OPTIONS

RESULT = number("The id of the result that you saw. A newer one is then a conflict.")
# For a run that follows from an earlier one, which settles the rest.
CHOSEN: Shape = {
    "host": terms.HOST,
    **{
        name: field.optional()
        for name, field in RUN_OPTIONS.items()
        if name not in ("changes", "plan")
    },
}

OPERATIONS = [
    command(
        "review.good",
        "Record that a todo's result looks good, and take it out of the inbox.",
        {"id": terms.TODO, "result": RESULT},
        doors=WITH_TELEGRAM,
    ),
    command(
        "review.back",
        "Send a todo's result back to its worker, with a reply.",
        {
            "id": terms.TODO,
            "body": text("What is to change. It is needed unless there is an opinion."),
            "opinion": number("The todo of a second opinion, whose verdict goes back with it."),
            "result": RESULT,
        },
        doors=WITH_TELEGRAM,
    ),
    command(
        "review.second",
        "Have another vendor or model judge a todo's result, where its commits are.",
        {"id": terms.TODO, "result": RESULT, **CHOSEN},
    ),
    command(
        "review.revert",
        "Write a todo that undoes another's commits. It starts nothing.",
        {"id": terms.TODO, "result": RESULT},
    ),
    read(
        "todos/{id}/revert",
        "The commits that a revert would undo, and the later todos that build on them.",
        {"id": terms.TODO},
    ),
    read(
        "todos/{id}/evidence",
        "What Coop saw of each binding's work, and the checks; newest first.",
        {"id": terms.TODO},
        doors=WITH_TELEGRAM,
    ),
    read(
        "results/{id}/diff",
        "A result's patches, one for each commit and file.",
        {"id": number("The result's id, which is not the todo's.").needed()},
    ),
    read(
        "review",
        "The results that you have not reviewed, oldest first.",
        {"after": AFTER, "limit": LIMIT},
    ),
    read(
        "usage",
        "Tokens and time, by day, project, vendor and model.",
        {
            "days": number("How many days, up to today.", 1, 366).optional(14),
            "zone": line("The time zone whose days are meant.", 100).optional("UTC"),
        },
    ),
]
