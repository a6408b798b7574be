"""Evidence, checks, reviews, and what the work has cost."""

import functools
from collections.abc import Sequence
from zoneinfo import ZoneInfo, available_timezones

from activity import spending
from control.operations.binding import handles
from control.operations.handoff import look_at_worker
from fleet.vendors.snapshot import Snapshot
from fleet.worker import replies
from ledger.commands import overrides
from ledger.commands.core import Origin
from ledger.commands.evidence import judge
from ledger.models import Check, Child, Entry, Evidence
from ledger.queries.children import children_json, children_of, reports_of
from ledger.queries.evidence import check_json, evidence, evidence_json, result_numbered, to_review
from ledger.queries.lookups import todo_numbered
from ledger.queries.rounds import rounds_of, unreviewed_before
from ledger.queries.shapes import brief_todo_json, entry_json
from ledger.wire.fields import Json, quoted
from ledger.wire.masking import mask
from ledger.wire.refusals import Conflict, Refused

NEWEST = 20
REOPENED = "Its worker cannot be reached, so the todo is open again. The next one sees your reply."


def result_json(row: Evidence, earlier: Sequence[Evidence] = ()) -> Json:
    """Evidence, with the time that it took and the report and check that go with it."""
    dispatch = row.dispatch
    check = dispatch.checks.order_by("id").last()
    report = dispatch.entries.filter(type=Entry.Type.REPORT, created_at__lte=dispatch.ended_at)
    entry = report.order_by("id").last()
    return {
        **evidence_json(row, earlier),
        "seconds": spending.time_of(dispatch),
        "report": entry_json(entry) if entry else None,
        "reason": mask(dispatch.reason) or None,
        "check": check_json(check) if check else None,
    }


def total_json(rounds: Sequence[Evidence]) -> Json:
    """What a todo has cost. `tokens` leaves out the rounds that are `uncounted`."""
    counted = [tokens["total"] for row in rounds if (tokens := evidence_json(row)["tokens"])]
    return {"rounds": len(rounds), "tokens": sum(counted), "uncounted": len(rounds) - len(counted)}


def for_review(row: Evidence, rounds: Sequence[Evidence]) -> Json:
    """A result with all the work that a verdict on it covers, and its todo's whole cost."""
    return {**result_json(row, unreviewed_before(row, rounds)), "total": total_json(rounds)}


@handles("todos/{id}/evidence")
def evidence_of(id: int) -> Json:
    todo = todo_numbered(id)
    rows = evidence().filter(dispatch__todo=todo).order_by("-id")[:NEWEST]
    checks = Check.objects.filter(dispatch__todo=todo).order_by("-id")[:NEWEST]
    return {
        "items": list(map(result_json, rows)),
        "checks": list(map(check_json, checks)),
        "total": total_json(rounds_of([id])[id]),
        "children": children_json(id),
    }


@handles("results/{id}/diff")
def diff(id: int) -> Json:
    return {"items": result_numbered(id).diff}


@handles("review")
def waiting(limit: int, after: int = 0) -> Json:
    rows = (
        to_review()
        .filter(id__gt=after)
        .select_related("dispatch__todo__scope", "dispatch__todo__project")
    )
    found = list(rows[: limit + 1])
    rounds = rounds_of(row.dispatch.todo_id for row in found)
    items = [_to_review(row, rounds[row.dispatch.todo_id]) for row in found[:limit]]
    last = items[-1]["result"]["id"] if items else after
    return {"items": items, "more": len(found) > limit, "next": last}


def _to_review(row: Evidence, rounds: Sequence[Evidence]) -> Json:
    return {
        "todo": brief_todo_json(row.dispatch.todo),
        "result": evidence_json(row, unreviewed_before(row, rounds)),
        "total": total_json(rounds),
        "is_plan": row.dispatch.todo.is_planned,
    }


@functools.cache
def _zones() -> dict[str, str]:
    """Finding them opens hundreds of files."""
    return {name.lower(): name for name in available_timezones()}


@handles("usage")
def usage(days: int, zone: str) -> Json:
    known = _zones()
    if zone.lower() not in known:
        raise Refused(f"zone must be a name such as Asia/Seoul or UTC, not {quoted(zone)}.")
    return spending.by_day(days, ZoneInfo(known[zone.lower()]))


@handles("review.good")
def looks_good(origin: Origin, id: int, result: int | None = None) -> Json:
    if todo_numbered(id).is_planned:
        raise Conflict(f"That is a plan. To queue its parts, approve it: `coop plan approve {id}`.")
    judged = judge(origin, id, Evidence.Verdict.GOOD, result)
    return {"result": evidence_json(judged), "message": f"#{id} looks good."}


def plan_sending_back(
    id: int, body: str = "", opinion: int | None = None, result: int | None = None
) -> Json:
    if not (words := "\n\n".join(filter(None, [body.strip() and body, _verdict(id, opinion)]))):
        raise Refused("body is required: say what is to change.")
    return {**look_at_worker(id, body=words), "result": result}


def _verdict(todo_id: int, opinion: int | None) -> str:
    if not opinion:
        return ""
    found = children_of(todo_id, Child.Kind.SECOND_OPINION).filter(pk=opinion)
    if not (verdict := reports_of(found).get(opinion)):
        raise Conflict(f"#{opinion} is not a finished second opinion on #{todo_id}.")
    return f"Another agent has reviewed your work, in #{opinion}. Act on its verdict:\n\n{verdict}"


@handles("review.back", plan_sending_back)
def send_back(
    origin: Origin, todo_id: int, body: str, worker: Snapshot | None, result: int | None
) -> Json:
    judged = judge(origin, todo_id, Evidence.Verdict.SENT_BACK, result)
    answer = replies.reply(origin, todo_id, body, worker)
    if answer["delivery"] == "recorded_only":
        overrides.reopen(origin, todo_id)
        answer["message"] = REOPENED
    return {**answer, "result": evidence_json(judged)}
