"""The heartbeat's part in reminders, notices and the chief's looks."""

from collections.abc import Callable, Collection
from datetime import timedelta
from functools import partial

from django.conf import settings

from activity.chief import acts, rules
from activity.chief.work import Work, work_of
from activity.notify.inbox import sweep_alarms
from activity.readings.duty import Readings
from fleet.scheduler import Beat, woken_by
from ledger import clock
from ledger.commands.core import command
from ledger.models import Dispatch, Obligation, Session

# The rest wait for the next beat, so that a backlog never holds up a launch.
CHATS_IN_A_BEAT = 20
ACTS_FOR_A_CHAT = 10
FORESIGHT = timedelta(minutes=1)


@woken_by(
    "session.read",
    "session.gone",
    "session.returned",
    "session.stopped",
    "obligation.*",
    "message.*",
    "entry.reply",
)
class Supervision:
    def __init__(self, readings: Readings) -> None:
        self._readings = readings

    def __call__(self, beat: Beat) -> None:
        supervise(beat, self._readings.current)


def supervise(beat: Beat, current: Collection[int]) -> None:
    """`current` are the sessions whose reading can be relied on."""
    sweep_alarms()
    works = work_of(_worth_a_thought(beat, current), beat.awake_seconds)
    due = dict.fromkeys(work.session.pk for work in works if _next_act(work))
    for session_id in list(due)[:CHATS_IN_A_BEAT]:
        _settle(session_id, beat.awake_seconds)
    for work in works:
        beat.again_in(0 if due else _next_deadline(work))


def _worth_a_thought(beat: Beat, current: Collection[int]) -> list[int]:
    if not (watched := list(_watched())):
        return []
    soon = Obligation.objects.filter(discharged_at=None, due_at__lte=beat.now + FORESIGHT)
    owing = set(soon.values_list("dispatch__session_id", flat=True))
    return [
        session_id
        for session_id, activity, host in watched
        if (activity != Session.Activity.WORKING or session_id in owing)
        # The result may be lying in the host's spool.
        and (
            activity == Session.Activity.UNKNOWN
            or (session_id in current and beat.hub.spool_is_empty(host))
        )
    ]


def _watched() -> Collection[tuple[int, str, str]]:
    sessions = Session.objects.filter(watched=True, stop_due_at=None)
    return sessions.values_list("id", "activity", "host__name")


@command
def _settle(session_id: int, awake_seconds: float) -> None:
    """Decided afresh inside the transaction, since the worker may have reported meanwhile."""
    for _ in range(ACTS_FOR_A_CHAT):
        works = work_of([session_id], awake_seconds)
        if not (act := next(filter(None, map(_next_act, works)), None)):
            return
        act()


def _next_act(work: Work) -> Callable[[], None] | None:
    """The look comes before the notice, which an escalation makes needless."""
    case, limits, owed = work.case, settings.COOP, work.obligation
    if rules.is_to_be_reminded(case, limits):
        return partial(acts.remind, work)
    if owed and not work.session.activity_escalated and rules.has_waited_too_long(case, limits):
        return partial(acts.hasten, work)
    if owed and owed.due_at <= clock.now() and not _is_with_external_chief(owed):
        return partial(acts.look, work)
    if rules.is_to_be_noticed(case, limits) or _leaves_reply_unanswered(work):
        return partial(acts.give_notice, work)
    return None


def _is_with_external_chief(obligation: Obligation) -> bool:
    return obligation.is_referred and settings.COOP.chief == "external"


def _leaves_reply_unanswered(work: Work) -> bool:
    """An invitation back to a done todo has a whole day to lapse, too long to say nothing."""
    row, case = work.row, work.case
    invited_back = isinstance(row, Dispatch) and not (row.holds or row.assignment_id)
    ignored = case.activity == Session.Activity.IDLE and rules.has_ignored_reminders(
        case, settings.COOP
    )
    return invited_back and ignored and not case.noticed


def _next_deadline(work: Work) -> float:
    case, limits = work.case, settings.COOP
    seconds = [
        limits.idle_reminder_seconds - case.quiet,
        limits.wait_notice_seconds - case.lasted,
        limits.needs_input_seconds - case.lasted,
    ]
    if work.obligation:
        seconds.append((work.obligation.due_at - clock.now()).total_seconds())
    return min((left for left in seconds if left > 0), default=FORESIGHT.total_seconds())
