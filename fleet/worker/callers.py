"""Which chat a worker's call comes from, and which of its dispatches it is about."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from fleet.links.link import Link
from fleet.reach import link_for
from fleet.vendors import vendor_named
from fleet.vendors.interface import Identity
from ledger import clock
from ledger.commands import sessions
from ledger.commands.core import Origin
from ledger.models import Dispatch, Event, Host, Session
from ledger.queries.lookups import dispatch_numbered, session_of_chat
from ledger.queries.shapes import WORKER_DOOR
from ledger.wire.fields import storable
from ledger.wire.refusals import Forbidden, NotFound, Refused
from ledger.wire.vendors import REGISTRY


class Binding(NamedTuple):
    id: int
    todo_id: int
    accepted_at: datetime
    ended_at: datetime | None


@dataclass
class Caller:
    """The host comes from the link that carried the call, never from the caller."""

    host: Host
    vendor: str
    claimed_id: str
    spooled: bool = False
    waited: float = 0
    made_at: float | None = None  # by the host's clock; a call over HTTP does not say
    carried_by: Link | None = None

    @cached_property
    def link(self) -> Link:
        return self.carried_by or link_for(self.host)

    @cached_property
    def identity(self) -> Identity:
        if identity := vendor_named(self.vendor).identify(self.link, self.claimed_id):
            return identity._replace(folder=storable(identity.folder))
        raise Forbidden(f"{REGISTRY[self.vendor].title} has no such chat on {self.host}.")

    @cached_property
    def session(self) -> Session | None:
        """None for a chat that the ledger has never met."""
        if session := session_of_chat(self.vendor, self.host.pk, self.claimed_id):
            return session
        if self.spooled and (former := self._continued_since()):
            return former
        for native_id in (self.identity.native_id, *self.identity.continues):
            if session := session_of_chat(self.vendor, self.host.pk, native_id):
                if native_id != self.identity.native_id:
                    sessions.follow(session.pk, self.identity.native_id)
                    session.refresh_from_db()
                return session
        return None

    def _continued_since(self) -> Session | None:
        """The chat that had the claimed id when the call was made, and has another by now."""
        known = Session.objects.select_related("host").filter(vendor=self.vendor, host=self.host)
        changes = Event.objects.filter(
            table="session",
            row__in=known.filter(continued=True).values("pk"),
            kind="session.continued",
            at__gte=self.called_at,
            data__before=self.claimed_id,
        )
        return known.filter(pk__in=changes.values("row")).first()

    @cached_property
    def called_at(self) -> datetime:
        return clock.after(-self.waited)

    @property
    def native_id(self) -> str:
        return self.session.native_id if self.session else self.identity.native_id

    @property
    def origin(self) -> Origin:
        chat = {"conversation_id": self.native_id}
        return Origin(f"{self.vendor}@{self.host}", WORKER_DOOR, chat)

    def dispatch(self, todo_id: int | None) -> Dispatch:
        """The chat's newest binding at the time of the call, whether or not it still holds."""
        accepted = Dispatch.objects.filter(session=self.session, accepted_at__lte=self.called_at)
        own = list(map(Binding._make, accepted.order_by("id").values_list(*Binding._fields)))
        chosen = _newest_of(own, todo_id) if todo_id else self._meant(own)
        return dispatch_numbered(chosen.id)

    def _meant(self, own: list[Binding]) -> Binding:
        held = [each for each in own if not each.ended_at or each.ended_at > self.called_at]
        if len({binding.todo_id for binding in held}) > 1:
            numbers = ", ".join(f"#{binding.todo_id}" for binding in held)
            raise Refused(f"This chat holds {numbers}. Give the number of the one that you mean.")
        if not own:
            raise NotFound(
                "This chat has accepted no todo. Accept its invitation first, or take one."
            )
        return held[-1] if held else max(own, key=attrgetter("ended_at", "id"))


def _newest_of(own: list[Binding], todo_id: int) -> Binding:
    if newest := next((each for each in reversed(own) if each.todo_id == todo_id), None):
        return newest
    raise Forbidden(f"This chat has not accepted #{todo_id}.")
