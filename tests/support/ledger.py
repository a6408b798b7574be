"""Ledgers in every state, made by the real commands."""

import uuid
from datetime import UTC, datetime, timedelta

from ledger.commands import assignments, bindings, invitations, places, todos
from ledger.commands.core import Origin
from ledger.models import Host, Project
from ledger.queries.lookups import assignment_numbered
from ledger.wire.run_options import RUN_OPTIONS, RunOptions

OWNER = Origin("Dad", "cli")
WORKER = Origin("claude@office", "worker")


class StillClock:
    def __init__(self):
        self.now = datetime(2027, 1, 2, 9, tzinfo=UTC)

    def advance(self, seconds):
        self.now += timedelta(seconds=seconds)


def a_todo(title="Fix the tab strip", **fields):
    return todos.add(OWNER, title, **fields)


def a_host(name="mini"):
    host = places.add_host(OWNER, name, f"dad@{name}", {"coop_home": "/home/dad/.coop"})
    places.observe_host(host.pk, reachable=True)
    return Host.objects.get(pk=host.pk)


def a_plan(host="office", project="shop", folder="/home/dad/shop", **changes):
    if not Project.objects.filter(name=project, checkouts__host__name=host).exists():
        places.add_checkout(OWNER, project, host, folder)
    marker = assignments.new_token()
    plan = {
        "mode": "remote",
        "options": RunOptions(**{name: changes.pop(name) for name in changes.keys() & RUN_OPTIONS}),
        "project": Project.objects.get(name=project),
        "host": Host.objects.get(name=host),
        "folder": folder,
        "launches": True,
        "marker": marker,
        "prompt": f"todo enroll {marker}",
    }
    return assignments.Plan(**{**plan, **changes})


def prepared(todo=None, **plan):
    return assignments.prepare(OWNER, (todo or a_todo()).pk, a_plan(**plan))


def awaiting(todo=None, **plan):
    assignment = prepared(todo, **plan)
    assignments.begin(assignment.pk, "high")
    return assignment_numbered(assignment.pk)


def enrolling(todo=None, native_id=None, **plan):
    assignment = awaiting(todo, **plan)
    assignments.found(assignment.pk, native_id or str(uuid.uuid4()), assignment.folder)
    return assignment_numbered(assignment.pk)


def invited(todo=None, **plan):
    """Gives the dispatch, as do `accepted` and `resolved`."""
    return invitations.enroll(WORKER, enrolling(todo, **plan).pk)


def accepted(todo=None, **plan):
    dispatch = invited(todo, **plan)
    return invitations.accept(WORKER, dispatch.token, dispatch.session_id, {})


def resolved(todo=None, report="Fixed it.", **plan):
    dispatch = bindings.keep_report(WORKER, accepted(todo, **plan).pk, report)
    bindings.resolve(WORKER, dispatch, report)
    return dispatch


def fresh(row):
    return type(row).objects.get(pk=row.pk)
