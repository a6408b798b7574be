"""Whether the checkout lets a `done` stand, and what the worker is told if it does not."""

from collections.abc import Iterator
from typing import NamedTuple

from fleet.evidence import commits
from fleet.evidence.assessment import Assessment, assess
from fleet.git.judgement import Stray, Verdict
from fleet.git.repository import Commit
from fleet.links.link import Link
from fleet.vendors.interface import VendorError
from fleet.worker import pull_requests, texts
from fleet.worker.notices import done_call, named
from ledger.commands.bindings import NO_EXCUSES, Excuses
from ledger.models import Check, Dispatch
from ledger.queries.lookups import dispatch_numbered
from ledger.wire.fields import Json, storable
from ledger.wire.masking import excerpt


class Ruling(NamedTuple):
    objection: str = ""
    excuses: Excuses = NO_EXCUSES  # only those that were needed
    assessment: Assessment | None = None
    to_publish: Assessment | None = None  # the same, if Coop is to push its commits

    @property
    def sighting(self) -> Json | None:
        return self.assessment.sighting if self.assessment else None


def rule(link: Link, dispatch: Dispatch, given: Excuses, report: str = "") -> Ruling:
    try:
        assessment = assess(link, dispatch)
        is_owed = pull_requests.is_owed(link, dispatch, assessment.after)
    except OSError as trouble:
        return _unread(dispatch, trouble, given)
    if not dispatch.changes_a_checkout:
        return Ruling(assessment=assessment)
    verdict = assessment.verdict
    publishes = dispatch.coop_publishes and not given.unpushed
    if publishes:
        unpushed = "\n\n".join(_unpublishable(dispatch, verdict, report))
    else:
        unpushed = _unpushed(dispatch, verdict) if dispatch.syncs else ""
    uncommitted = "\n".join(_uncommitted(dispatch, assessment))
    needed = Excuses(unpushed and given.unpushed, uncommitted and given.uncommitted)
    causes = {"uncommitted": uncommitted, "unpushed": unpushed}
    standing = {name: cause for name, cause in causes.items() if not getattr(needed, name)}
    to_publish = assessment if publishes and (verdict.ahead or is_owed) else None
    return Ruling(_objection(dispatch, standing), needed, assessment, to_publish)


def after_check(link: Link, check: Check) -> Ruling:
    """Only commits count now: files that have appeared since the report may be the check's."""
    dispatch = dispatch_numbered(check.dispatch_id)
    excuses = Excuses(check.unpushed_because, check.uncommitted_because)
    try:
        assessment = assess(link, dispatch)
    except OSError as trouble:
        return Ruling(_unread(dispatch, trouble, excuses).objection, excuses)
    try:
        unchecked = commits.made_since(link, dispatch, check.git_tips, assessment.after.tips)
    except (VendorError, OSError) as trouble:
        return Ruling(_unread(dispatch, trouble, NO_EXCUSES).objection)
    objection = (
        f"The check passed, but #{dispatch.todo_id} stays yours: you made these commits while it "
        f"ran.\n{named(unchecked)}\nWhen you have finished, report again:\n{done_call(dispatch)}"
    )
    return Ruling(objection if unchecked else "", excuses, assessment)


def _unread(dispatch: Dispatch, trouble: Exception, given: Excuses) -> Ruling:
    """A checkout that cannot be read is not a clean one."""
    if not dispatch.changes_a_checkout:
        return Ruling()
    problem = f"Coop cannot read the checkout: {excerpt(storable(str(trouble)), 400)}"
    if reason := given.uncommitted or given.unpushed:
        return Ruling(excuses=Excuses(uncommitted=f"{reason} ({problem})"))
    cause = f"{problem}\nSo it cannot tell that your work is safe. Mend that if you can."
    return Ruling(_objection(dispatch, {"uncommitted": cause}))


