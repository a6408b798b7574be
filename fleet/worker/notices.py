"""What a worker is told while it works."""

from collections.abc import Iterable

from fleet.worker import texts
from fleet.worker.instructions import PAGE_BYTES, CallStyle
from ledger.models import Check, Dispatch, Message
from ledger.wire.masking import excerpt

Kind = Message.Kind

MOST_NAMED = 30


def message_text(message: Message) -> str:
    if assignment := message.assignment:
        return assignment.prompt if message.kind == Kind.SET_UP else texts.no_work(assignment)
    if not (dispatch := message.dispatch):
        raise ValueError(f"{message} is about nothing.")
    number = f"#{message.todo_id}"
    match message.kind:
        case Kind.INVITATION:
            return "\n\n".join(texts.invitation_parts(dispatch))
        case Kind.REPLY if message.entry:
            reply = texts.thread_text([message.entry])
            return f"A reply on your todo {number}. {_still_owed(dispatch)}\n\n{reply}"
        case Kind.EDIT:
            todo = texts.todo_text(message.todo, [])
            return f"Your todo {number} was edited. {_still_owed(dispatch)}\n\n{todo}"
        case Kind.NEWCOMER:
            return (
                f"Another chat now works in your checkout: {message.detail}. "
                f"{texts.OWN_FILES_ONLY} This needs no answer."
            )
        case Kind.ENDED:
            return texts.ended(dispatch)
    return message.detail


def _still_owed(dispatch: Dispatch) -> str:
    return f"Act on it, and when you have finished, record your result:\n{done_call(dispatch)}"


def named(things: Iterable[object]) -> str:
    lines = [excerpt(str(thing), 300) for thing in things]
    more = [f"and {len(lines) - MOST_NAMED:,} more"] if len(lines) > MOST_NAMED else []
    return "\n".join([*lines[:MOST_NAMED], *more])


def done_call(dispatch: Dispatch, **more: str) -> str:
    return CallStyle.of(dispatch.session).call("done", id=dispatch.todo_id, report="REPORT", **more)


def unseen_news(dispatch: Dispatch, seen_revision: int) -> str:
    """The replies that the worker has not seen, and the todo itself if that was edited."""
    todo, style = dispatch.todo, CallStyle.of(dispatch.session)
    replies = [reply for reply in texts.replies_to(todo.pk) if reply.revision > seen_revision]
    edited = len(replies) < todo.revision - seen_revision
    news = texts.todo_text(todo, replies) if edited else texts.thread_text(replies)
    instructions = (
        f"Your report is kept, but #{todo.pk} stays yours: it has "
        f"{'been edited' if edited else 'a reply that you had not seen'}. {_still_owed(dispatch)}"
    )
    if len(news.encode()) > PAGE_BYTES:
        news = (
            f"It is long. Read the todo again, to its last page:\n{style.call('show', id=todo.pk)}"
        )
    return f"{instructions}\n\n{news}"


def news_follows(dispatch: Dispatch) -> str:
    return (
        f"Your report is kept, but #{dispatch.todo_id} stays yours: it has a reply or an edit "
        f"that you had not seen then, in a message of its own. {_still_owed(dispatch)}"
    )


def check_runs(dispatch: Dispatch, check: Check) -> str:
    return (
        f"Your report is kept. Coop now runs the project's check in your checkout, for at most "
        f"{check.seconds} s:\n{excerpt(check.command)}\n"
        f"End your turn now, and change nothing while it runs. If it passes, #{dispatch.todo_id} "
        "closes and you hear no more. If it fails, its output comes to you as a message."
    )


def check_failed(dispatch: Dispatch, check: Check, gives_up: bool) -> str:
    what_next = (
        f"It keeps failing, so {texts.owner()} has been told. End your turn; his reply comes as "
        "a message."
        if gives_up
        else f"Mend the cause, commit, and report again:\n{done_call(dispatch)}\n"
        "If the failure is not yours to mend, ask:\n"
        + CallStyle.of(dispatch.session).call("ask", id=dispatch.todo_id, question="QUESTION")
    )
    return (
        f"The project's check failed, so #{dispatch.todo_id} stays yours. {check.ending} "
        f"{what_next}\n\n--- output of: {excerpt(check.command)}\n{check.output or '(none)'}"
    )


def check_keeps_failing(check: Check, failures: int) -> str:
    """For the owner."""
    last_lines = "".join(f"    {line}\n" for line in check.output[-1200:].split("\n")[-15:])
    return (
        f"The check has failed {failures} times, and the worker waits for you. {check.ending} "
        f"Reply to tell it what to do, or close the todo yourself.\n\n{last_lines}"
    ).rstrip()


def result_owed(dispatch: Dispatch) -> str:
    opening = f"Reminder: your turn has ended, and todo #{dispatch.todo_id} still has no result."
    return f"{opening} {_ways_on(dispatch)}"


def beside_a_job(dispatch: Dispatch) -> str:
    advice = "A job of yours still runs. If it is a server, do not wait for it."
    return f"{result_owed(dispatch)}\n{advice}"


def woken(dispatch: Dispatch) -> str:
    opening = f"Your chat had stopped, and todo #{dispatch.todo_id} still has no result."
    return f"{opening} {_ways_on(dispatch)}"


def from_chief(dispatch: Dispatch, words: str) -> str:
    return f"Coop's chief, on todo #{dispatch.todo_id}: {words}\n\n{_ways_on(dispatch)}"


def invitation_unanswered(dispatch: Dispatch) -> str:
    return f"Reminder: you have not answered this invitation.\n\n{texts.invitation(dispatch)}"


def _ways_on(dispatch: Dispatch) -> str:
    style, number = CallStyle.of(dispatch.session), dispatch.todo_id
    return (
        f"{texts.owner()} sees only what you record. If work is left, carry on with it. "
        f"When it is finished:\n{done_call(dispatch)}\n"
        f"If you need a decision:\n{style.call('ask', id=number, question='QUESTION')}\n"
        f"If you cannot finish:\n{style.call('release', id=number, reason='REASON')}"
    )
