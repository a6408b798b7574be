"""Whether a worker can start in a checkout without publishing or disturbing the owner's work."""

from datetime import timedelta
from shlex import quote

from django.db.models import QuerySet

from fleet.git.holdings import Holdings, look, unpushed
from fleet.git.repository import Commit
from fleet.git.trail import remote_tips
from fleet.links.link import Link
from ledger.commands.queue import Obstacle
from ledger.models import Dispatch, Evidence, Host, Project
from ledger.queries.lookups import bindings_in
from ledger.queries.queue import unsettled_shelves
from ledger.wire.fields import storable
from ledger.wire.masking import excerpt
from ledger.wire.wording import counted

SECONDS_BETWEEN = 20  # two looks at a checkout that something waits for
BINDINGS_ASKED = 50
# A commit's time is the host's, and a binding's end is office's.
CLOCKS_DIFFER = timedelta(seconds=2)
_ENDINGS = {"bisect": "reset"}


class Held(OSError):
    """Says what keeps a worker from starting, and the command that mends it."""

    @property
    def obstacle(self) -> Obstacle:
        return Obstacle(str(self), needs_owner=True, holds_all_changes=True)


def survey(link: Link, host: Host, folder: str, syncs: bool) -> Holdings:
    """A look that, where work is pushed, also says which unpushed commits are the owner's."""
    holdings = look(link, folder)
    if syncs and (holdings.unpushed or not holdings.upstream):
        holdings.tracked = dict(remote_tips(link, holdings))
        holdings.unpushed = unpushed(link, holdings, holdings.tracked)
        holdings.owners = _owners(holdings.unpushed, bindings_there(host, folder))
    return holdings


def bindings_there(host: Host, folder: str) -> QuerySet[Dispatch]:
    """All that could change the checkout, newest first."""
    there = Dispatch.objects.filter(session__host=host, folder=folder, changes=True)
    return there.exclude(accepted_at=None).order_by("-accepted_at", "-id")


def _owners(commits: list[Commit], bindings: QuerySet[Dispatch]) -> list[Commit]:
    rest = commits
    recent = bindings.select_related("evidence").defer("evidence__diff", "evidence__counted")
    for binding in recent[:BINDINGS_ASKED] if commits else ():
        rest = [commit for commit in rest if not _is_by(binding, commit)]
    # Evidence does not list the merges that a worker's pulls made.
    if rest != commits and all(commit.is_merge for commit in rest):
        return []
    return rest


def _is_by(binding: Dispatch, commit: Commit) -> bool:
    if binding.ended_at and binding.evidence.state != Evidence.State.PENDING:
        return any(each["id"] == commit.id and each["own"] for each in binding.evidence.commits)
    if binding.ended_at and commit.at > (binding.ended_at + CLOCKS_DIFFER).timestamp():
        return False
    # Its evidence is not in yet, so whatever came during its time counts as its own.
    return commit.identity not in {each.identity for each in Holdings.of(binding).owners}


def require_fit(link: Link, host: Host, project: Project, folder: str) -> str:
    """For a worker that is to change the checkout. Gives its branch, or raises `Held`."""
    if project.is_none:
        return ""
    git, place = f"git -C {quote(folder)}", f"The checkout {folder} on {host}"
    try:
        holdings = survey(link, host, folder, syncs := project.syncs_on(host))
    except OSError as trouble:
        said = excerpt(storable(str(trouble)), 400)
        raise Held(
            f"{place} cannot be read ({said}). Mend it until `{git} status` works."
        ) from None
    if cause := _paused(holdings, git) or (syncs and holdings.top and _private(holdings, git)):
        raise Held(f"{place} {cause}")
    if syncs and project.unattended and (cause := _edited(holdings, git, host, folder)):
        raise Held(f"{place} {cause}")
    return holdings.branch


def _paused(holdings: Holdings, git: str) -> str:
    if not (operation := holdings.operation):
        return ""
    ending = _ENDINGS.get(operation, "--abort")
    return (
        f"is in the middle of a `git {operation}`. Finish that, or call it off with "
        f"`{git} {operation} {ending}`."
    )


def _edited(holdings: Holdings, git: str, host: Host, folder: str) -> str:
    """Coop publishes only from a clean tree, and would else say so once the work is done."""
    edited = [line[3:] for line in holdings.uncommitted if not line.startswith("??")]
    leaving = unsettled_shelves().filter(dispatch__session__host=host, dispatch__folder=folder)
    if not edited or leaving.exists() or bindings_in(host.pk, folder).filter(standby=None).exists():
        return ""  # a worker's own changes are published or set aside
    if edited[0] in holdings.submodules:
        remedy = f"bring the submodule level with `{git} submodule update`"
    else:
        remedy = f"put them away with `{git} stash`"
    return (
        f"has uncommitted changes to {counted(len(edited), 'tracked path')} "
        f"({excerpt(edited[0], 80)}), so Coop could publish no work from it. Commit and push them, "
        f"or {remedy}."
    )


def _private(holdings: Holdings, git: str) -> str:
    """What a worker's push would publish, or fail at."""
    remote, branch = quote(holdings.remote), quote(holdings.branch)
    if not holdings.remote:
        return f"has no remote to push to. Give it one with `{git} remote add origin URL`."
    known = (name.removeprefix("refs/heads/") for name in holdings.tracked)
    usual = next((name for name in known if name in ("main", "master")), "BRANCH")
    if not holdings.branch:
        return f"is on no branch, so work there cannot be pushed. Run `{git} switch {usual}`."
    if holdings.tracked and not holdings.upstream:
        return (
            f"is on the branch {holdings.branch}, which {holdings.remote} does not have and a "
            f"worker would publish. Leave it with `{git} switch {usual}`, or publish it with "
            f"`{git} push -u {remote} {branch}`."
        )
    if not (owners := holdings.owners):
        return ""
    aside = f"{git} branch private && {git} switch -C {branch} {remote}/{branch}"
    return (
        f"has {counted(len(owners), 'unpushed commit')} on {holdings.branch} that no worker made "
        f"({excerpt(str(owners[0]), 80)}), which a worker's push would publish. Publish with "
        f"`{git} push {remote} {branch}`"
        + (f", or keep them on a branch of their own with `{aside}`." if holdings.upstream else ".")
    )
