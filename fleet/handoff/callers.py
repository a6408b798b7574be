"""Which chat a worker's call comes from, and which of its dispatches it is about."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db.models import QuerySet

from fleet.links.link import Link
from fleet.reach import link_for
from fleet.vendors import vendor_named
from fleet.vendors.interface import Identity
from ledger import clock
from ledger.commands import sessions
from ledger.commands.core import Origin
from ledger.models import Dispatch, Event, Host, Session
from ledger.queries.lookups import dispatches
from ledger.queries.shapes import WORKER_DOOR
from ledger.wire.fields import storable
from ledger.wire.refusals import Forbidden, NotFound, Refused


@dataclass
class Caller:
    """The host comes from the link that carried the call, never from the caller."""

    host: Host
    vendor: str
    claimed_id: str
    spooled: bool = False
    waited: float = 0

    @cached_property
    def link(self) -> Link:
        return link_for(self.host)

    @cached_property
    def identity(self) -> Identity:
        if identity := vendor_named(self.vendor).identify(self.link, self.claimed_id):
            return identity._replace(folder=storable(identity.folder))
        raise Forbidden(f"{vendor_named(self.vendor).title} has no such chat on {self.host}.")

    @cached_property
    def session(self) -> Session | None:
        """None for a chat that the ledger has never met."""
        known = Session.objects.select_related("host").filter(vendor=self.vendor, host=self.host)
        if session := known.filter(native_id=self.claimed_id).first():
            return session
        if self.spooled and (former := self._continued_since(known)):
            return former
        for native_id in (self.identity.native_id, *self.identity.continues):
            if session := known.filter(native_id=native_id).first():
                if native_id != self.identity.native_id:
                    sessions.follow(session.pk, self.identity.native_id)
                return known.get(pk=session.pk)
        return None

    def _continued_since(self, known: QuerySet[Session]) -> Session | None:
        """The chat that had the claimed id when the call was made, and has another by now."""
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
        own = dispatches().filter(session=self.session, accepted_at__lte=self.called_at)
        if todo_id:
            if newest := own.filter(todo_id=todo_id).order_by("id").last():
                return newest
            raise Forbidden(f"This chat has not accepted #{todo_id}.")
        held = list(own.exclude(ended_at__lte=self.called_at).order_by("id"))
        if len({dispatch.todo_id for dispatch in held}) > 1:
            numbers = ", ".join(f"#{dispatch.todo_id}" for dispatch in held)
            raise Refused(f"This chat holds {numbers}. Give the number of the one that you mean.")
        if last := held[-1] if held else own.order_by("ended_at").last():
            return last
        raise NotFound("This chat has accepted no todo. Accept its invitation first, or take one.")
