"""What a snapshot tells the ledger of where a chat is: under a new id, gone, or back."""

from fleet.vendors.snapshot import Snapshot
from ledger.commands import sessions
from ledger.models import Session


def track(session: Session, snapshot: Snapshot, has_returned: bool) -> bool:
    """True if the chat goes on under a new id, of which this snapshot says nothing."""
    if snapshot.continued_as and sessions.follow(session.pk, snapshot.continued_as):
        return True
    if not (snapshot.wakeable or session.gone):
        sessions.mark_gone(session.pk)
    elif has_returned:
        sessions.mark_present(session.pk)
    return False
