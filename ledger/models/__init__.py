"""The ledger's tables. They are written only by `ledger.commands`."""

from ledger.models.assignments import Assignment
from ledger.models.budgets import Budget, Meter
from ledger.models.dispatches import LIVE_STATES, Dispatch, Obligation
from ledger.models.evidence import Check, Evidence
from ledger.models.history import Answer, Event
from ledger.models.imports import Import, Provenance
from ledger.models.landings import LANDING_STATES, UNSETTLED_STATES, Landing, Shelf
from ledger.models.messages import PENDING_STATES, Message
from ledger.models.notifications import Notification, Outbox
from ledger.models.places import Checkout, Host, Named, Project, Scope
from ledger.models.pull_requests import PullRequest
from ledger.models.queue import QUEUED_STATES, Limit, Queue, QueueEntry, RateLimit, Standby
from ledger.models.repeats import Repeat
from ledger.models.sessions import Session
from ledger.models.todos import Child, Dependency, Entry, Todo
from ledger.wire.terms import ACTIVE_STATES, TRANSITIONS

__all__ = [
    "ACTIVE_STATES",
    "LANDING_STATES",
    "LIVE_STATES",
    "PENDING_STATES",
    "QUEUED_STATES",
    "TRANSITIONS",
    "UNSETTLED_STATES",
    "Answer",
    "Assignment",
    "Budget",
    "Check",
    "Checkout",
    "Child",
    "Dependency",
    "Dispatch",
    "Entry",
    "Event",
    "Evidence",
    "Host",
    "Import",
    "Landing",
    "Limit",
    "Message",
    "Meter",
    "Named",
    "Notification",
    "Obligation",
    "Outbox",
    "Project",
    "Provenance",
    "PullRequest",
    "Queue",
    "QueueEntry",
    "RateLimit",
    "Repeat",
    "Scope",
    "Session",
    "Shelf",
    "Standby",
    "Todo",
]
