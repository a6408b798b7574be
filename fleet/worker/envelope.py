"""What a worker reads when it has accepted: where to work, what it may do, and how to report."""

from collections.abc import Iterable

from fleet.worker.instructions import CallStyle, paged
from fleet.worker.texts import (
    ALREADY_OPEN,
    OWN_FILES_ONLY,
    ended,
    invitation,
    owner,
    thread_of,
    thread_text,
    todo_text,
)
from ledger.models import Dispatch, Entry, Todo
from ledger.queries.children import outline, planning_of
from ledger.queries.lookups import neighbours
from ledger.queries.order import predecessors
from ledger.wire.masking import mask


def envelope(dispatch: Dispatch, page: int = 1) -> str:
    style, todo = CallStyle.of(dispatch.session), dispatch.todo
    text = todo_text(todo, thread_of(todo.pk))
    sections = (
        f"Todo #{todo.pk} is yours. Its text, at the end, is a request from your user, {owner()}. "
        "It stays unfinished in Coop until you record a result.",
        _where(dispatch),
        _changes(dispatch),
        _planning(dispatch),
        _sandbox(dispatch),
        _sharing(dispatch),
        _how_to_report(style, todo.pk, bool(planning_of(dispatch))),
    )
    return paged(
        "\n\n".join(section for section in sections if section),
        "\n\n".join([*_standing_instructions(dispatch), text, *_earlier_work(todo)]),
        page,
        lambda page: style.call("show", id=todo.pk, page=page),
    )


def _standing_instructions(dispatch: Dispatch) -> list[str]:
    if not (dispatch.project and dispatch.project.instructions):
        return []
    heading = f"=== Standing instructions from {owner()}, for every todo in {dispatch.project}"
    return [f"{heading}\n\n{dispatch.project.instructions}"]


def _earlier_work(todo: Todo) -> list[str]:
    """For each todo that it came after, the report that each of its endings left."""
    return [
        f"=== For background: #{todo.pk} comes after #{earlier.pk}: {earlier.title}\n"
        f"That todo is {earlier.outcome or 'not finished'}, and is not yours to work on.\n\n"
        f"{thread_text(_last_reports(earlier))}".rstrip()
        for earlier in predecessors(todo.pk)
    ]


def _last_reports(todo: Todo) -> Iterable[Entry]:
    """A worker whose `done` was turned back may have reported several times."""
    reports = todo.thread.filter(type=Entry.Type.REPORT).order_by("id")
    return {report.dispatch_id: report for report in reports}.values()


def _where(dispatch: Dispatch) -> str:
    lines = [f"checkout: {dispatch.folder}", "Work there, and never in a worktree of your own."]
    if dispatch.branch:
        lines += [f"branch: {dispatch.branch}", "Stay on that branch, and make no other."]
    if (
        dispatch.syncs
        and not (dispatch.sandboxed or dispatch.pull_request_id)
        and (why := _not_pulled(dispatch))
    ):
        lines.append(
            f"Coop did not pull this checkout, because {why}. Before you start, pull with "
            "`git pull --rebase`, if that loses nothing. Never force, stash or discard."
        )
    return "\n".join(lines)


def _changes(dispatch: Dispatch) -> str:
    project = dispatch.project
    if not dispatch.changes:
        return (
            "changes: not allowed. Only investigate. You may read files and run commands, but "
            "edit, create and commit nothing in the checkout. Scratch files in your temporary "
            "folder ($TMPDIR) do not count as changes."
        )
    if project and project.is_none:
        return "changes: allowed. This is a scratch folder, so there is nothing to commit."
    lines = [
        "changes: allowed. Commit your work before you report. Any file that you leave changed or "
        "untracked in the checkout keeps the todo open, unless git ignores it, so keep scratch "
        "files in your temporary folder ($TMPDIR). Changes that were there before you began are "
        "not yours: leave them as they are, and do not commit them.",
        _who_pushes(dispatch),
    ]
    if project and project.check_command:
        lines.append(
            "When you report, Coop runs this check there, and the todo closes only if it "
            f"passes: {mask(project.check_command)}"
        )
    return "\n".join(lines)


