"""What a worker has read, which is what its calls are judged on."""

import contextlib

from django.db.models import QuerySet

from fleet.reach import TROUBLE
from fleet.vendors import vendor_named
from fleet.vendors.interface import VendorError
from fleet.vendors.patience import awaited
from fleet.worker.callers import Caller
from ledger.commands import messages
from ledger.models import Dispatch, Message, Session

# A quick model can report before its vendor has written down that it read a message.
TRANSCRIPT_LAG_SECONDS = 0.5
# A link's failure is not among these: a `done` that meets one comes again, and is judged then.
UNREADABLE = (VendorError, OSError)


def _news(**matching: object) -> QuerySet[Message]:
    """The messages with a reply or an edit, oldest first."""
    news = Message.objects.filter(revision__gt=0, **matching)
    return news.only("uid", "revision", "kind").order_by("id")


def collect(
    caller: Caller, session: Session, despite: tuple[type[Exception], ...] = TROUBLE
) -> None:
    """It may have read a reply since Coop last looked."""
    vendor = vendor_named(session.vendor)
    for message in _news(session=session, state=Message.State.SENT):
        with contextlib.suppress(*despite):
            if vendor.receipt(caller.link, session.native_id, str(message.uid)) == "delivered":
                messages.mark_delivered(message.pk)


def collect_patiently(caller: Caller, dispatch: Dispatch) -> None:
    """Only for `done`, where a message that is read during the wait does not count anyway."""

    def has_all() -> bool:
        collect(caller, dispatch.session, despite=UNREADABLE)
        return not _news(dispatch=dispatch, state=Message.State.SENT)

    awaited(has_all, TRANSCRIPT_LAG_SECONDS)


def read_before_reporting(caller: Caller, dispatch: Dispatch) -> int:
    """The newest revision that a message had brought the model when it wrote this `done`."""
    vendor, native_id = vendor_named(caller.vendor), dispatch.session.native_id
    with contextlib.suppress(*UNREADABLE):
        for message in reversed(_delivered(dispatch)):
            made_at = caller.made_at or caller.link.now()
            if vendor.had_read(caller.link, native_id, str(message.uid), made_at):
                return message.revision
    return 0


def revision_known(dispatch: Dispatch, read_in_time: int) -> int:
    """What the chat has seen by now, less every message that came too late for its `done`."""
    late = [each.revision for each in _delivered(dispatch) if each.revision > read_in_time]
    return min([dispatch.revision, *(revision - 1 for revision in late)])


def _delivered(dispatch: Dispatch) -> list[Message]:
    """An invitation's are left out, since accepting it shows the whole todo."""
    delivered = _news(dispatch=dispatch, state=Message.State.DELIVERED)
    return [message for message in delivered if message.kind != Message.Kind.INVITATION]
