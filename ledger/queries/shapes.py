"""Rows as every door shows them. Text from a chat or a host has its secrets masked."""

from datetime import datetime

from ledger.models import (
    Assignment,
    Entry,
    Event,
    Host,
    Obligation,
    Project,
    QueueEntry,
    Session,
    Todo,
)
from ledger.queries import answers
from ledger.wire.fields import Json
from ledger.wire.masking import excerpt, mask
from ledger.wire.run_options import ANY
from ledger.wire.terms import Mode

WORKER_DOOR = "worker"


def moment(at: datetime | None) -> str | None:
    return at.isoformat() if at else None


def as_shown(todo: Todo, text: str) -> str:
    """A todo that a worker filed is text from a chat, so its secrets are masked."""
    return mask(text) if todo.source.get("surface") == WORKER_DOOR else text


def title_of(todo: Todo) -> str:
    return as_shown(todo, todo.title)


def mention_json(todo: Todo) -> answers.Mention:
    outcome = todo.outcome or None
    return {"id": todo.pk, "title": title_of(todo), "status": todo.status, "outcome": outcome}


def brief_todo_json(todo: Todo) -> answers.BriefTodo:
    return {
        "kind": "todo",
        **mention_json(todo),
        "scope": todo.scope.name,
        "priority": todo.priority_name,
        "revision": todo.revision,
        "project": todo.project.name if todo.project else None,
        "created_at": todo.created_at.isoformat(),
        "closed_at": moment(todo.closed_at),
        "source": todo.source,
    }


def todo_json(todo: Todo) -> answers.Todo:
    return {**brief_todo_json(todo), "body": as_shown(todo, todo.body)}


def assignment_json(assignment: Assignment) -> answers.Assignment:
    shown: answers.Assignment = {
        "id": assignment.pk,
        "todo_id": assignment.todo_id,
        "state": assignment.state,
        "mode": assignment.mode,
        "vendor": assignment.vendor,
        "project": assignment.project.name,
        "host": assignment.host.name,
        "folder": assignment.folder,
        "chosen_because": assignment.chosen_because or None,
        "branch": assignment.branch or None,
        "model": assignment.answering_model or None,
        "effort": assignment.applied_effort or None,
        "changes": assignment.changes,
        "sandboxed": assignment.sandboxed,
        "created_at": assignment.created_at.isoformat(),
        "accepted_at": moment(assignment.accepted_at),
        "reason": excerpt(assignment.reason, 2500) or None,
        "link": (assignment.session.link if assignment.session else "") or None,
        "source": assignment.source,
    }
    if assignment.mode == Mode.MANUAL:
        shown["brief"] = assignment.prompt
    return shown


def queue_entry_json(entry: QueueEntry) -> Json:
    placed, is_open = entry.placed, not entry.assignment
    return {
        "id": entry.pk,
        "todo_id": entry.todo_id,
        "title": title_of(entry.todo),
        "priority": entry.todo.priority_name,
        "state": entry.state,
        "paused": entry.paused,
        "vendor": ANY if is_open and entry.any_vendor else placed.vendor,
        "project": entry.project.name,
        "host": ANY if is_open and entry.any_host else placed.host.name,
        "model": placed.model or None,
        "effort": entry.effort,
        "changes": entry.changes,
        "not_before": moment(entry.not_before),
        "assignment_id": entry.assignment_id,
        "created_at": entry.created_at.isoformat(),
        "reason": excerpt(entry.reason, 2500) or None,
        "source": entry.source,
    }


def runtime_json(session: Session) -> answers.Runtime:
    return {
        "activity": session.activity,
        "since": session.activity_since.isoformat(),
        "waiting_on": excerpt(session.activity_waiting, 2500) or None,
        "answer_at": session.answer_at or None,
    }


def session_json(session: Session) -> answers.Session:
    return {
        "id": session.pk,
        "vendor": session.vendor,
        "host": session.host.name,
        "native_id": session.native_id,
        "folder": session.folder,
        "link": session.link or None,
        "runtime": runtime_json(session),
    }


def obligation_json(obligation: Obligation) -> answers.Obligation:
    return {
        "id": obligation.pk,
        "due_at": obligation.due_at.isoformat(),
        "parked": obligation.parked or None,
    }


def entry_json(entry: Entry) -> answers.Entry:
    shown: answers.Entry = {
        "id": entry.pk,
        "type": entry.type,
        "author": entry.author,
        "body": mask(entry.body) if entry.dispatch_id else entry.body,
        "created_at": entry.created_at.isoformat(),
        "source": entry.source,
    }
    if entry.type == Entry.Type.REPLY:
        shown["delivered_at"] = moment(entry.delivered_at)
    if entry.options:
        shown["options"] = list(map(mask, entry.options))
    return shown


def event_json(event: Event) -> answers.Event:
    return {
        "id": event.pk,
        "at": event.at.isoformat(),
        "kind": event.kind,
        "row": event.row,
        "todo_id": event.todo_id,
        "source": {"surface": event.door, "actor": event.actor, **event.message},
        "data": event.data,
    }


def host_json(host: Host) -> Json:
    programs = {
        vendor: {**program, "problem": excerpt(program["problem"]) or None}
        for vendor, program in host.vendors.items()
    }
    return {
        "name": host.name,
        "reachable": host.reachable,
        "problem": excerpt(host.problem) or None,
        "vendors": [vendor for vendor, program in programs.items() if program["version"]],
        "programs": programs,
        "ssh_target": host.ssh_target or None,
        "archived": host.archived,
    }


def project_json(project: Project) -> Json:
    check = {"command": project.check_command, "seconds": project.check_seconds}
    checkouts = [checkout for checkout in project.checkouts.all() if not checkout.host.archived]
    paths: dict[str, str] = {}
    for checkout in checkouts:
        paths.setdefault(checkout.host.name, checkout.path)
    return {
        "name": project.name,
        "hosts": list(paths),
        "checkouts": paths,
        "all_checkouts": [{"host": each.host.name, "path": each.path} for each in checkouts],
        "defaults": project.run_defaults,
        "permissions": project.permissions,
        "unattended": project.unattended,
        "allowed_domains": project.allowed_domains,
        "writable_folders": project.writable_folders,
        "instructions": project.instructions or None,
        "deliver": "pr" if project.delivers_by_pull_request else "branch",
        "syncs_on_office": project.syncs_on_office,
        "check": check if project.check_command else None,
        "archived": project.archived,
    }
