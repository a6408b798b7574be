"""One todo's page, its editor, and the dialogs that ask before a todo is taken back or closed."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from activity.notify.inbox import NEWS
from control.workspace.cards import card_of
from control.workspace.needs import items_for, newest_of
from control.workspace.steps import steps_of
from control.workspace.thread import END, thread_of
from control.workspace.views.pages import as_they_stand, chosen_todos, query_of, workspace
from fleet.queue import holdups
from ledger.models import Project, Session, Todo
from ledger.queries.lookups import assignments, todo_numbered
from ledger.queries.questions import open_questions
from ledger.queries.shapes import as_shown
from ledger.queries.standing import facts_of, former_chats
from ledger.wire import terms
from ledger.wire.fields import number
from ledger.wire.refusals import Conflict

BEFORE = {"before": number("The entry before which the thread ends.", 1, END)}
FORMER = {"session_id": number("A chat that no longer has the todo.")}


@workspace
def todo(request: HttpRequest, todo_id: int) -> HttpResponse:
    todo = todo_numbered(terms.TODO.parse("id", todo_id))
    assignment = assignments().select_related("dispatch").filter(todo=todo).order_by("id").last()
    facts = facts_of([todo])[todo.pk]
    card, dispatch, former = card_of(facts), facts.dispatch, former_chats(todo.pk)
    can_answer = dispatch and dispatch.question_id and "reply" in card.standing.actions
    questions = list(open_questions(dispatch)) if dispatch and can_answer else []
    thread, earlier = thread_of(todo.pk, before := query_of(request, BEFORE).get("before"))
    news = [item for item in items_for(request) if item.todo == todo and item.type in NEWS]
    context = {
        "todo": todo,
        "card": card,
        "standing": card.standing,
        "is_routine": card.standing.is_routine and not questions,
        "body": as_shown(todo, todo.body),
        "assignment": assignment,
        "starting": facts.starting,
        "steps": steps_of(assignment) if assignment else [],
        "dispatch": dispatch,
        "session": facts.session,
        "questions": questions,
        "holdup": holdups.of_todos([todo]).get(todo.pk) if dispatch else None,
        "strays": [chat for chat in former if chat.note],
        "last_chat": former[0] if former and not (dispatch or facts.starting) else None,
        "newest_news": newest_of(news),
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
    if action == "stop" and (session_id := query_of(request, FORMER).get("session_id")):
        context = {"todos": todos, "session": _former_chat(todos[0], session_id)}
    elif action == "make_way":
        if not (holdup := holdups.of_todos(todos).get(todos[0].pk)):
            raise Conflict(f"#{todos[0].pk} no longer holds anything up.")
        context = {**as_they_stand(todos[:1], "steal"), "holdup": holdup}
    else:
        context = as_they_stand(todos, action)
    return render(request, f"workspace/dialogs/{action}.html", context)


def _former_chat(todo: Todo, session_id: int) -> Session:
    for chat in former_chats(todo.pk):
        if chat.session.pk == session_id and chat.can_be_stopped:
            return chat.session
    raise Conflict(f"That chat of #{todo.pk} can no longer be stopped. Look again.")
