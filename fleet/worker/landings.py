"""Publishing a worker's commits: fetch, rebase, check, push, any pull request, and the todo's end.

Each step starts from what git says now, so one whose end was lost is simply taken again.
"""

import contextlib
from collections.abc import Callable
from datetime import datetime

from django.db.models import Exists, OuterRef, QuerySet

from fleet.evidence.assessment import Assessment, assess
from fleet.git import publishing
from fleet.git.github import RateLimited
from fleet.git.publishing import Refused, Target
from fleet.links.link import Link
from fleet.links.shapes import LinkError
from fleet.reach import alone_with, link_for
from fleet.scheduler import Beat, woken_by
from fleet.worker import checks as checking
from fleet.worker import landing_texts as say
from fleet.worker import pull_requests
from ledger import clock
from ledger.commands import bindings, checks, evidence, landings, messages
from ledger.commands.bindings import Excuses
from ledger.commands.core import COOP, Origin, command
from ledger.commands.threads import write_entry
from ledger.models import LANDING_STATES, Check, Dispatch, Entry, Landing, Project
from ledger.queries.lookups import dispatch_numbered
from ledger.queries.queue import at_work_beside

State = Landing.State

CONFLICTS_BEFORE_ESCALATING = 3
MOST_ROUNDS = 20
RETRY_SECONDS = (2, 15, 60, 300, 600)
WAITING_SECONDS = 2


@command
def begin(
    origin: Origin,
    dispatch: Dispatch,
    called_at: datetime,
    report: str,
    assessment: Assessment,
    excuses: Excuses,
) -> str:
    """Gives the answer to the worker's `done`."""
    after, pull = assessment.after, dispatch.pull_request
    landing = landings.attempt(
        origin,
        dispatch,
        called_at,
        report,
        remote=after.remote,
        branch=pull.branch if pull else dispatch.branch or after.branch,
        commit=after.head,
        reported=[commit.identity for commit in assessment.verdict.ahead],
        uncommitted_because=excuses.uncommitted,
    )
    return say.begun(dispatch, _target(landing))


def due() -> QuerySet[Landing]:
    """Not while a check runs in the checkout, whose files a rebase would change."""
    checked = Check.objects.filter(
        on_host=True,
        dispatch__folder=OuterRef("dispatch__folder"),
        dispatch__session__host=OuterRef("dispatch__session__host"),
    )
    return Landing.objects.filter(~Exists(checked), due_at__isnull=False).order_by("id")


@woken_by("landing.*", "check.cleared")
def land_due(beat: Beat) -> None:
    for landing_id, host_id, due_at in due().values_list("id", "dispatch__session__host", "due_at"):
        if due_at and due_at > beat.now:
            beat.again_in((due_at - beat.now).total_seconds())
        else:
            beat.start(land, landing_id, lane="land", host_id=host_id, pause=0)


def land(landing_id: int) -> None:
    with alone_with(Landing, landing_id), contextlib.suppress(LinkError):
        if landing := due().filter(pk=landing_id).first():
            step(link_for(landing.dispatch.session.host), landing)


def step(link: Link, landing: Landing) -> None:
    landing.dispatch = dispatch_numbered(landing.dispatch_id)
    take: Callable[[Link, Landing], None] = {
        "fetching": _catch_up,
        "checking": _after_check,
        "pushing": _push,
    }[landing.state]
    try:
        # A push may have left before the todo moved on, and then that has to be found out.
        if landing.state == State.PUSHING or not _ends_as_overtaken(landing):
            take(link, landing)
    except OSError as trouble:
        _stumble(landing, trouble, say.git_failed(_target(landing), trouble))


def _stumble(landing: Landing, trouble: OSError, words: str) -> None:
    if isinstance(trouble, Refused) or landing.failures == len(RETRY_SECONDS):
        _ask_owner(landing, words)
    else:
        least = trouble.seconds if isinstance(trouble, RateLimited) else 0
        landings.try_again(landing, max(RETRY_SECONDS[landing.failures], least), failed=True)


def _target(landing: Landing) -> Target:
    return Target(landing.remote, landing.branch)


def _turn(landing: Landing) -> contextlib.AbstractContextManager[None]:
    """A project's checkouts take turns at its remote, and at nothing else."""
    return alone_with(Project, landing.dispatch.project_id or 0)


