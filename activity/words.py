"""How a chat's state is put to the owner. Each text says what happened, and where to go."""

from fleet.vendors import vendor_named
from ledger.models import Session
from ledger.queries.standing import stopped_note
from ledger.wire.masking import excerpt
from ledger.wire.wording import duration

QUOTE = 1800  # leaves room in a notification for what follows the quotation


def wait(session: Session) -> str:
    """For a chat that reads `needs_input` or `error`."""
    quote = excerpt(session.activity_waiting, QUOTE)
    if session.activity == Session.Activity.ERROR:
        return _paragraphs(f"The worker has hit an error: {quote}", _open_it(session))
    if session.asks_in_words:
        return _paragraphs(f"The worker asks: {quote}", _open_it(session, "Reply, or answer it"))
    return _paragraphs(f"The worker waits for you: {quote}", _open_it(session, "Answer it"))


def long_wait(session: Session, seconds: float) -> str:
    return f"Unanswered for {duration(seconds)}. {wait(session)}"


def no_result(session: Session) -> str:
    return _paragraphs(
        "The worker is idle, and reminders have brought no result. Reply to it, or close the todo.",
        excerpt(session.activity_waiting, 300),
        _last_words(session),
        _open_it(session),
    )


def no_answer(session: Session) -> str:
    return _paragraphs(
        "The worker has read your reply, and has neither taken the todo up again nor answered.",
        _last_words(session),
        _open_it(session),
    )


def stopped(session: Session) -> str:
    return _paragraphs(
        stopped_note(session),
        "" if session.stopped_by_owner else excerpt(session.activity_waiting, 300),
        _last_words(session),
        _open_it(session),
    )


def silence(session: Session, seconds: float) -> str:
    newest = f"Its last step: {session.recent[-1]['words']}" if session.recent else ""
    return _paragraphs(
        f"The worker reads working, but nothing has moved for {duration(seconds)}. "
        "Look at it, or stop it.",
        newest,
        _open_it(session),
    )


def host_trouble(session: Session, todo_ids: list[int]) -> str:
    cause = excerpt(session.activity_waiting, QUOTE)
    todos = ", ".join(f"#{todo_id}" for todo_id in todo_ids)
    if session.activity == Session.Activity.UNKNOWN:
        return f"Coop cannot tell what is happening on {session.host}: {cause}\n\nOwed: {todos}"
    return _paragraphs(
        f"Work on {session.host} has stopped at an error: {cause}",
        f"Owed: {todos}",
        _open_it(session),
    )


def from_chief(session: Session, text: str) -> str:
    waits = session.activity in (Session.Activity.NEEDS_INPUT, Session.Activity.ERROR)
    if waits:
        return _paragraphs(excerpt(text, 400), wait(session))
    return _paragraphs(excerpt(text, QUOTE), _open_it(session))


def command_to_open(session: Session) -> str:
    return vendor_named(session.vendor).answer_command(session.native_id, _is_as_launched(session))


def place_to_answer(session: Session) -> str:
    """For a chat without a link."""
    folder = "" if _is_as_launched(session) or not session.folder else f" in {session.folder}"
    return f"`{command_to_open(session)}`{folder} on {session.host}"


def _is_as_launched(session: Session) -> bool:
    return session.launched and not session.continued


def _open_it(session: Session, verb: str = "Open it") -> str:
    return f"{verb}: {session.answer_at}" if session.answer_at else ""


def _last_words(session: Session) -> str:
    return f"Its last words: {excerpt(session.last_words, 1500)}" if session.last_words else ""


def _paragraphs(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))
