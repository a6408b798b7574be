"""Two todos that a result can lead to: a second opinion on it, and its revert."""

from dataclasses import replace
from typing import Any

from control.operations.binding import handles
from fleet.launch.plans import plan_for, what_follows
from fleet.worker import texts
from ledger.commands import assignments, children
from ledger.commands.core import Origin
from ledger.commands.evidence import judge
from ledger.commands.notifications import short_title
from ledger.models import Child, Evidence, Host, Todo
from ledger.queries.children import children_of
from ledger.queries.evidence import newest_result
from ledger.queries.lookups import in_use, live_dispatch, means_any_host
from ledger.queries.rounds import built_on, commits_of
from ledger.queries.shapes import assignment_json, todo_json
from ledger.wire.fields import Json
from ledger.wire.refusals import Conflict, Refused
from ledger.wire.run_options import ANY
from ledger.wire.terms import NO_PROJECT, VENDORS

Kind = Child.Kind


def other_vendors(host: Host, vendor: str) -> list[str]:
    """A host that has not been inspected yet may have any."""
    there = [name for name, program in host.vendors.items() if program["version"]] or VENDORS
    return [name for name in VENDORS if name in there and name != vendor]


def _require_none_unfinished(todo_id: int, kind: Child.Kind) -> None:
    if earlier := children_of(todo_id, kind).filter(closed_at=None).first():
        raise Conflict(
            f"#{earlier.pk} is already a {kind.label.lower()} of #{todo_id}, and is not finished. "
            "Wait for it, run it or close it."
        )


def _reviewer(result: Evidence, host: Host, chosen: Json) -> str:
    """Another vendor, unless he names one, or names another model of the same."""
    author = result.dispatch.session.vendor
    if chosen.get("vendor", ANY) != ANY:
        return str(chosen["vendor"])
    if chosen.get("model"):
        return author
    if not (others := other_vendors(host, author)):
        raise Refused(f"{host} has no other vendor. Name another model, with --model.")
    return others[0]


@handles("review.second")
def second_opinion(
    origin: Origin, id: int, result: int | None = None, host: str = ANY, **chosen: Any
) -> Json:
    row, commits = newest_result(id, result), commits_of(id)
    work, home = row.dispatch, row.dispatch.session.host
    _require_none_unfinished(id, Kind.SECOND_OPINION)
    machine = home if means_any_host(host) else in_use(Host, host)
    if machine != home and not all(commit["pushed"] for commit in commits):
        raise Conflict(f"The commits of #{id} are only on {home}. Leave the host out.")
    title = f"Second opinion on #{id}: {short_title(work.todo)}"
    body = texts.second_opinion(work, commits)
    todo = children.add(origin, work, Kind.SECOND_OPINION, title, body=body)
    options = {**chosen, "vendor": _reviewer(row, machine, chosen), "changes": False}
    project = work.project.name if work.project else NO_PROJECT
    plan = plan_for(todo.pk, project, machine.name, **options)
    there = replace(plan, folder=work.folder) if machine == home else plan
    assignment = assignments.prepare(origin, todo.pk, there)
    return {
        "todo": todo_json(todo),
        "assignment": assignment_json(assignment),
        "message": f"#{todo.pk} is a second opinion on #{id}. {what_follows(assignment)}",
    }


@handles("todos/{id}/revert")
def what_a_revert_undoes(id: int) -> Json:
    result, commits = newest_result(id), commits_of(id)
    if live_dispatch(id):
        raise Conflict(f"#{id} is on its way back to its worker. Steal it first, or wait.")
    if not any(commit["own"] for commit in commits):
        raise Conflict(f"#{id} made no commit that Coop knows of, so there is nothing to revert.")
    _require_none_unfinished(id, Kind.REVERT)
    if result.verdict == Evidence.Verdict.REVERTED and (
        done := children_of(id, Kind.REVERT).filter(outcome=Todo.Outcome.COMPLETED).last()
    ):
        raise Conflict(f"#{done.pk} has reverted #{id} already.")
    return {"result": result.pk, "commits": commits, "later": built_on(result, commits)}


@handles("review.revert")
def revert(origin: Origin, id: int, result: int | None = None) -> Json:
    found = what_a_revert_undoes(id)
    work = judge(origin, id, Evidence.Verdict.REVERTED, result).dispatch
    title = f"Revert #{id}: {short_title(work.todo)}"
    body = texts.revert(work, found["commits"], found["later"])
    # Coming after it, the revert leaves the queue only for a checkout that has those commits.
    todo = children.add(origin, work, Kind.REVERT, title, body=body, after=[id])
    return {
        "todo": todo_json(todo),
        "later": found["later"],
        "message": f"Added #{todo.pk}, which reverts #{id} once you run it.",
    }