def _catch_up(link: Link, landing: Landing) -> None:
    dispatch, target = landing.dispatch, _target(landing)
    if _waits_for_a_mate(landing):
        landings.try_again(landing, WAITING_SECONDS)
        return
    # With no check to wait for, it pushes in the same turn, so that no other checkout overtakes it.
    with _turn(landing):
        upstream = publishing.fetch(link, dispatch.folder, target)
        _rebase_onto(link, landing, upstream)
        is_out = landing.state == State.PUSHING and _publish(link, landing, upstream)
    if is_out:
        _finish(link, landing)


def _rebase_onto(link: Link, landing: Landing, upstream: str) -> None:
    dispatch, target = landing.dispatch, _target(landing)
    pull = dispatch.pull_request
    if pull and not (upstream or pull.commit):  # nobody has seen the branch yet
        target = target._replace(branch=pull.base)
        upstream = publishing.fetch(link, dispatch.folder, target)
    found = assess(link, dispatch)
    if _is_hindered(link, landing, found):
        return
    if upstream and not publishing.contains(link, dispatch.folder, found.after.head, upstream):
        if pull and target.branch == pull.branch:
            _send_back(landing, say.published_has_more(dispatch, target))
            return
        if conflicts := publishing.rebase(link, dispatch.folder, upstream):
            _conflict(landing, target, conflicts)
            return
        found = assess(link, dispatch)
    _check_or_push(landing, found)


def _waits_for_a_mate(landing: Landing) -> bool:
    """In a shared checkout the commits go out together, once every worker has reported."""
    for mate in at_work_beside(landing.dispatch):
        theirs = mate.landings.filter(state__in=LANDING_STATES).first()
        is_working = mate.session.can_be_reached and not mate.question_id
        if theirs.state != State.FETCHING if theirs else is_working:
            return True
    return False


def _is_hindered(link: Link, landing: Landing, found: Assessment) -> bool:
    """Ends the landing if the checkout holds anything but what was reported."""
    dispatch, after, verdict = landing.dispatch, found.after, found.verdict
    beside = Landing.objects.filter(state=State.FETCHING, dispatch__in=at_work_beside(dispatch))
    reported = {tuple(each) for one in (landing, *beside) for each in one.reported}
    unreported = [commit for commit in after.unpushed if commit.identity not in reported]
    unclean = _unclean(landing, found)
    is_its_own = set(unclean) <= set(verdict.uncommitted) and not landing.uncommitted_because
    if after.operation or after.branch != landing.branch or set(unreported) & set(verdict.ahead):
        _send_back(landing, say.moved(dispatch, landing.branch))
    elif unreported:
        _ask_owner(landing, say.not_its_commits(_target(landing), unreported))
    elif modules := [line for line in unclean if line[3:] in after.submodules]:
        _ask_owner(landing, say.submodules(modules))
    elif unclean and is_its_own:
        _send_back(landing, say.unclean(dispatch, unclean))
    elif unclean:
        _ask_owner(landing, say.not_its_changes(unclean, landing.uncommitted_because))
    elif publishing.adds_large_files(link, after.top, [commit.id for commit in after.unpushed]):
        _ask_owner(landing, say.LARGE_FILES)
    else:
        return False
    return True


def _unclean(landing: Landing, found: Assessment) -> list[str]:
    """A new untracked file counts until a check has run, which leaves files of its own. The
    worker's reason for one does not do for a check, which might pass only with that file."""
    dispatch = landing.dispatch
    checked = dispatch.checks.filter(created_at__gte=landing.created_at, state=Check.State.PASSED)
    excused = landing.uncommitted_because and not _check_of(dispatch)
    new = [] if excused or checked.exists() else found.verdict.uncommitted
    return [line for line in found.after.uncommitted if not line.startswith("??") or line in new]


def _check_of(dispatch: Dispatch) -> str:
    return dispatch.project.check_command if dispatch.project else ""


@command
def _check_or_push(landing: Landing, found: Assessment) -> None:
    dispatch, commit = landing.dispatch, found.after.head
    if _ends_as_overtaken(landing):
        return
    if not _check_of(dispatch):
        landings.move(landing, State.PUSHING, commit=commit)
    elif landings.move(landing, State.CHECKING, commit=commit):
        excuses = Excuses(uncommitted=landing.uncommitted_because)
        checks.attempt(COOP, dispatch, clock.now(), landing.report.body, excuses, found.after.tips)


