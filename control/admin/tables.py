"""The tables that have columns or corrections of their own. The rest are plain `Table`s."""

from typing import Any

from django import forms
from django.db.models import Q, QuerySet, Value
from django.http import HttpRequest

from control.admin.corrections import Correction
from control.admin.listing import RecentValues, in_any
from control.admin.table import Table
from control.models import Device, Token
from ledger import models
from ledger.queries.lookups import live_dispatch
from ledger.queries.standing import standing_of
from ledger.search import words as search
from ledger.wire.fields import Json, fold
from ledger.wire.terms import NO_PROJECT, OFFICE

CHATS_OFFERED = 40


def _this_todo(todo: models.Todo) -> Json:
    return {"id": todo.pk, "seen": standing_of(todo).mark}


def _its_todo(row: Any) -> Json:
    return _this_todo(row.todo)


def _text_of(todo: models.Todo) -> Json:
    return {
        "title": todo.title,
        "body": todo.body,
        "scope": todo.scope.name,
        "priority": todo.priority_name,
    }


def _choice_of_chats(todo: models.Todo) -> Json:
    newest = models.Session.objects.filter(gone=False).select_related("host").order_by("-pk")
    chats = [(chat.pk, f"{chat.pk}: {chat}, in {chat.folder}") for chat in newest[:CHATS_OFFERED]]
    help_text = "The newest chats. Bind an older one from its own page, under Sessions."
    choices = [("", "Choose a chat"), *chats]
    return {"session_id": forms.ChoiceField(label="Chat", choices=choices, help_text=help_text)}


def _indexed(words: list[str], status: str) -> Q:
    reach, values = search.look_up(" ".join(words), status, 0)
    return search.holding(reach, *map(Value, values))


class Todos(Table):
    about = "What is to be done."
    list_display = ("title", "status", "priority", "scope", "project", "created_at")
    corrections = (
        Correction("edit", "Edit", lambda t: {"id": t.pk, "revision": t.revision}, asks=_text_of),
        Correction(
            "close", "Close", _this_todo, lambda t: not t.closed_at, lambda t: {"dropped": None}
        ),
        Correction("reopen", "Reopen", _this_todo, lambda todo: todo.closed_at),
        Correction("steal", "Steal", _this_todo, lambda todo: live_dispatch(todo.pk)),
        Correction(
            "bind", "Bind to a chat", _this_todo, lambda t: not t.closed_at, _choice_of_chats
        ),
    )

    def holding(self, words: list[str]) -> Q:
        """A word may be in the text or in the scope's name. The index knows only the first."""
        scopes = models.Scope.objects.values_list("folded_name", flat=True)
        in_text = [word for word in words if not any(fold(word) in name for name in scopes)]
        unfinished, done = (_indexed(in_text, status) for status in ("active", "done"))
        columns = [field for field in self.opts.fields if field.name in ("search_text", "scope")]
        return (unfinished | done) & in_any(columns, [w for w in words if w not in in_text])

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        todos = super().get_queryset(request)
        # They are few, and only an index of the unfinished finds them without a scan.
        wants_taken = request.GET.get("status__exact") == models.Todo.Status.TAKEN
        return todos.filter(closed_at=None) if wants_taken else todos

    def history(self, row: Any) -> Json:
        return {"todo": row.pk}

    def todo_of(self, row: models.Todo) -> models.Todo:
        return row


class Entries(Table):
    about = "Replies, notes, questions and reports."
    list_display = ("body", "type", "todo", "author", "created_at")


class Dependencies(Table):
    about = "Which todo comes after which."


class Assignments(Table):
    about = "Requests to get a todo to a chat."
    list_display = ("todo", "state", "mode", "vendor", "project", "host", "created_at")
    corrections = (
        Correction(
            "cancel",
            "Cancel the assignment",
            lambda assignment: {"assignment_id": assignment.pk},
            lambda assignment: assignment.is_active and not assignment.accepted_at,
        ),
        Correction("steal", "Steal", _its_todo, lambda a: a.is_active and a.accepted_at),
    )


class Sessions(Table):
    about = "The chats that Coop knows."
    list_display = ("native_id", "activity", "vendor", "host", "folder", "created_at")
    list_filter = ("launched", "gone")
    corrections = (
        Correction(
            "bind",
            "Bind a todo to this chat",
            lambda session: {"session_id": session.pk},
            lambda session: not session.gone,
            lambda session: {"id": forms.CharField(label="Todo", help_text="Its number.")},
        ),
    )


