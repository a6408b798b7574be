"""What a worker is told when it has gone quiet with something owed."""

from fleet.worker import texts
from fleet.worker.instructions import CallStyle
from fleet.worker.notices import done_call
from ledger.models import Dispatch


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