def _after_check(link: Link, landing: Landing) -> None:
    """A check that failed has told the worker so itself."""
    dispatch = landing.dispatch
    if dispatch.checks.latest("id").state != Check.State.PASSED:
        landings.end(landing, State.FAILED, "The check did not pass.")
        return
    found = assess(link, dispatch)
    if found.after.head != landing.commit:
        _send_back(landing, say.moved(dispatch, landing.branch))
    elif unclean := _unclean(landing, found):
        _send_back(landing, say.unclean(dispatch, unclean))
    else:
        landings.move(landing, State.PUSHING)


def _push(link: Link, landing: Landing) -> None:
    with _turn(landing):
        upstream = publishing.fetch(link, landing.dispatch.folder, _target(landing))
        is_out = _publish(link, landing, upstream)
    if is_out:
        _finish(link, landing)


def _finish(link: Link, landing: Landing) -> None:
    try:
        if pull := landing.dispatch.pull_request:
            pull_requests.open_for(link, landing, pull)
    except OSError as trouble:
        _stumble(landing, trouble, say.no_pull_request(_target(landing), trouble))
    else:
        _close(landing, assess(link, landing.dispatch))


def _publish(link: Link, landing: Landing, upstream: str) -> bool:
    """Whether the remote, which was at `upstream`, has the commit now."""
    folder, target = landing.dispatch.folder, _target(landing)
    if upstream and publishing.contains(link, folder, upstream, landing.commit):
        return True  # by an earlier push, whose answer was lost
    if _ends_as_overtaken(landing) or _starts_over(link, landing, upstream):
        return False
    try:
        publishing.push(link, folder, landing.commit, target)
    except Refused:
        # A remote words the loss of a race with another push as a refusal too.
        if publishing.fetch(link, folder, target) == upstream:
            raise
        return False
    return True


def _starts_over(link: Link, landing: Landing, upstream: str) -> bool:
    if not upstream or publishing.contains(link, landing.dispatch.folder, landing.commit, upstream):
        return False
    if landing.rounds == MOST_ROUNDS:
        _ask_owner(landing, say.keeps_moving(_target(landing), landing.rounds))
    else:
        landings.move(landing, State.FETCHING, rounds=landing.rounds + 1)
    return True


@command
def _close(landing: Landing, found: Assessment) -> None:
    dispatch, words = dispatch_numbered(landing.dispatch_id), say.pushed(landing)
    if not landings.end(landing, State.PUBLISHED, words):
        return
    write_entry(COOP, dispatch.todo, Entry.Type.NOTE, words)
    if not dispatch.holds or checking.is_overtaken(dispatch, landing):
        return
    if later := found.verdict.ahead:
        messages.prompt(dispatch, say.pushed_in_part(dispatch, later))
    else:
        excuses = Excuses(uncommitted=landing.uncommitted_because)
        bindings.resolve(COOP, dispatch, landing.report.body, excuses, found.sighting)
        evidence.witness(dispatch.pk, clock.now(), found.sighting)


@command
def _ends_as_overtaken(landing: Landing) -> bool:
    dispatch = dispatch_numbered(landing.dispatch_id)
    if dispatch.holds and not checking.is_overtaken(dispatch, landing):
        return not dispatch.landings.filter(pk=landing.pk, state=landing.state).exists()
    landings.end(landing, State.ABANDONED, "The todo has moved on.")
    return True


@command
def _send_back(landing: Landing, words: str, state: State = State.FAILED) -> None:
    if not _ends_as_overtaken(landing):
        landings.end(landing, state, words.partition("\n")[0])
        dispatch = dispatch_numbered(landing.dispatch_id)
        if not dispatch.question_id:
            bindings.restart_obligation(dispatch)
        messages.prompt(dispatch, words)


@command
def _ask_owner(landing: Landing, words: str, state: State = State.FAILED) -> None:
    if not _ends_as_overtaken(landing):
        landings.end(landing, state, words.partition("\n")[0])
        bindings.escalate(dispatch_numbered(landing.dispatch_id), words)


def _conflict(landing: Landing, target: Target, paths: list[str]) -> None:
    dispatch = landing.dispatch
    # A reply starts the count afresh.
    count = dispatch.landings.filter(state=State.CONFLICT, revision=landing.revision).count() + 1
    if count < CONFLICTS_BEFORE_ESCALATING:
        _send_back(landing, say.conflict(dispatch, target, paths), State.CONFLICT)
    else:
        _ask_owner(landing, say.keeps_conflicting(target, paths, count), State.CONFLICT)
