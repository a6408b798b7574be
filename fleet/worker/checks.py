"""What becomes of a report while its check runs, and afterwards."""

import contextlib

from fleet.evidence import checking
from fleet.evidence.checking import Outcome
from fleet.links.link import Link
from fleet.links.shapes import LinkError
from fleet.reach import alone_with, link_for
from fleet.scheduler import Beat, woken_by
from fleet.worker import notices, objections
from ledger import clock
from ledger.commands import bindings, checks, evidence, messages
from ledger.commands.core import COOP, command
from ledger.models import Check, Dispatch, Entry, Host, Landing
from ledger.queries.lookups import dispatch_numbered

FAILURES_BEFORE_ESCALATING = 3
LONGEST_PAUSE_SECONDS = 5


@woken_by("check.*")
def tend_checks(beat: Beat) -> None:
    running = Check.objects.filter(on_host=True).order_by("id")
    for host_id, since in dict(
        running.values_list("dispatch__session__host", "created_at")
    ).items():
        if beat.is_up(host_id):
            pause = min(0.25 + (beat.now - since).total_seconds() / 20, LONGEST_PAUSE_SECONDS)
            beat.start(tend, host_id, lane="check", host_id=host_id, pause=pause)


def tend(host_id: int) -> None:
    with alone_with(Check, host_id), contextlib.suppress(LinkError):
        tend_on(link_for(Host.objects.get(pk=host_id)), host_id)


def tend_on(link: Link, host_id: int) -> None:
    """One check at a time in a checkout, since two would trip over each other's files."""
    busy = set()
    rows = Check.objects.filter(on_host=True, dispatch__session__host=host_id)
    for check in rows.select_related("dispatch").order_by("id"):
        if check.dispatch.folder in busy or not _see_through(link, check):
            busy.add(check.dispatch.folder)


def _see_through(link: Link, check: Check) -> bool:
    if check.is_running:
        if not (outcome := _outcome(link, check)):
            return False
        closes = outcome.passed and not _is_landing(check)
        ruling = objections.after_check(link, check) if closes else objections.Ruling()
        conclude(check.pk, outcome, ruling)
    if cleared := checking.clear(link, check):
        checks.mark_cleared(check)
    return cleared


def _outcome(link: Link, check: Check) -> Outcome | None:
    try:
        return checking.outcome(link, check)
    except OSError as error:
        return checking.no_verdict(f"it could not start ({error})")


@command
def conclude(check_id: int, outcome: Outcome, ruling: objections.Ruling) -> None:
    check = Check.objects.get(pk=check_id)
    if not check.is_running:
        return
    dispatch = dispatch_numbered(check.dispatch_id)
    state = Check.State.PASSED if outcome.passed else Check.State.FAILED
    checks.end(check, state, outcome.ending, outcome.output)
    if not outcome.passed:
        _send_back(dispatch, check)
    elif is_overtaken(dispatch, check) or _is_landing(check):
        return
    elif ruling.objection:
        messages.prompt(dispatch, ruling.objection)
    else:
        bindings.resolve(COOP, dispatch, check.report.body, ruling.excuses, ruling.sighting)
        evidence.witness(dispatch.pk, clock.now(), ruling.sighting)


def _is_landing(check: Check) -> bool:
    """Then the landing goes on from a pass, and closes the todo once it has pushed."""
    return Landing.objects.filter(dispatch=check.dispatch_id, state=Landing.State.CHECKING).exists()


def is_overtaken(dispatch: Dispatch, since: Check | Landing) -> bool:
    """A reply, an edit or a question has come since, so the worker has to report again."""
    asked = dispatch.entries.filter(type=Entry.Type.QUESTION, created_at__gt=since.created_at)
    return dispatch.todo.revision != since.revision or asked.exists()


def _send_back(dispatch: Dispatch, check: Check) -> None:
    # A reply starts the count afresh.
    failed = dispatch.checks.filter(state=Check.State.FAILED, revision=dispatch.todo.revision)
    failures = failed.count()
    if failures == FAILURES_BEFORE_ESCALATING:
        bindings.escalate(dispatch, notices.check_keeps_failing(check, failures))
    elif not dispatch.question_id:
        bindings.restart_obligation(dispatch)
    gives_up = failures >= FAILURES_BEFORE_ESCALATING
    messages.prompt(dispatch, notices.check_failed(dispatch, check, gives_up))
