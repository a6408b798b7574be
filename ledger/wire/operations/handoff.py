"""Getting a todo to a worker, talking to it, and taking the todo back."""

from ledger.wire import terms
from ledger.wire.fields import Shape, choice, flag, line, number, text
from ledger.wire.operations.declaration import (
    EVERY_DOOR,
    OPERATOR_AND_CHIEF,
    WITH_TELEGRAM,
    Action,
    command,
    read,
)
from ledger.wire.run_options import RUN_OPTIONS

# What the queue takes too.
PLACED: Shape = {
    "project": terms.PROJECT.about("The project, unless the todo names one; or :none."),
    "host": terms.HOST.about("The machine, from options; any is a free one.").or_the_project_s(
        terms.OFFICE
    ),
    **RUN_OPTIONS,
}
RUN: Shape = {
    "id": terms.TODO,
    **PLACED,
    "candidate": terms.CANDIDATE,
    "mode": choice("How to get a chat: remote, or existing with a candidate.", terms.MODES),
    "seen": terms.SEEN,
}
WHEN_READY = flag(
    "Queue it, to start after the todos before it, once a place is free. "
    "That is the default when the host or the vendor is any."
)
AT = line('Queue it, to start no sooner than this: "2am", "mon 03:00", "in 2 hours".', 200)
RUN_FROM_CHAT: Shape = {
    "kind": terms.KIND,
    "id": terms.TODO,
    "project": terms.PROJECT.needed(),
    **{name: PLACED[name] for name in ("host", "vendor", "changes", "effort", "model")},
    "candidate": terms.CANDIDATE,
    "when_ready": WHEN_READY,
}
REPLY: Shape = {"id": terms.TODO, "body": text("What to say.").needed()}

OPERATIONS = [
    command(
        "run",
        "Ask for a todo to be handed to a chat. No worker has accepted when this returns.",
        {**RUN, "when_ready": WHEN_READY, "at": AT},
        doors=EVERY_DOOR,
        action=Action("run", RUN_FROM_CHAT),
    ),
    command(
        "reply",
        "Add to a todo's thread. It goes to the todo's recorded worker and to no other chat.",
        {
            **REPLY,
            "question": number("The entry of the one question that it answers; by default all."),
            "seen": terms.SEEN,
        },
        doors=EVERY_DOOR,
        action=Action("reply", {"kind": terms.KIND, **REPLY}),
    ),
    command(
        "cancel",
        "Withdraw an assignment that no worker has accepted yet.",
        {"assignment_id": terms.ASSIGNMENT, "reason": terms.REASON},
        doors=EVERY_DOOR,
        action=Action("cancel", {"assignment_id": terms.ASSIGNMENT}),
    ),
    command(
        "steal",
        "Take a todo back from its worker, which is told. The todo is open again.",
        {"id": terms.TODO, "reason": terms.REASON.needed(), "seen": terms.SEEN},
        OPERATOR_AND_CHIEF,
    ),
    command(
        "stop",
        "Stop a todo's chat, if Coop launched it.",
        {
            "id": terms.TODO,
            "session_id": number("Which of its chats; by default the newest."),
            "seen": terms.SEEN,
        },
        doors=WITH_TELEGRAM,
    ),
    command(
        "handover",
        "Stop a todo's chat, take the todo back and run it elsewhere, in one step.",
        {
            **RUN,
            "changes": RUN["changes"].about("As before, unless you say.").optional(),
            "reason": terms.REASON.optional("It is handed over to another chat."),
        },
        doors=WITH_TELEGRAM,
    ),
    command(
        "bind",
        "Record that a known chat is the one that holds a todo.",
        {
            "id": terms.TODO,
            "session_id": number("The session's number in the ledger.").needed(),
            "reason": terms.REASON.needed(),
            "seen": terms.SEEN,
        },
    ),
    read(
        "options",
        "See the projects, hosts and open chats that a todo can be run with.",
        {"scope": terms.SCOPE, "project": terms.PROJECT, "host": terms.HOST},
        doors=EVERY_DOOR,
    ),
    read("assignments/{id}", "One assignment as it stands.", {"id": terms.ASSIGNMENT}),
]
