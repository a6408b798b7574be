"""A binding's commits: what git shows as new, less what is not its worker's."""

from collections.abc import Sequence
from datetime import datetime

from fleet.evidence.hosttime import host_time
from fleet.git import changes, repository
from fleet.git.credit import Commands, Credit, Identity, credits, telling
from fleet.git.program import Tips
from fleet.git.repository import Commit
from fleet.links.link import Link
from fleet.vendors import vendor_named
from ledger import clock
from ledger.models import Dispatch, Session, Shelf
from ledger.queries.evidence import checkout_mates
from ledger.wire.fields import Json
from ledger.wire.masking import excerpt

Transcripts = tuple[Commands, list[Commands]]  # the worker's git commands, and each mate's


def commands_of(link: Link, dispatch: Dispatch) -> Transcripts:
    mates = {mate.session for mate in checkout_mates(dispatch)} - {dispatch.session}
    return _git_commands(link, dispatch.session), [_git_commands(link, each) for each in mates]


def credited(
    link: Link,
    dispatch: Dispatch,
    new: Sequence[Commit],
    until: datetime,
    transcripts: Transcripts | None = None,
    all_local: bool = False,
) -> dict[Commit, Credit]:
    """With `all_local` none of them was pulled, so that `other` means another worker's."""
    if not new:
        return {}
    assert dispatch.accepted_at
    period = host_time(link, dispatch.accepted_at, until)
    if (made := repository.made_here(link, dispatch.folder, *period)) is not None:
        made = [commit for commit in made if commit.id not in dispatch.git_tips.values()]
        made += new if all_local else []
    credit = credits(new, made, *(transcripts or commands_of(link, dispatch)))
    claimed = _claimed(dispatch)
    return {commit: "own" if commit.identity in claimed else credit[commit.id] for commit in new}


def _claimed(dispatch: Dispatch) -> set[Identity]:
    """The commits that came back to it from a shelf, and those that it gave Coop to publish."""
    claims = [shelf.work["commits"] for shelf in Shelf.objects.filter(returns_to=dispatch)]
    claims += dispatch.landings.values_list("reported", flat=True)
    return {(author, subject) for claim in claims for author, subject in claim}


def _git_commands(link: Link, session: Session) -> Commands:
    # With the space, since each of Claude's rows has a field that is named for git.
    return telling(vendor_named(session.vendor).commands_run(link, session.native_id, "git "))


def _new(link: Link, dispatch: Dispatch, old: Tips, tips: Tips) -> list[Commit]:
    """Oldest first. Without old tips, as after Bind, what is newer than the binding."""
    assert dispatch.accepted_at
    since = 0 if old else host_time(link, dispatch.accepted_at, dispatch.accepted_at)[0]
    found = repository.commits_between(link, dispatch.folder, old.values(), tips.values(), since)
    return found[::-1]


def made_since(link: Link, dispatch: Dispatch, old: Tips, tips: Tips) -> list[Commit]:
    """The commits that are the worker's own, and that the old tips did not have."""
    credit = credited(link, dispatch, _new(link, dispatch, old, tips), clock.now())
    return [commit for commit, whose in credit.items() if whose == "own"]


def findings(link: Link, dispatch: Dispatch, sighting: Json, until: datetime) -> Json:
    """The columns of its evidence that git fills."""
    found = _new(link, dispatch, dispatch.git_tips, sighting.get("tips", {}))
    new = credited(link, dispatch, found, until)
    kept = {commit.id: commit for commit, credit in new.items() if credit != "other"}
    files = changes.files_by_commit(link, dispatch.folder, list(kept)) if kept else {}
    return {
        "commits": [
            {
                "id": commit.id,
                "subject": excerpt(commit.subject, 200),
                "own": new[commit] == "own",
                "pushed": commit.id not in sighting["unpushed"],
                "files": files.get(commit.id, []),
            }
            for commit in kept.values()
        ],
        "other_commits": sum(not commit.is_merge for commit in new if commit.id not in kept),
        "diff": changes.patches(link, dispatch.folder, list(kept)) if kept else [],
    }
