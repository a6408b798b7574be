"""Opening a todo's pull request once its branch is pushed, and following it until it is merged."""

import contextlib
import re
from datetime import datetime, timedelta

from fleet.git import github, publishing
from fleet.git.github import RateLimited, Repository
from fleet.git.holdings import HEADS, Holdings
from fleet.git.publishing import Refused
from fleet.links.link import Link
from fleet.links.shapes import LinkError
from fleet.reach import alone_with, link_for
from fleet.scheduler import Beat, woken_by
from ledger import clock
from ledger.commands import pull_requests
from ledger.commands.core import COOP, command, record
from ledger.commands.notifications import notify
from ledger.models import Checkout, Dispatch, Host, Landing, Notification, PullRequest, Todo
from ledger.queries.queue import waiting
from ledger.wire.fields import storable
from ledger.wire.masking import excerpt

State = PullRequest.State

AWAITED_SECONDS = 30  # between two looks, while a queued todo comes after it
OPEN_SECONDS = 120
CLOSED_SECONDS = 3600
MAY_BE_REOPENED = timedelta(days=14)


def is_owed(link: Link, dispatch: Dispatch, now: Holdings) -> bool:
    """Whether its branch has work that no pull request has, even if that work is pushed."""
    pull = dispatch.pull_request
    if not pull or (tip := now.tips.get(HEADS + pull.branch, pull.commit)) == pull.commit:
        return False
    bases = now.base_in(now.tracked)
    return not any(publishing.contains(link, dispatch.folder, base, tip) for base in bases)


def open_for(link: Link, landing: Landing, pull: PullRequest) -> None:
    """It looks before it opens one, so a try whose answer was lost is never doubled."""
    repository = github.repository_of(link, landing.dispatch.folder, landing.remote)
    # The one that Coop knows may have ended before these commits came, and then takes no more.
    fitting = (
        each
        for each in github.pulls_from(link, repository, pull.branch)
        if each.state == "open"
        or each.head.sha == landing.commit
        or each.number > (pull.number or 0)
    )
    body = _without_todo_numbers(landing.report.body, landing.dispatch.todo)
    found = next(fitting, None) or github.create(
        link, repository, pull.branch, pull.base, landing.dispatch.todo.title, body
    )
    host = landing.dispatch.session.host
    _keep(pull, found, commit=landing.commit, repository=str(repository), host=host)


def _without_todo_numbers(report: str, todo: Todo) -> str:
    """On GitHub, "Fixes #12" closes an issue. Only a number that the owner wrote may mean one."""
    his = set(re.findall(r"#(\d+)", f"{todo.title} {todo.body}")) - {str(todo.pk)}
    todos = Todo.objects.filter(pk__in=re.findall(r"#(\d{1,9})\b", report)[:1000])
    numbers = set(map(str, todos.values_list("pk", flat=True))) - his
    return re.sub(
        r"(?i)(?:todo )?#(\d+)\b", lambda m: f"todo {m[1]}" if m[1] in numbers else m[0], report
    )


@woken_by("pullrequest.*")
def watch_pull_requests(beat: Beat) -> None:
    for pull in PullRequest.objects.filter(due_at__lte=beat.now).order_by("due_at"):
        others = Checkout.objects.filter(project=pull.project_id).values_list("host", flat=True)
        # Any host of the project can ask, so a closed laptop holds no follower up.
        if host_id := next(filter(beat.is_up, (pull.host_id, *others)), None):
            beat.start(watch, pull.pk, host_id, lane="github", host_id=host_id)


def watch(pull_id: int, host_id: int) -> None:
    with contextlib.suppress(LinkError):
        look(link_for(Host.objects.get(pk=host_id)), pull_id)


def look(link: Link, pull_id: int) -> None:
    with alone_with(PullRequest, pull_id):
        pull = PullRequest.objects.get(pk=pull_id)
        if not pull.number or pull.state == State.MERGED:
            return
        try:
            _keep(pull, github.pull_numbered(link, Repository.named(pull.repository), pull.number))
        except OSError as trouble:
            _keep_problem(pull, trouble)


def _is_awaited(pull: PullRequest) -> bool:
    return waiting().filter(todo__dependencies__predecessor=pull.todo_id).exists()


def _next_look(pull: PullRequest, state: str) -> datetime | None:
    if state == State.MERGED:
        return None
    if _is_awaited(pull):
        return clock.after(AWAITED_SECONDS)
    if state == State.OPEN:
        return clock.after(OPEN_SECONDS)
    is_old = pull.state == state and clock.now() > pull.changed_at + MAY_BE_REOPENED
    return None if is_old else clock.after(CLOSED_SECONDS)


def _keep(pull: PullRequest, found: github.Pull, **more: object) -> None:
    state = State.MERGED.value if found.merged_at else found.state
    pull_requests.observe(
        pull,
        _next_look(pull, state),
        state=state,
        number=found.number,
        url=found.html_url,
        merge_commit=(found.merged_at and found.merge_commit_sha) or "",
        **more,
    )


@command
def _keep_problem(pull: PullRequest, trouble: OSError) -> None:
    problem = excerpt(storable(str(trouble)), 400)
    if isinstance(trouble, Refused) and problem != pull.problem and _is_awaited(pull):
        words = f"Coop cannot tell whether {pull} is merged, so the todos after it wait. {problem}"
        event = record(COOP, "unread", pull)
        notify(event, Notification.Type.FAILURE, pull.todo, pull.host, words)
    seconds = trouble.seconds if isinstance(trouble, RateLimited) else OPEN_SECONDS
    pull_requests.observe(pull, clock.after(seconds), problem=problem)
