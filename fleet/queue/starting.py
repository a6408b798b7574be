"""Taking a place. It is decided afresh in the transaction that takes it."""

from dataclasses import replace

from fleet.launch.plans import plan_in
from fleet.queue import facts, rules
from fleet.queue.commits import Needs, needs_of
from fleet.queue.rules import Choice, Spot
from ledger.commands import queue, standbys
from ledger.commands.assignments import Plan
from ledger.commands.core import command
from ledger.models import Host, QueueEntry
from ledger.queries.lookups import in_use
from ledger.queries.queue import on_standby, waiting


@command
def start(entry_id: int, spot: Spot, found: Needs | None = None) -> None:
    """`found` are the predecessors' commits that were seen in the checkout at `spot`."""
    entries = list(waiting())
    if not (entry := next((each for each in entries if each.pk == entry_id), None)):
        return
    choice = rules.decide(facts.gather(entries)).start.get(entry.todo_id)
    if choice and choice.place.spot == spot and needs_of(entry, spot) == (found or {}):
        queue.start(entry, _plan_of(entry, choice))


def placed_now(todo_id: int, plan: Plan) -> Plan:
    """For a run that does not wait: the plan, with whatever it leaves open chosen as it stands."""
    is_open = plan.any_host or plan.any_vendor
    if plan.mode != "remote" or not (is_open or plan.project.checkouts.filter(host=plan.host)[1:]):
        return plan
    known = facts.gather([entry := queue.entry_for(todo_id, plan)])
    return _plan_of(entry, rules.choose_now(known.requests[0], known))


def _plan_of(entry: QueueEntry, choice: Choice) -> Plan:
    options = entry.options
    if choice.vendor != entry.vendor:  # a model is one vendor's
        options = options._replace(vendor=choice.vendor, model="")
    plan = plan_in(entry.project, in_use(Host, choice.place.host), choice.place.folder, options)
    return replace(
        plan, any_host=entry.any_host, any_vendor=entry.any_vendor, chosen_because=choice.because
    )


@command
def bring_back() -> None:
    decision = rules.decide(facts.gather([]))
    for dispatch in on_standby().filter(todo__in=decision.come_back):
        standbys.come_back(dispatch)
