"""The heartbeat's supervision on the injected clock, with readings given as snapshots."""

from activity.chief.duty import supervise
from activity.notify import inbox
from activity.readings.task import keep
from fleet.scheduler import Beat
from fleet.vendors.snapshot import Snapshot
from ledger.commands import messages
from ledger.models import PENDING_STATES, Message, Notification, Session
from tests.support.ledger import fresh

MINUTE, HOUR = 60, 3600


def working(moved_at=1.0, **more):
    return Snapshot("busy", moved_at=moved_at, **more)


def idle(last_words="I have finished.", **more):
    return Snapshot("idle", turn_ended=True, last_words=last_words, **more)


def prompting(command="rm -r drafts", **more):
    more.setdefault("prompt_id", command)
    return Snapshot("waiting", prompt=f"Permission for Bash: {command}", **more)


def failing(detail="Please run /login", **more):
    return Snapshot("failed", detail=detail, **more)


STOPPED = Snapshot("gone", last_words="Half way.")
UNKNOWN = Snapshot("unknown", detail="mini does not answer.")


def reads(work, snapshot):
    """`work` is a dispatch or an assignment. Gives its session afterwards."""
    keep({fresh(work.session): snapshot})
    return fresh(work.session)


def told(*types):
    rows = Notification.objects.exclude(type="accepted").order_by("id")
    return list(rows.filter(type__in=types) if types else rows)


def types_told():
    return [notification.type for notification in told()]


def inbox_types():
    return [item.type for item in inbox.items()]


def prompts():
    return list(
        Message.objects.filter(kind="prompt").order_by("id").values_list("detail", flat=True)
    )


class Office:
    def __init__(self, clock):
        self.clock = clock
        self.spool_collected = True
        self.delivers = True
        self.restart()

    def restart(self):
        self._awake_since = self.clock.now

    def sleep(self, seconds):
        self.clock.advance(seconds)
        self.restart()

    def spool_is_empty(self, host):
        return self.spool_collected

    def beat(self):
        """Gives the seconds for which the heartbeat may rest."""
        awake = (self.clock.now - self._awake_since).total_seconds()
        beat = Beat(self.clock.now, awake, {}, self, None)
        supervise(beat, set(Session.objects.values_list("id", flat=True)))
        return beat.next_in

    def deliver(self):
        for message in Message.objects.filter(state__in=PENDING_STATES):
            messages.claim_for_sending(message)
            messages.mark_delivered(message.pk)

    def passes(self, seconds, step=MINUTE):
        """Time goes by, with a beat at each step and at the end."""
        while seconds > 0:
            self.clock.advance(min(step, seconds))
            seconds -= step
            self.beat()
            if self.delivers:
                self.deliver()
