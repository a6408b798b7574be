"""One todo's page, its editor, and the dialogs that ask before a todo is taken back or closed."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from activity.notify.inbox import NEWS
from control.workspace.cards import card_of, with_turns
from control.workspace.needs import items_for
from control.workspace.steps import steps_of
from control.workspace.thread import END, thread_of
from control.workspace.views.pages import chosen_todos, query_of, workspace
from ledger.models import LIVE_STATES, Project
from ledger.queries.lookups import assignments, todo_numbered
from ledger.queries.shapes import as_shown
from ledger.wire import terms
from ledger.wire.fields import number

BEFORE = {"before": number("The entry before which the thread ends.", 1, END)}


@workspace
def todo(request: HttpRequest, todo_id: int) -> HttpResponse:
    todo = todo_numbered(terms.TODO.parse("id", todo_id))
    assignment = assignments().select_related("dispatch").filter(todo=todo).order_by("id").last()
    starting = (
        assignment if assignment and assignment.is_active and not assignment.accepted_at else None
    )
    last = todo.dispatches.select_related("session__host", "question").order_by("id").last()
    dispatch = last if last and last.state in LIVE_STATES else None
    thread, earlier = thread_of(todo.pk, before := query_of(request, BEFORE).get("before"))
    [card] = with_turns([card_of(todo, starting, dispatch)])
    context = {
        "todo": todo,
        "card": card,
        "is_routine": card.standing.is_routine and not (dispatch and dispatch.question),
        "body": as_shown(todo, todo.body),
        "assignment": assignment,
        "starting": starting,
        "steps": steps_of(assignment) if assignment else [],
        "dispatch": dispatch,
        "session": starting.session if starting else last and last.session,
        "unseen": any(i.todo == todo and i.type in NEWS for i in items_for(request)),
        "thread": thread,
        "earlier": earlier,
        "before": before,
        "projects": Project.objects.filter(archived=False),
    }
    return render(request, "workspace/todo.html", context)


@workspace
def editor(request: HttpRequest, todo_id: int) -> HttpResponse:
    todo = todo_numbered(terms.TODO.parse("id", todo_id))
    return render(request, "workspace/todo/editor.html", {"todo": todo})


@workspace
def confirm(request: HttpRequest, action: str) -> HttpResponse:
    todos = chosen_todos(request)
    held = sum(todo.status == "taken" for todo in todos)
    return render(request, f"workspace/dialogs/{action}.html", {"todos": todos, "held": held})
