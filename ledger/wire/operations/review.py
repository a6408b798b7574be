"""Evidence, checks, reviews, and what the work has cost."""

from ledger.wire import terms
from ledger.wire.fields import line, number, text
from ledger.wire.operations.declaration import (
    AFTER,
    LIMIT,
    WITH_TELEGRAM,
    command,
    read,
)

RESULT = number("The id of the result that you saw. A newer one is then a conflict.")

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
        {"id": terms.TODO, "body": text("What is to change.").needed(), "result": RESULT},
        doors=WITH_TELEGRAM,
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
