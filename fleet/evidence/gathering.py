"""Evidence in two steps: a glance at the checkout as the result comes in, and the rest after it."""

import contextlib
from datetime import datetime

from django_q.exceptions import TimeoutException

from fleet.evidence import commits, tokens
from fleet.evidence.assessment import assess
from fleet.links.link import Link
from fleet.links.shapes import HostAway
from fleet.reach import TROUBLE, alone_with, link_for
from fleet.scheduler import BINDING_ENDS, Beat, woken_by
from ledger import clock
from ledger.commands import evidence as keeping
from ledger.models import Evidence
from ledger.queries.evidence import checkout_mates
from ledger.queries.evidence import evidence as all_evidence
from ledger.wire.fields import Json, storable
from ledger.wire.masking import excerpt

MOST_FAILURES = 3
State = Evidence.State


@woken_by(*BINDING_ENDS, "evidence.*")
def gather_due(beat: Beat) -> None:
    waiting = Evidence.objects.filter(due_at__isnull=False).order_by("due_at")
    for row_id, host_id, due_at in waiting.values_list("id", "dispatch__session__host", "due_at"):
        if due_at and due_at > beat.now:
            beat.again_in((due_at - beat.now).total_seconds())
        elif beat.is_up(host_id):
            beat.start(gather, row_id, lane="evidence", host_id=host_id)


def gather(evidence_id: int) -> None:
    with alone_with(Evidence, evidence_id), contextlib.suppress(HostAway):
        evidence = all_evidence().get(pk=evidence_id)
        if evidence.due_at:
            gather_from(link_for(evidence.dispatch.session.host), evidence)


def gather_from(link: Link, evidence: Evidence) -> None:
    """Commits and tokens are gathered apart, so that trouble with one does not cost the other."""
    found: Json = {"shared": bool(checkout_mates(evidence.dispatch))}
    parts = {"commits": _commits, "tokens": tokens.count}
    problems = []
    for name, part in parts.items():
        try:
            found.update(part(link, evidence))
        except HostAway:
            raise
        except TROUBLE as trouble:
            said = excerpt(storable(str(trouble)), 400)
            problems.append(f"The {name} could not be read: {said}")
        except TimeoutException:
            # The task's time is up. Uncounted, it would start again for ever.
            _keep(evidence, found, [*problems, f"The {name} could not be read in time."])
            raise
    _keep(evidence, found, problems)


def _keep(evidence: Evidence, found: Json, problems: list[str]) -> None:
    problem = " ".join(problems)
    failures = evidence.failures + bool(problem)
    may_grow = not found.pop("closed", False) and _age(evidence) < tokens.CLOSING_SECONDS
    again = failures < MOST_FAILURES and (problem or may_grow)
    if not again and evidence.state == State.PENDING:
        found.setdefault("state", State.MISSING.value)
    found.update(problem=problem, failures=failures)
    keeping.keep(evidence, _next_try(evidence) if again else None, **found)


def _commits(link: Link, evidence: Evidence) -> Json:
    dispatch = evidence.dispatch
    # A commit made in the very call that reported is in the transcript only once that has ended.
    if evidence.state == State.RECORDED and all(commit["own"] for commit in evidence.commits):
        return {}
    sighting = evidence.sighting or assess(link, dispatch).sighting
    return {
        "state": State.RECORDED.value,
        "sighted_at": evidence.sighted_at or clock.now(),
        "sighting": sighting,
        **commits.findings(link, dispatch, sighting, evidence.result_at),
    }


def _age(evidence: Evidence) -> float:
    return (clock.now() - evidence.result_at).total_seconds()


def _next_try(evidence: Evidence) -> datetime:
    return clock.after(min(max(_age(evidence), 1), 20))
