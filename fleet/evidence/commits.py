"""A binding's commits: what git shows as new, less what is not its worker's."""

import contextlib
from collections.abc import Sequence
from datetime import datetime

from fleet.evidence.hosttime import host_time
from fleet.git import changes, repository
from fleet.git.credit import Commands, Credit, credits
from fleet.git.repository import Commit
from fleet.links.link import Link
from fleet.vendors import vendor_named
from fleet.vendors.interface import VendorError
from ledger import clock
from ledger.models import Dispatch, Session
from ledger.queries.evidence import checkout_mates
from ledger.wire.fields import Json
from ledger.wire.masking import excerpt

MOST_NAMED = 50


def credited(
    link: Link, dispatch: Dispatch, new: Sequence[Commit], until: datetime
) -> dict[Commit, Credit]:
    if not new:
        return {}
    folder, since = dispatch.folder, dispatch.git_tips
    assert dispatch.accepted_at
    made = repository.made_here(link, folder, *host_time(link, dispatch.accepted_at, until))
    if made is not None:
        made = [commit for commit in made if commit.id not in since.values()]
    mates = {mate.session for mate in checkout_mates(dispatch)} - {dispatch.session}
    theirs = [_git_commands(link, session) for session in mates]
    credit = credits(new, made, _git_commands(link, dispatch.session), theirs)
    return {commit: credit[commit.id] for commit in new}


def _git_commands(link: Link, session: Session) -> Commands:
    return vendor_named(session.vendor).commands_run(link, session.native_id, "git")


def unpushed(link: Link, dispatch: Dispatch, sighting: Json) -> list[str]:
    """One line for each unpushed commit that is, or may be, this worker's."""
    if not (waiting := sighting.get("unpushed")):
        return []
    new = repository.new_commits(link, dispatch.folder, dispatch.git_tips, sighting["tips"])
    credit: dict[Commit, Credit] = {}
    with contextlib.suppress(VendorError, OSError):
        credit = credited(link, dispatch, new, clock.now())
    return _lines([each for each in new if each.id in waiting and credit.get(each) != "other"])


def made_since(link: Link, dispatch: Dispatch, tips: Json, sighting: Json | None) -> list[str]:
    """One line for each commit of the worker's own that `tips` did not have."""
    if not (tips and sighting) or sighting.get("tips", tips) == tips:
        return []
    with contextlib.suppress(VendorError, OSError):
        new = repository.new_commits(link, dispatch.folder, tips, sighting["tips"])
        credit = credited(link, dispatch, new, clock.now())
        return _lines([commit for commit in new if credit[commit] == "own"])
    return []


def _lines(commits: Sequence[Commit]) -> list[str]:
    return [f"{commit.id[:7]} {commit.subject[:200]}" for commit in commits[:MOST_NAMED]]


def findings(link: Link, dispatch: Dispatch, sighting: Json, until: datetime) -> Json:
    """The columns of its evidence that git fills."""
    found = repository.new_commits(
        link, dispatch.folder, dispatch.git_tips, sighting.get("tips", {})
    )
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
        "other_commits": len(new) - len(kept),
        "diff": changes.patches(link, dispatch.folder, list(kept)) if kept else [],
    }