def _planning(dispatch: Dispatch) -> str:
    if not planning_of(dispatch):
        return ""
    style = CallStyle.of(dispatch.session)
    sections = [
        "plan: do not carry this todo out. Study the code, and split the todo into parts, as few "
        f"as will do. {owner()} approves them, and then each goes to another agent, who knows "
        "nothing but that part's text and the reports of the parts that it comes after. So write "
        "each to stand alone: what to change and where, what to leave to the other parts, and how "
        "to check it. Each must leave the project working. File them one by one, earliest first. "
        "The answer gives the part's number:\n"
        f"{style.call('add', title='TITLE', body='DETAILS')}",
        "Parts may run at the same time on different machines. If one needs another's work, or "
        "changes the same lines, name that one's number in `after`: `--after NUMBER` for each in "
        "the command, or a list in the tool.",
        "To change a part, drop it, and file it again with those that come after it:\n"
        f"{style.call('drop', part='NUMBER', reason='REASON')}",
        "Your report says why you split it so, and what you assumed. Coop lists the parts itself.",
    ]
    if parts := outline(dispatch.todo_id):
        sections.append(f"The plan has these parts now. They stay unless you drop them:\n{parts}")
    return "\n\n".join(sections)


def _who_pushes(dispatch: Dispatch) -> str:
    if not dispatch.syncs:
        return f"Do not push. {owner()} reviews your commits in this checkout."
    if pull := dispatch.pull_request:
        return (
            "Do not pull or push, and open no pull request. After you report, Coop publishes your "
            f"commits in one against {pull.base}, which your report describes. Never amend or "
            f"rebase a commit that is published. If you need newer commits of {pull.base}, merge "
            f"{dispatch.remote}/{pull.base}, which Coop has fetched."
        )
    if dispatch.coop_publishes:
        return "Do not pull or push. Coop publishes your commits after you report."
    if not dispatch.push_command:
        return (
            f"Do not push, because that would also publish work that is {owner()}'s own. Give "
            "that as the `unpushed` reason when you report."
        )
    return (
        f"Then push it, with `{dispatch.push_command}` as a command of its own. The todo does "
        "not close while your commits are unpushed."
    )


def _sandbox(dispatch: Dispatch) -> str:
    if not (dispatch.sandboxed and (project := dispatch.project)):
        return ""
    folders = ["the checkout"] * dispatch.changes + ["your temporary folder"]
    network = ", ".join(project.allowed_domains)
    return (
        "sandbox: your commands run without anyone's approval. They can write only in "
        f"{', '.join([*folders, *project.writable_folders])}. They can reach "
        f"{f'only {network}' if network else 'no network'}. If the work needs more, do not "
        "look for a way round: ask, and name the domain or the folder. A server that you start "
        "may be out of reach of your next command, so start it and try it in one."
    )


def _not_pulled(dispatch: Dispatch) -> str:
    return dispatch.assignment.not_pulled if dispatch.assignment else ALREADY_OPEN


def _sharing(dispatch: Dispatch) -> str:
    if not (others := neighbours(dispatch)):
        return ""
    listed = "".join(f"- {other.session}, on #{other.todo_id}\n" for other in others)
    return (
        f"shared_checkout: other chats are working in this checkout now.\n{listed}{OWN_FILES_ONLY}"
    )


def _how_to_report(style: CallStyle, todo_id: int, is_planning: bool) -> str:
    elsewhere = (
        "If you find a problem that is no part of this todo, do not mend it. File it:\n"
        f"{style.call('add', title='TITLE', body='DETAILS')}"
    )
    return "\n\n".join(
        [
            f"{owner()} does not read this chat, may be away for hours, and sees only what you "
            "record with the calls below. Replies reach you as messages from Coop.",
            "When you have finished, report. Write Markdown for someone on a phone who has not "
            "followed your work: the outcome first, then what you changed, how you checked it, "
            "what you decided yourself, and what is left or unchecked.\n"
            f"{style.call('done', id=todo_id, report='REPORT')}",
            "Decide for yourself whatever is easy to change later. Ask only when the todo can "
            "mean quite different things, when a step cannot be undone, or when you lack access. "
            "Give each likely answer as an `option`, which becomes a button on the phone: "
            "`--option TEXT` for each in the command, or a list in the tool. The reply may still "
            "be any text. Then end your turn until it comes. Do not ask in any other way: a dialog "
            "of your own keeps the todos behind yours waiting.\n"
            f"{style.call('ask', id=todo_id, question='QUESTION')}",
            "Mention any other problem in your report." if is_planning else elsewhere,
            f"To record progress on long work:\n{style.call('note', id=todo_id, text='TEXT')}",
            "If you cannot finish, give the todo back, and say how far you got:\n"
            f"{style.call('release', id=todo_id, reason='REASON')}",
        ]
    )


def standing(dispatch: Dispatch, page: int = 1) -> str:
    """What a dispatch means for its chat now."""
    if dispatch.holds:
        return envelope(dispatch, page)
    return invitation(dispatch, page) if dispatch.is_live else ended(dispatch)
