"""What is done about a result that is owed: reminders, looks and alarms."""

from ledger import clock
from ledger.commands import messages
from ledger.commands.core import COOP, Origin, command, record, update
from ledger.commands.notifications import notify
from ledger.models import Assignment, Dispatch, Message, Notification, Obligation, Session, Todo


def _count(obligation: Obligation, reminders: int = 0, woken: bool = False) -> None:
    update(
        obligation,
        reminders=obligation.reminders_sent + reminders,
        woken=obligation.was_woken or woken,
        counted_revision=obligation.dispatch.todo.revision,
    )


@command
def remind(obligation: Obligation, words: str) -> None:
    _count(obligation, reminders=1)
    record(COOP, "reminded", obligation, todo_id=obligation.dispatch.todo_id)
    messages.prompt(obligation.dispatch, words)


@command
def remind_to_enroll(assignment: Assignment) -> None:
    assert assignment.session
    record(COOP, "reminded", assignment)
    messages.queue(
        assignment.session, Message.Kind.SET_UP, assignment.todo_id, assignment=assignment
    )


@command
def remind_to_accept(dispatch: Dispatch, words: str) -> None:
    record(COOP, "reminded", dispatch)
    messages.prompt(dispatch, words)


@command
def wake(origin: Origin, obligation: Obligation, words: str) -> None:
    _count(obligation, woken=True)
    record(origin, "woken", obligation, todo_id=obligation.dispatch.todo_id)
    messages.prompt(obligation.dispatch, words)


@command
def look_again(origin: Origin, obligation: Obligation, seconds: float, parked: str = "") -> None:
    """Every look sets the next. With a reason, the obligation is parked until then."""
    if parked != obligation.parked or obligation.is_referred:
        verb = "parked" if parked else "unparked"
        record(origin, verb, obligation, todo_id=obligation.dispatch.todo_id, reason=parked)
    update(obligation, due_at=clock.after(seconds), parked=parked, referred_at=None)


@command
def fall_due(session: Session) -> None:
    """A wait has gone on too long for any parking to hold."""
    update(session, activity_escalated=session.episode_since)
    owed = Obligation.objects.filter(dispatch__session=session, discharged_at=None)
    for obligation in owed.select_related("dispatch"):
        update(obligation, due_at=clock.now(), parked="", referred_at=None)
        record(COOP, "hastened", obligation, todo_id=obligation.dispatch.todo_id)


@command
def refer(obligation: Obligation) -> None:
    """Put it before the external chief, where it stays until that acts."""
    event = record(COOP, "referred", obligation, todo_id=obligation.dispatch.todo_id)
    update(obligation, parked="", referred_at=clock.now(), referral=event.pk)


@command
def raise_alarm(
    origin: Origin,
    kind: Notification.Type,
    cause: Notification.Cause,
    session: Session,
    todo: Todo,
    text: str,
) -> None:
    verb = "escalated" if kind == Notification.Type.ESCALATION else "noticed"
    event = record(origin, verb, session, todo_id=todo.pk, activity=session.activity)
    lasts = {"cause": cause, "session": session, "episode": session.episode}
    notify(event, kind, todo, session.host, text, **lasts)
