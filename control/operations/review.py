"""Evidence, checks, reviews, and what the work has cost."""

import functools
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from activity import spending
from control.operations.binding import handles
from control.operations.handoff import look_at_worker
from fleet.vendors.snapshot import Snapshot
from fleet.worker import replies
from ledger.commands import overrides
from ledger.commands.core import Origin
from ledger.commands.evidence import judge
from ledger.models import Check, Entry, Evidence
from ledger.queries.evidence import check_json, evidence, evidence_json, result_numbered, to_review
from ledger.queries.lookups import todo_numbered
from ledger.queries.shapes import brief_todo_json, entry_json
from ledger.wire.fields import Json, quoted
from ledger.wire.masking import mask
from ledger.wire.refusals import Refused

NEWEST = 20
REOPENED = "Its worker cannot be reached, so the todo is open again. The next one sees your reply."


def result_json(row: Evidence) -> Json:
    """Evidence, with the time that it took and the report and check that go with it."""
    dispatch = row.dispatch
    check = dispatch.checks.order_by("id").last()
    report = dispatch.entries.filter(type=Entry.Type.REPORT, created_at__lte=dispatch.ended_at)
    entry = report.order_by("id").last()
    return {
        **evidence_json(row),
        "seconds": spending.time_of(dispatch),
        "report": entry_json(entry) if entry else None,
        "reason": mask(dispatch.reason) or None,
        "check": check_json(check) if check else None,
    }


@handles("todos/{id}/evidence")
def evidence_of(id: int) -> Json:
    todo = todo_numbered(id)
    rows = evidence().filter(dispatch__todo=todo).order_by("-id")[:NEWEST]
    checks = Check.objects.filter(dispatch__todo=todo).order_by("-id")[:NEWEST]
    return {"items": list(map(result_json, rows)), "checks": list(map(check_json, checks))}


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
    items = [
        {"todo": brief_todo_json(row.dispatch.todo), "result": evidence_json(row)}
        for row in found[:limit]
    ]
    last = items[-1]["result"]["id"] if items else after
    return {"items": items, "more": len(found) > limit, "next": last}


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
    judged = judge(origin, id, Evidence.Verdict.GOOD, result)
    return {"result": evidence_json(judged), "message": f"#{id} looks good."}


def plan_sending_back(result: int | None = None, **reply: Any) -> Json:
    return {**look_at_worker(**reply), "result": result}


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