class Dispatches(Table):
    about = "Invitations and, once accepted, bindings."
    list_display = ("todo", "state", "session", "assignment", "accepted_at", "ended_at")
    corrections = (Correction("steal", "Steal", _its_todo, lambda dispatch: dispatch.is_live),)


class Obligations(Table):
    about = "The results that bindings owe."
    list_display = ("dispatch", "due_at", "parked", "discharged_at")
    list_filter = ("due_at", "discharged_at")
    corrections = (
        Correction(
            "discharge",
            "Discharge",
            lambda obligation: {"obligation_id": obligation.pk},
            lambda obligation: not obligation.discharged_at,
            lambda obligation: {"todo": None},
        ),
    )

    def history(self, row: Any) -> Json:
        return {"todo": row.dispatch.todo_id}


class Messages(Table):
    about = "What chats have to be told."
    list_display = ("kind", "state", "todo", "session", "attempts", "problem", "created_at")


class Checks(Table):
    about = "Runs of a project's check command."
    list_display = ("command", "state", "dispatch", "ending", "created_at")


class Landings(Table):
    about = "Each time that Coop set out to publish a worker's commits."
    list_display = ("dispatch", "state", "remote", "branch", "ending", "created_at")


class Shelves(Table):
    about = "Unfinished work that Coop sets aside on a branch."
    list_display = ("dispatch", "state", "branch", "problem", "created_at")


class Evidence(Table):
    about = "What Coop itself saw of each binding's work."
    list_display = ("dispatch", "state", "verdict", "problem", "result_at")


class Places(Table):
    """Scopes, projects and hosts."""

    def __init__(self, model: type[models.Named], site: Any) -> None:
        super().__init__(model, site)
        what = self.opts.model_name
        self.corrections = (
            Correction(
                f"{what}.rename", "Rename", _by_name, _is_own, lambda r: {"new_name": r.name}
            ),
            Correction(
                f"{what}.archive", "Archive", _by_name, lambda r: _is_own(r) and not r.archived
            ),
            Correction(f"{what}.restore", "Restore", _by_name, lambda row: row.archived),
        )


def _by_name(row: models.Named) -> Json:
    return {"name": row.name}


def _is_own(row: models.Named) -> bool:
    return isinstance(row, models.Scope) or row.name not in (OFFICE, NO_PROJECT)


class Scopes(Places):
    about = "Labels that group todos."


class Projects(Places):
    about = "Repositories, and what workers may do in them."


class Hosts(Places):
    about = "Office and the machines of the fleet."
    list_display = ("name", "ssh_target", "reachable", "problem", "archived")


class PullRequests(Table):
    about = "Each todo's own branch, and what became of its pull request."
    list_display = ("todo", "state", "branch", "base", "url", "problem", "changed_at")


class Checkouts(Table):
    about = "Where each project lies on each host."


class Events(Table):
    about = "Who changed what, when, and through which door."
    list_display = ("kind", "todo", "actor", "door", "data", "at")
    list_filter = (("table", RecentValues),)


class Answers(Table):
    about = "What each command answered, kept for a retry."
    list_display = ("key", "body", "created_at")


class Notifications(Table):
    about = "What you were told."
    list_display = ("heading", "type", "text", "created_at")


class Outboxes(Table):
    about = "How far each service has got through the notifications."


class Tokens(Table):
    about = "Credentials for the API, which you manage under Access."


class Devices(Table):
    about = "Browsers that are signed in."


GROUPS: dict[str, dict[Any, type[Table]]] = {
    "Work": {
        models.Todo: Todos,
        models.Entry: Entries,
        models.Dependency: Dependencies,
        models.Scope: Scopes,
    },
    "Hand-off": {
        models.Assignment: Assignments,
        models.Session: Sessions,
        models.Dispatch: Dispatches,
        models.Obligation: Obligations,
        models.Message: Messages,
        models.Check: Checks,
        models.Landing: Landings,
        models.Shelf: Shelves,
        models.PullRequest: PullRequests,
        models.Evidence: Evidence,
    },
    "Places": {models.Project: Projects, models.Host: Hosts, models.Checkout: Checkouts},
    "Records": {
        models.Event: Events,
        models.Notification: Notifications,
        models.Outbox: Outboxes,
        models.Answer: Answers,
    },
    "Access": {Token: Tokens, Device: Devices},
}