def _objection(dispatch: Dispatch, causes: dict[str, str]) -> str:
    if not (causes := {name: cause for name, cause in causes.items() if cause}):
        return ""
    listed = "\n\n".join(causes.values())
    return (
        f"Your report is kept, but #{dispatch.todo_id} stays yours. {listed}\n\n"
        f"Then report again:\n{done_call(dispatch)}\n"
        f"If something has to stay as it is, say why. {texts.owner()} sees the reason:\n"
        f"{done_call(dispatch, **dict.fromkeys(causes, 'REASON'))}"
    )


def _unpushed(dispatch: Dispatch, verdict: Verdict) -> str:
    if not (verdict.ahead or verdict.astray):
        return ""
    owner = texts.owner()
    found = [*(Stray(commit, "") for commit in verdict.ahead), *verdict.astray]
    parts = ["These commits are not pushed.", named(_line(each, verdict) for each in found)]
    if verdict.beneath:
        parts.append(
            f"Do not push: that would publish these commits of {owner}'s too. Give that as your "
            f"reason.\n{named(verdict.beneath)}"
        )
        return "\n".join(parts)
    if verdict.doubtful:
        parts.append(
            f"One that is marked ? may be {owner}'s. If you did not make or merge it, leave it "
            "alone, push nothing that would publish it, and give that as your reason."
        )
    if verdict.astray:
        parts.append(
            f"Bring work of yours that lies elsewhere onto {dispatch.branch or 'the branch'}, "
            "unless the todo wants it there: then push it from there, as you do a submodule's."
        )
    push = dispatch.push_command or "git push"
    return "\n".join([*parts, f"Push your own work with `{push}`, without force."])


def unclaimed(verdict: Verdict) -> list[Commit]:
    """The branch's new commits that may be the owner's. A merge is judged by what it brings."""
    return [each for each in verdict.ahead if each.id in verdict.doubtful and not each.is_merge]


def _unpublishable(dispatch: Dispatch, verdict: Verdict, report: str) -> Iterator[str]:
    if verdict.astray:
        yield (
            f"Coop pushes only the branch {dispatch.branch}, and these commits are not on it.\n"
            f"{named(_line(stray, verdict) for stray in verdict.astray)}\n"
            "Bring those that are your work onto it. Ask about a submodule's, which it cannot push."
        )
    if doubtful := [each for each in unclaimed(verdict) if each.id[:7] not in report]:
        yield (
            f"Coop cannot tell that these commits are yours, and never pushes {texts.owner()}'s.\n"
            f"{named(doubtful)}\nIf you made them, or a script of yours did, say so in your "
            "report, with each one's id. If not, leave them as they are, and ask."
        )


def _line(stray: Stray, verdict: Verdict) -> str:
    mark = "? " if stray.commit.id in verdict.doubtful else ""
    return f"{mark}{stray.commit}{f' ({stray.where})' if stray.where else ''}"


def _uncommitted(dispatch: Dispatch, assessment: Assessment) -> Iterator[str]:
    if not assessment.answers_for_files:
        return
    verdict, owner = assessment.verdict, texts.owner()
    if verdict.uncommitted:
        yield (
            f"These paths have changed since you accepted, and are not committed.\n"
            f"{named(verdict.uncommitted)}\n"
            "Commit those that are your work, by name, and remove your own scratch files. One "
            f"that you did not change may be {owner}'s: leave it, and give that as your reason."
        )
    if verdict.mixed:
        yield (
            "These paths had uncommitted changes before you accepted, and have changed again.\n"
            f"{named(verdict.mixed)}\n"
            f"Some of that may be {owner}'s, so neither commit nor discard them. Say in your "
            "reason what you changed there."
        )
    # Where work is pushed, these are among the unpushed commits.
    stranded = [] if dispatch.syncs else [each for each in verdict.astray if each.on_no_branch]
    if hidden := [*verdict.hidden, *(f"a commit on no branch: {s.commit}" for s in stranded)]:
        yield (
            f"This is new since you accepted, and no branch has it.\n{named(hidden)}\n"
            f"If it is yours, finish it and commit the work on {dispatch.branch or 'a branch'}. "
            f"If not, it may be {owner}'s: leave it, and give that as your reason."
        )
