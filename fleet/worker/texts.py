"""The set-up prompt, the invitation and the envelope."""

from collections.abc import Iterable

from django.conf import settings
from django.db.models import QuerySet

from fleet.worker.instructions import CallStyle, paged
from ledger.models import Assignment, Dispatch, Entry, Todo
from ledger.queries.lookups import neighbours
from ledger.queries.order import predecessors
from ledger.queries.prepared import prepared
from ledger.wire.masking import mask

ALREADY_OPEN = "this chat was already open"
OWN_FILES_ONLY = (
    "Stage and commit only the files that you changed yourself, by name: no `git add -A`, "
    "`git add .` or `git commit -a`. Leave their changes as they are."
)

_predecessors = prepared(predecessors)


def owner() -> str:
    return str(settings.COOP.owner_name)


def set_up_prompt(style: CallStyle, marker: str) -> str:
    return (
        f"{owner()} has work for you in Coop, a ledger of todos. Enroll to see the invitation, "
        "and use no other tool until you have accepted it:\n"
        f"{style.call('enroll', marker=marker)}"
    )


def thread_of(todo_id: int) -> QuerySet[Entry]:
    return Entry.objects.filter(todo=todo_id).order_by("id")


def replies_to(todo_id: int) -> list[Entry]:
    return [entry for entry in thread_of(todo_id) if entry.type == Entry.Type.REPLY]


def thread_text(entries: Iterable[Entry]) -> str:
    return "\n\n".join(
        f"--- {entry.type} from {entry.author}, {entry.created_at:%Y-%m-%d %H:%M} UTC\n{entry.body}"
        for entry in entries
    )


def _heading(todo: Todo) -> str:
    return f"=== Todo #{todo.pk}: {todo.title}"


def todo_text(todo: Todo, entries: Iterable[Entry]) -> str:
    parts = (_heading(todo), todo.body, thread_text(entries))
    return "\n\n".join(part for part in parts if part)


def invitation_parts(dispatch: Dispatch) -> tuple[str, str]:
    """Its instructions, and what they are about."""
    style, todo = CallStyle.of(dispatch.session), dispatch.todo
    replies = replies_to(todo.pk)
    if dispatch.assignment:
        opening = f"You are invited to work on todo #{todo.pk}. Use no other tool until you accept."
        accept = "To accept it and get the details:"
        decline = "If you cannot do it, decline:"
    else:
        opening = f"{owner()} replied to todo #{todo.pk}, which you had finished."
        accept = "If the reply asks for more work, accept first. That reopens the todo:"
        decline = "If it only needs an answer, decline with your answer, which is passed on:"
    instructions = (
        f"{opening}\n\n{accept}\n{style.call('accept', token=dispatch.token)}\n\n"
        f"{decline}\n{style.call('decline', token=dispatch.token, reason='REASON')}"
    )
    return instructions, todo_text(todo, replies) if replies else _heading(todo)


def invitation(dispatch: Dispatch, page: int = 1) -> str:
    style = CallStyle.of(dispatch.session)

    def call_for(page: int) -> str:
        if dispatch.assignment:
            return style.call("enroll", marker=dispatch.assignment.marker, page=page)
        return style.call("show", id=dispatch.todo_id, page=page)

    return paged(*invitation_parts(dispatch), page, call_for)


def envelope(dispatch: Dispatch, page: int = 1) -> str:
    style, todo = CallStyle.of(dispatch.session), dispatch.todo
    sections = (
        f"Todo #{todo.pk} is yours. Coop holds its result as owed until you record one.",
        _where(dispatch),
        _sharing(dispatch),
        _how_to_report(style, todo.pk),
    )
    return paged(
        "\n\n".join(section for section in sections if section),
        "\n\n".join([todo_text(todo, thread_of(todo.pk)), *_earlier_work(todo)]),
        page,
        lambda page: style.call("show", id=todo.pk, page=page),
    )


