"""Whether the checkout lets a `done` stand, and what the worker is told if it does not."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fleet.evidence import commits
from fleet.evidence.assessment import Assessment, assess
from fleet.git.judgement import Stray, Verdict
from fleet.links.link import Link
from fleet.vendors.interface import VendorError
from fleet.worker import texts
from fleet.worker.notices import done_call
from ledger.commands.bindings import NO_EXCUSES, Excuses
from ledger.models import Check, Dispatch
from ledger.queries.lookups import dispatch_numbered
from ledger.wire.fields import Json, storable
from ledger.wire.masking import excerpt

MOST_NAMED = 30


class Ruling(NamedTuple):
    objection: str = ""
    excuses: Excuses = NO_EXCUSES  # only those that were needed
    assessment: Assessment | None = None

    @property
    def sighting(self) -> Json | None:
        return self.assessment.sighting if self.assessment else None


def rule(link: Link, dispatch: Dispatch, given: Excuses) -> Ruling:
    try:
        assessment = assess(link, dispatch)
    except OSError as trouble:
        return _unread(dispatch, trouble, given)
    if not dispatch.changes_a_checkout:
        return Ruling(assessment=assessment)
    unpushed = _unpushed(dispatch, assessment.verdict) if dispatch.syncs else ""
    uncommitted = "\n".join(_uncommitted(dispatch, assessment))
    needed = Excuses(unpushed and given.unpushed, uncommitted and given.uncommitted)
    causes = {"uncommitted": uncommitted, "unpushed": unpushed}
    standing = {name: cause for name, cause in causes.items() if not getattr(needed, name)}
    return Ruling(_objection(dispatch, standing), needed, assessment)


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
        f"ran.\n{_named(unchecked)}\nWhen you have finished, report again:\n{done_call(dispatch)}"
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


def _named(things: Iterable[object]) -> str:
    lines = [excerpt(str(thing), 300) for thing in things]
    more = [f"and {len(lines) - MOST_NAMED:,} more"] if len(lines) > MOST_NAMED else []
    return "\n".join([*lines[:MOST_NAMED], *more])


def _unpushed(dispatch: Dispatch, verdict: Verdict) -> str:
    if not (verdict.ahead or verdict.astray):
        return ""
    owner = texts.owner()
    found = [*(Stray(commit, "") for commit in verdict.ahead), *verdict.astray]
    parts = ["These commits are not pushed.", _named(_line(each, verdict) for each in found)]
    if verdict.beneath:
        parts.append(
            f"Do not push: that would publish these commits of {owner}'s too. Give that as your "
            f"reason.\n{_named(verdict.beneath)}"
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
            f"{_named(verdict.uncommitted)}\n"
            "Commit those that are your work, by name, and remove your own scratch files. One "
            f"that you did not change may be {owner}'s: leave it, and give that as your reason."
        )
    if verdict.mixed:
        yield (
            "These paths had uncommitted changes before you accepted, and have changed again.\n"
            f"{_named(verdict.mixed)}\n"
            f"Some of that may be {owner}'s, so neither commit nor discard them. Say in your "
            "reason what you changed there."
        )
    # Where work is pushed, these are among the unpushed commits.
    stranded = [] if dispatch.syncs else [each for each in verdict.astray if each.on_no_branch]
    if hidden := [*verdict.hidden, *(f"a commit on no branch: {s.commit}" for s in stranded)]:
        yield (
            f"This is new since you accepted, and no branch has it.\n{_named(hidden)}\n"
            f"If it is yours, finish it and commit the work on {dispatch.branch or 'a branch'}. "
            f"If not, it may be {owner}'s: leave it, and give that as your reason."
        )
