"""Running todos when they are ready, and steering the queue."""

from ledger.wire import terms
from ledger.wire.amounts import amount, percentage
from ledger.wire.fields import choice, flag, line, many, number
from ledger.wire.operations.declaration import (
    WITH_TELEGRAM,
    command,
    read,
)
from ledger.wire.operations.handoff import AT, PLACED
from ledger.wire.vendors import REGISTRY

IDS = many("The todos' numbers.", terms.TODO)
STEERED = {"ids": IDS, "seen": terms.SEEN}
MOST_WORKERS = 1000

OPERATIONS = [
    command(
        "queue.add",
        "Run todos when they are ready. If one is refused, none is queued.",
        {"ids": IDS.needed(), **PLACED, "at": AT, "seen": terms.SEEN},
        doors=WITH_TELEGRAM,
    ),
    command(
        "queue.cancel",
        "Take todos out of the queue before they start. They stay open.",
        {**STEERED, "all": flag("Every entry that waits.").optional(False)},
        doors=WITH_TELEGRAM,
    ),
    command(
        "queue.pause",
        "Pause these todos' entries, or the whole queue.",
        STEERED,
        doors=WITH_TELEGRAM,
    ),
    command(
        "queue.resume",
        "Resume these todos' entries, or the whole queue.",
        STEERED,
        doors=WITH_TELEGRAM,
    ),
    command(
        "queue.move",
        "Put a waiting todo before another, whose priority it takes.",
        {
            "id": terms.TODO,
            "before": terms.TODO.about("The waiting todo that it is to start before."),
            "seen": terms.SEEN,
        },
    ),
    command(
        "queue.limit",
        "Set how many workers the queue runs on a host or in a project, or a vendor's budget.",
        {
            "host": terms.HOST,
            "project": terms.PROJECT.about("The project."),
            "workers": number("How many may run at once.", 0, MOST_WORKERS),
            "per_checkout": number("How many may change one checkout at once.", 1, MOST_WORKERS),
            "vendor": choice("The vendor whose budget it is.", tuple(REGISTRY)),
            "tokens_per_day": amount("Start nothing past this many in a day, like 50M.", 1, 10**12),
            "stop_at": percentage("Start nothing once this share of a window is used."),
            "reset": flag("What is not given goes back to its default.").optional(False),
        },
    ),
    command(
        "repeat.add",
        "Queue a copy of a todo at set times. A time is skipped while the last copy is open.",
        {
            "id": terms.TODO,
            "when": line('Such as "mon 03:00", "every day 7am", or cron.', 200).needed(),
            **PLACED,
        },
    ),
    command("repeat.remove", "End a todo's repeat. Its copies stay.", {"id": terms.TODO}),
    read("repeats", "The todos that repeat, each with its next times.", {}),
    read("queue", "What runs from the queue, what waits and for what.", {}, doors=WITH_TELEGRAM),
    read(
        "queue/{id}",
        "One queue entry as it stands.",
        {"id": number("The entry's number, which is not the todo's.").needed()},
    ),
]
