"""The heartbeat's part in the queue."""

from collections.abc import Sequence

from fleet.queue import facts, news, rate_limits, readiness, rules
from fleet.scheduler import LAUNCH_LANE, Beat, woken_by
from ledger.commands import queue
from ledger.models import Dependency, QueueEntry
from ledger.queries.queue import on_standby, waiting


@woken_by(
    "queue*",
    "limit.*",
    "budget.*",
    "shelf.*",
    "ratelimit.*",
    "host.*",
    "project.*",
    "checkout.*",
    "evidence.*",
    "session.read",
    "entry.reply",
    "pullrequest.*",
    "dispatch.switched",
    "dispatch.stood_by",
    "dispatch.declined",
    "dispatch.withdrawn",
    "todo.closed",
    "todo.opened",
    "todo.ordered",
    "todo.edited",
    "assignment.failed",
    "assignment.expired",
    "assignment.cancelled",
    "assignment.declined",
)
def run_queue(beat: Beat) -> None:
    rate_limits.tend()
    for retry_at in rate_limits.retry_times().values():
        beat.again_in((retry_at - beat.now).total_seconds())
    if not (QueueEntry.objects.filter(summarised=False).exists() or on_standby().exists()):
        return
    queue.follow_up()
    entries = list(waiting())
    for at in {entry.not_before for entry in entries if entry.not_before and entry.is_early}:
        beat.again_in((at - beat.now).total_seconds())
    if not all(entry.is_early for entry in entries):
        news.pause_if_failing()
    elif _has_drained():
        news.summarise()
    _act(beat, entries, rules.decide(facts.gather(entries)))


def _has_drained() -> bool:
    unsummarised = QueueEntry.objects.filter(summarised=False).exclude(state="waiting")
    states = set(unsummarised.values_list("state", flat=True))
    return bool(states) and QueueEntry.State.STARTED not in states


def _act(beat: Beat, entries: Sequence[QueueEntry], decision: rules.Decision) -> None:
    if decision.come_back:
        readiness.bring_back()
    _start(beat, [entry for entry in entries if entry.todo_id in decision.start], decision)
    news.tell_of_holds(entries, decision)
    for until in {look["until"] for entry in entries for look in entry.obstacles.values()}:
        if until > beat.now.timestamp():
            beat.again_in(until - beat.now.timestamp())
    if any(wait.cause in ("place", "commits") for wait in decision.waits.values()):
        _look_at_askers(beat)


def _start(beat: Beat, due: Sequence[QueueEntry], decision: rules.Decision) -> None:
    """An entry that has predecessors, or was held, starts from a task that first asks git."""
    dependencies = Dependency.objects.filter(todo__in=[entry.todo_id for entry in due])
    followers = set(dependencies.values_list("todo", flat=True))
    host_ids = {host.name: host.pk for host in beat.hosts.values()}
    for entry in due:
        host, folder = decision.start[entry.todo_id].place.spot
        if entry.todo_id in followers or entry.obstacle_in(host, folder):
            # In the lane of launches, so that two pulls never meet in a checkout.
            look = (readiness.start_follower, entry.pk, host, folder)
            beat.start(*look, lane=LAUNCH_LANE, host_id=host_ids.get(host, 0))
        else:
            readiness.start(entry.pk, (host, folder))


def _look_at_askers(beat: Beat) -> None:
    askers = facts.resting_askers().values_list("id", "session__episode", "session__host")
    for dispatch_id, episode, host_id in askers:
        look = (readiness.free_place, dispatch_id, episode)
        beat.start(*look, lane="queue", host_id=host_id, pause=readiness.SECONDS_BETWEEN)
