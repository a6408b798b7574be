"""A reply, and what its author is told about where it goes."""

import contextlib

from fleet.reach import TROUBLE, link_for
from fleet.vendors import vendor_named
from fleet.vendors.snapshot import Snapshot
from fleet.worker import whereabouts
from ledger.commands import todos
from ledger.commands.core import Origin
from ledger.models import Dispatch, Message, Session
from ledger.queries import answers
from ledger.queries.queue import at_work_beside, on_standby
from ledger.queries.shapes import entry_json
from ledger.queries.todos import worker_dispatch

NO_RECIPIENT = "The reply is in the thread, and no chat was told. No other session was selected."


def look_at_worker(todo_id: int) -> Snapshot | None:
    """A fresh look at the todo's chat, since one whose todo is done is not being watched."""
    dispatch = worker_dispatch(todo_id)
    if not (dispatch and dispatch.session.host.reachable):
        return None
    session = dispatch.session
    with contextlib.suppress(*TROUBLE):
        vendor, link = vendor_named(session.vendor), link_for(session.host)
        snapshot = vendor.snapshots(link, [session.native_id])[session.native_id]
        runs = snapshot.wakeable and snapshot.status not in ("gone", "unknown")
        whereabouts.track(session, snapshot, has_returned=session.gone and runs)
        return snapshot
    return None


def reply(
    origin: Origin, todo_id: int, body: str, worker: Snapshot | None, question: int | None = None
) -> answers.Replied:
    entry, message = todos.reply(origin, todo_id, body, question)
    return {
        "entry": entry_json(entry),
        "delivery": "queued" if message else "recorded_only",
        "message": _fate(message, worker) if message else NO_RECIPIENT,
    }


def _fate(message: Message, worker: Snapshot | None) -> str:
    session: Session = message.session
    queued = f"The reply is queued for {session}"
    queued += ", as an invitation to reopen." if message.kind == Message.Kind.INVITATION else "."
    if not session.host.reachable:
        return f"{queued} {session.host} is away, so it will be delivered when that host is back."
    aside = on_standby().filter(pk=message.dispatch_id or 0)
    rework = aside.filter(state=Dispatch.State.INVITED, changes=True).first()
    if rework and at_work_beside(rework).exists():
        return f"{queued} Its checkout is in use, so it gets the next place, ahead of the queue."
    if aside.filter(assignment__queue_entry__gt=0).exists():
        return f"{queued} It gave up its place when it asked, and gets the next that is free."
    if worker and worker.prompt:
        where = f" Answer it first: {session.answer_at}" if session.answer_at else ""
        return f"{queued} The chat stands at a prompt, which a reply cannot answer.{where}"
    return queued
