"""What the worker and the owner are told of a landing."""

from collections.abc import Iterable
from shlex import quote

from fleet.git.publishing import Target
from fleet.worker.notices import done_call, named
from ledger.models import Dispatch, Landing
from ledger.wire.fields import storable
from ledger.wire.masking import excerpt

_THEN_REPLY = "Then reply, and the worker reports again."
LARGE_FILES = (
    "Its commits are not pushed: they add files to Git LFS, which Coop does not upload. "
    f"Push them yourself. {_THEN_REPLY}"
)


def begun(dispatch: Dispatch, target: Target) -> str:
    checked = bool(dispatch.project and dispatch.project.check_command)
    first = "runs the project's check, and if that passes, " if checked else ""
    goal = f"{target}, for a pull request" if dispatch.pull_request_id else target
    return (
        f"Your report is kept. Coop now {first}pushes your commits to {goal}. End your turn "
        f"now, and change nothing meanwhile. If all goes well, #{dispatch.todo_id} closes and you "
        "hear no more. If not, the cause comes to you as a message."
    )


def pushed(landing: Landing) -> str:
    return f"Pushed {landing.commit[:7]} to {Target(landing.remote, landing.branch)}."


def pushed_in_part(dispatch: Dispatch, later: Iterable[object]) -> str:
    return (
        f"What you reported is pushed, but #{dispatch.todo_id} stays yours: these commits came "
        f"after it.\n{named(later)}\nWhen you have finished, report again:\n{done_call(dispatch)}"
    )


def _returned(dispatch: Dispatch, cause: str, remedy: str) -> str:
    return (
        f"Nothing was pushed, and #{dispatch.todo_id} stays yours: {cause}\n"
        f"{remedy} Then report again:\n{done_call(dispatch)}"
    )


def moved(dispatch: Dispatch, branch: str) -> str:
    remedy = f"Finish your work, and leave it committed on {branch}."
    return _returned(dispatch, f"the checkout has moved on, or is not on {branch}.", remedy)


def unclean(dispatch: Dispatch, paths: Iterable[str]) -> str:
    cause = f"these paths differ from your last commit.\n{named(paths)}"
    remedy = (
        "Coop pushes only from a clean checkout. Commit what belongs to your work, what the check "
        "has changed included, and remove the rest. If a change is not yours, leave it and ask."
    )
    return _returned(dispatch, cause, remedy)


def conflict(dispatch: Dispatch, target: Target, paths: Iterable[str]) -> str:
    cause = f"your commits conflict with newer ones on {target}, in these files.\n{named(paths)}"
    remedy = (
        "The checkout is as you left it. Coop has fetched the newer commits, so you need no "
        f"network. Run `git rebase {quote(str(target))}`, resolve each conflict so that both "
        "changes are kept, and go on with `GIT_EDITOR=true git rebase --continue`."
    )
    return _returned(dispatch, cause, remedy)


def published_has_more(dispatch: Dispatch, target: Target) -> str:
    cause = f"{target} has commits that your branch lacks, and a published branch is never rebased."
    remedy = f"Coop has fetched them. Run `git merge --no-edit {quote(str(target))}`."
    return _returned(dispatch, cause, f"{remedy} Resolve any conflict, and commit.")


def no_pull_request(target: Target, trouble: OSError) -> str:
    return (
        f"Its commits are pushed to {target}, but Coop could not open their pull request. Mend "
        f"the cause, or open it yourself. {_THEN_REPLY}\n\n{excerpt(storable(str(trouble)), 1000)}"
    )


def keeps_conflicting(target: Target, paths: Iterable[str], times: int) -> str:
    return (
        f"Its commits are not pushed: they have conflicted with {target} {times} times.\n\n"
        f"{named(paths)}\n\nReply to tell the worker what to do, or close the todo yourself."
    )


def keeps_moving(target: Target, times: int) -> str:
    return (
        f"Its commits are not pushed: {target} moved on {times} times before Coop could push. "
        "Reply when it is quieter, and the worker reports again."
    )


def git_failed(target: Target, trouble: OSError) -> str:
    return (
        f"Coop could not push its commits to {target}. Mend the cause, or push them yourself. "
        f"{_THEN_REPLY}\n\n{excerpt(storable(str(trouble)), 1000)}"
    )


def not_its_commits(target: Target, commits: Iterable[object]) -> str:
    return (
        f"Its commits are not pushed: these would go to {target} with them, and are not its own."
        f"\n\n{named(commits)}\n\nPush those, or move them to another branch. {_THEN_REPLY}"
    )


def not_its_changes(paths: Iterable[str], because: str) -> str:
    said = f"The worker says: {because}\n\n" if because else ""
    return (
        "Its commits are not pushed: the checkout has uncommitted changes that may be yours, and "
        f"Coop pushes only from a clean one.\n\n{named(paths)}\n\n{said}"
        f"Stash or remove them. {_THEN_REPLY}"
    )


def submodules(paths: Iterable[str]) -> str:
    return (
        "Its commits are not pushed: these submodules are not at the commits that the branch "
        f"names, and Coop does not update submodules.\n\n{named(paths)}\n\n"
        f"Run `git submodule update` in the checkout. {_THEN_REPLY}"
    )
