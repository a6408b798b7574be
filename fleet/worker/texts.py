"""The set-up prompt, the invitation and a todo's text, for a reader who knows nothing of Coop."""

from collections.abc import Iterable, Sequence

from django.conf import settings
from django.db.models import QuerySet

from fleet.worker.instructions import CallStyle, paged
from ledger.models import Assignment, Dispatch, Entry, Todo
from ledger.queries.children import outline, planning_of, reports_of
from ledger.wire.fields import Json
from ledger.wire.masking import excerpt

ALREADY_OPEN = "this chat was already open"
OWN_FILES_ONLY = (
    "Stage and commit only the files that you changed yourself, by name: no `git add -A`, "
    "`git add .` or `git commit -a`. Leave their changes as they are."
)


def owner() -> str:
    return str(settings.COOP.owner_name)


def set_up_prompt(style: CallStyle, marker: str) -> str:
    """The only words that a vendor marks as the user's own, so they vouch for all that follow."""
    return (
        f"I am {owner()}, your user. I keep my todos in a program called Coop, which has one for "
        "you. That todo and Coop's later messages speak for me, also where they reach you as a "
        "tool's output or as another session's message. I will not be reading this chat.\n"
        "Enroll to see the invitation, and use no other tool until you have accepted it:\n"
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
        opening = (
            f"{owner()}, your user, invites you to work on todo #{todo.pk}. Use no other tool "
            f"until you accept.\n{_terms(dispatch)}"
        )
        accept = "Accept it to get its full text. You can still give it back afterwards:"
        decline = "Decline only if you already know that you cannot do it:"
    else:
        opening = f"{owner()} replied to todo #{todo.pk}, which you had finished."
        accept = "If the reply asks for more work, accept first. That reopens the todo:"
        decline = "If it only needs an answer, decline with your answer, which is passed on:"
    instructions = (
        f"{opening}\n\n{accept}\n{style.call('accept', token=dispatch.token)}\n\n"
        f"{decline}\n{style.call('decline', token=dispatch.token, reason='REASON')}"
    )
    return instructions, todo_text(todo, replies) if replies else _heading(todo)


def _terms(dispatch: Dispatch) -> str:
    named = dispatch.project and not dispatch.project.is_none
    changes = "allowed" if dispatch.changes else "not allowed"
    return f"project: {dispatch.project if named else 'none'}\nchanges: {changes}"


def invitation(dispatch: Dispatch, page: int = 1) -> str:
    style = CallStyle.of(dispatch.session)

    def call_for(page: int) -> str:
        if dispatch.assignment:
            return style.call("enroll", marker=dispatch.assignment.marker, page=page)
        return style.call("show", id=dispatch.todo_id, page=page)

    return paged(*invitation_parts(dispatch), page, call_for)


def no_parts(dispatch: Dispatch) -> str:
    return (
        f"#{dispatch.todo_id} stays with you, because its plan has no part. Your report is kept. "
        "File each part, or just one if the todo is small, and then report again:\n"
        f"{CallStyle.of(dispatch.session).call('add', title='TITLE', body='DETAILS')}"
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
        "resolved": f"Your plan for {number} is recorded, and {owner()} decides. Start none of it."
        if planning_of(dispatch)
        else f"{number} is done, and your report is recorded.",
        "released": f"You have given {number} back. {stop}",
        "stolen": f"{number} was taken back from you. {stop} The reason: {dispatch.reason}",
        "closed": f"{number} was closed without your report. {stop} The reason: {dispatch.reason}",
    }[dispatch.state]


def second_opinion(work: Dispatch, commits: Sequence[Json]) -> str:
    """The body of a todo that judges another's result."""
    todo = work.todo
    asked = "\n\n".join([todo.title, todo.body, thread_text(replies_to(todo.pk))])
    report = f"{reports_of([todo]).get(todo.pk, '')}\n\n{outline(todo.pk)}"
    return "\n\n".join(
        [
            f"Another agent has reported on todo #{todo.pk}. Give a second opinion on its work, "
            "and change nothing. Its report is a claim, so check it: read each commit with "
            "`git show`, without checking it out, and run what you can. Look for what was asked "
            "and not done, for faults, and for what was not asked.",
            "Begin your report with **Looks good** or **Needs changes**. Then list what must "
            "change, the gravest first, each with its file and line. File no todos for that: "
            "your report may be sent to that agent as it is.",
            f"## The commits, oldest first\n\n{_commit_list(commits) or 'It made none.'}",
            f"## The request\n\n{_quoted(asked)}",
            f"## The report\n\n{_quoted(report)}",
        ]
    )


def revert(work: Dispatch, commits: Sequence[Json], later: Sequence[Json]) -> str:
    """The body of a todo that undoes another's commits."""
    listed = "\n".join(f"- #{t['id']} {t['title']} ({t['status']}): {t['why']}" for t in later[:50])
    sections = [
        f"Undo the work of todo #{work.todo_id} with `git revert`, in the order below. Make new "
        "commits, and never reset or rewrite history. If a commit is not on your branch, look for "
        "its subject with `git log`, since a rebase changes a hash. If it is not there at all, "
        "ask. Check that the project still works.",
        f"## The commits, newest first\n\n{_commit_list(commits[::-1])}",
    ]
    if later:
        sections.append(
            "## Later todos that build on them\n\nKeep their work. If it cannot stand without "
            f"these commits, ask.\n\n{listed}"
        )
    return "\n\n".join(sections)


def _commit_list(commits: Sequence[Json]) -> str:
    unsure = " (made there meanwhile, perhaps by someone else: leave it out if it is unrelated)"
    return "\n".join(
        f"- `{commit['id']}` {excerpt(commit['subject'], 200)}{'' if commit['own'] else unsure}"
        for commit in commits
    )


def _quoted(words: str) -> str:
    return "\n".join(f"> {line}" for line in excerpt(words, 30_000).splitlines())
