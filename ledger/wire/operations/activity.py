"""What needs the owner, and the chief's verbs."""

from ledger.wire import terms
from ledger.wire.fields import flag, line, many, number, text
from ledger.wire.operations.declaration import (
    OPERATOR_AND_CHIEF,
    WAIT,
    WITH_TELEGRAM,
    command,
    read,
)

WEEK = 7 * 24 * 3600
NEXT_LOOK = number("Seconds until the next look; by default obligation_seconds.", 1, WEEK)

OPERATIONS = [
    command(
        "inbox.seen",
        "Take results and failures out of the inbox, or an escalation by its id.",
        {
            "ids": many("The items' notification_id.", number("")),
            "todo": number("Every result and failure of this todo."),
            "all": flag("Every result and failure.").optional(False),
            "up_to": number("Spare what is newer than this notification_id."),
        },
    ),
    read(
        "inbox",
        "What needs you now. An item goes when its cause has passed.",
        {},
        doors=WITH_TELEGRAM,
    ),
    command(
        "make_way",
        "Stop a todo's chat and take the todo back, so that the queue goes on. No work is lost.",
        {"id": terms.TODO, "seen": terms.SEEN},
        doors=WITH_TELEGRAM,
    ),
    read(
        "todos/{id}/card",
        "One todo, with all that Telegram's buttons follow from.",
        {"id": terms.TODO},
        doors=WITH_TELEGRAM,
    ),
    read("control/inbox", "What needs you now, for a chat.", {}, ("control",)),
    read(
        "todos/{id}/conversation",
        "What a todo's worker said and did, newest stretch first, read from its host and masked.",
        {
            "id": terms.TODO,
            "before": line("The `earlier` of another answer, for the stretch before that.", 200),
            "files": flag("Whether to ask git for the files changed so far.").optional(True),
        },
        doors=WITH_TELEGRAM,
    ),
    read("channels", "Where notifications are sent, and how that goes.", {}),
    command(
        "chief.park",
        "Leave an owed result alone until the next look.",
        {"id": terms.TODO, "reason": terms.REASON.needed(), "seconds": NEXT_LOOK},
        OPERATOR_AND_CHIEF,
    ),
    command(
        "chief.wake",
        "Ask a todo's worker for its result, waking its chat if need be. It answers no prompt.",
        {"id": terms.TODO, "text": text("What to tell it.", 10_000), "seconds": NEXT_LOOK},
        OPERATOR_AND_CHIEF,
    ),
    command(
        "chief.escalate",
        "Tell the owner of an owed result. The same evidence is never escalated twice.",
        {"id": terms.TODO, "text": text("What is wrong.", 10_000).needed(), "seconds": NEXT_LOOK},
        OPERATOR_AND_CHIEF,
    ),
    read(
        "chief/due",
        "The obligations that wait for an external chief.",
        {"after": number("The `next` of an earlier answer.", 0, 2**62).optional(0), "wait": WAIT},
    ),
]