def _earlier_work(todo: Todo) -> list[str]:
    """For each todo that it came after, the report that each of its endings left."""
    return [
        f"=== For background: #{todo.pk} comes after #{earlier.pk}: {earlier.title}\n"
        f"That todo is {earlier.outcome or 'not finished'}, and is not yours to work on.\n\n"
        f"{thread_text(_last_reports(earlier))}".rstrip()
        for earlier in _predecessors(todo.pk)
    ]


def _last_reports(todo: Todo) -> Iterable[Entry]:
    """A worker whose `done` was turned back may have reported several times."""
    reports = todo.thread.filter(type=Entry.Type.REPORT).order_by("id")
    return {report.dispatch_id: report for report in reports}.values()


def _where(dispatch: Dispatch) -> str:
    lines = [f"checkout: {dispatch.folder}", "Work there, and never in a worktree of your own."]
    if dispatch.syncs and (why := _not_pulled(dispatch)):
        lines.append(
            f"Coop did not pull this checkout, because {why}. Before you start, pull with "
            "`git pull --rebase`, if that loses nothing. Never force, stash or discard."
        )
    if not dispatch.changes:
        lines.append("changes: not allowed. Only investigate: edit nothing and commit nothing.")
    elif dispatch.project and dispatch.project.is_none:
        lines.append("changes: allowed. This is a scratch folder, so there is nothing to commit.")
    else:
        lines.append("changes: allowed. Commit your work before you report.")
        if dispatch.project and dispatch.project.check_command:
            lines.append(
                "When you report, Coop runs this check there, and the todo closes only if it "
                f"passes: {mask(dispatch.project.check_command)}"
            )
        if dispatch.syncs:
            lines.append(
                "Then push it, with `git push origin HEAD` as a command of its own. The todo does "
                "not close while your commits are unpushed."
            )
    return "\n".join(lines)


def _not_pulled(dispatch: Dispatch) -> str:
    return dispatch.assignment.not_pulled if dispatch.assignment else ALREADY_OPEN


def _sharing(dispatch: Dispatch) -> str:
    if not (others := neighbours(dispatch)):
        return ""
    listed = "".join(f"- {other.session}, on #{other.todo_id}\n" for other in others)
    return (
        f"shared_checkout: other chats are working in this checkout now.\n{listed}{OWN_FILES_ONLY}"
    )


def _how_to_report(style: CallStyle, todo_id: int) -> str:
    return (
        f"{owner()} does not read this chat, and sees only what you record. Replies reach "
        "you as messages from Coop.\n"
        "When you have finished, say what you did, how you checked it, and what is left:\n"
        f"{style.call('done', id=todo_id, report='REPORT')}\n"
        f"To record progress on long work:\n{style.call('note', id=todo_id, text='TEXT')}\n"
        f"If only {owner()} can decide something, ask, and end your turn until the reply comes:\n"
        f"{style.call('ask', id=todo_id, question='QUESTION')}\n"
        f"If you cannot finish, give it back:\n{style.call('release', id=todo_id, reason='REASON')}"
    )


def no_work(assignment: Assignment) -> str:
    return (
        f"The request for which you were to enroll has ended ({assignment.state}), so there is no "
        "work for this chat. Do nothing more about it."
    )


def ended(dispatch: Dispatch) -> str:
    number = f"#{dispatch.todo_id}"
    stop = "Stop working on it, and leave the checkout as it is."
    return {
        "withdrawn": f"The invitation to {number} has been withdrawn, so there is no work to do.",
        "declined": f"You have declined {number}. There is nothing more to do.",
        "resolved": f"{number} is done, and your report is recorded.",
        "released": f"You have given {number} back. {stop}",
        "stolen": f"{number} was taken back from you. {stop} The reason: {dispatch.reason}",
        "closed": f"{number} was closed over your head. {stop} The reason: {dispatch.reason}",
    }[dispatch.state]


def standing(dispatch: Dispatch, page: int = 1) -> str:
    """What a dispatch means for its chat now."""
    if dispatch.holds:
        return envelope(dispatch, page)
    return invitation(dispatch, page) if dispatch.is_live else ended(dispatch)
