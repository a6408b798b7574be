"""A worker's plan for a todo: seeing it, and queueing its parts."""

from ledger.wire import terms
from ledger.wire.fields import many
from ledger.wire.operations.declaration import WITH_TELEGRAM, command, read
from ledger.wire.operations.review import CHOSEN, RESULT

OPERATIONS = [
    command(
        "plan.approve",
        "Queue the parts of a todo's plan. They run as its planner did, unless you say.",
        {
            "id": terms.TODO,
            "without": many("Parts to drop.", terms.TODO),
            "result": RESULT,
            **CHOSEN,
        },
        doors=WITH_TELEGRAM,
    ),
    read(
        "todos/{id}/plan",
        "The parts of a todo's plan, with their order and their progress.",
        {"id": terms.TODO},
        doors=WITH_TELEGRAM,
    ),
]
