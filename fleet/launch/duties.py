"""The heartbeat's care of hosts."""

from fleet.launch import hosts
from fleet.scheduler import BINDING_ENDS, Beat, woken_by
from ledger.models import ACTIVE_STATES, Assignment, Dispatch

# An inspection starts the vendors' programs, which a flapping link must not do each time.
INSPECTION_SECONDS = 3600


@woken_by("host.*", "dispatch.accepted", *BINDING_ENDS)
class HostCare:
    """Inspects a host when its link comes up, and keeps a Mac awake while it owes work."""

    def __init__(self) -> None:
        self._inspected: dict[int, float] = {}
        self._awake: dict[int, tuple[float, bool]] = {}

    def __call__(self, beat: Beat) -> None:
        for host in beat.hosts.values():
            if not host.reachable:
                continue
            connection = beat.hub.status(host.name).tried_at
            stale = connection - self._inspected.get(host.pk, 0) > INSPECTION_SECONDS
            if stale and beat.start(hosts.inspect, host.pk, lane="care", host_id=host.pk):
                self._inspected[host.pk] = connection
            if host.facts.get("platform") == "darwin":
                self._keep_awake(beat, host.pk, connection)

    def _keep_awake(self, beat: Beat, host_id: int, connection: float) -> None:
        owes = (
            Dispatch.objects.filter(state="accepted", session__host_id=host_id).exists()
            or Assignment.objects.filter(state__in=ACTIVE_STATES, host_id=host_id).exists()
        )
        if self._awake.get(host_id) != (connection, owes) and beat.start(
            hosts.keep_awake, host_id, owes, lane="care", host_id=host_id
        ):
            self._awake[host_id] = (connection, owes)
