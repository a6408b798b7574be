"""Taking a place. It is decided afresh in the transaction that takes it."""

from fleet.launch.plans import plan_for
from fleet.queue import facts, rules
from fleet.queue.commits import Needs, needs_of
from ledger.commands import queue, standbys
from ledger.commands.core import command
from ledger.queries.queue import on_standby, waiting


@command
def start(entry_id: int, found: Needs | None = None) -> None:
    """`found` are the predecessors' commits that were seen in its checkout."""
    entries = list(waiting())
    entry = next((each for each in entries if each.pk == entry_id), None)
    if not entry or entry.todo_id not in rules.decide(facts.gather(entries)).start:
        return
    if needs_of(entry) == (found or {}):
        where = (entry.project.name, entry.host.name)
        queue.start(entry, plan_for(entry.todo_id, *where, **entry.options._asdict()))


@command
def bring_back() -> None:
    decision = rules.decide(facts.gather([]))
    for dispatch in on_standby().filter(todo__in=decision.come_back):
        standbys.come_back(dispatch)
