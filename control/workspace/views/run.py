"""The dialog that runs todos, or hands one over."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from control.workspace.run_choices import choices_for, wanted_for
from control.workspace.views.pages import as_they_stand, chosen_todos, workspace
from ledger.queries.order import blockers
from ledger.queries.queue import waiting_among
from ledger.wire import terms
from ledger.wire.run_options import ANY
from ledger.wire.terms import Mode

# A chat or a brief is chosen for one todo at a time.
MODES_FOR_MANY = ("remote",)


@workspace
def dialog(request: HttpRequest, command: str) -> HttpResponse:
    """It asks for itself again whenever a choice changes, with the choices in the query."""
    todos = chosen_todos(request)
    wanted = wanted_for(todos[0], {name: request.GET[name] for name in request.GET})
    choices = choices_for(wanted, terms.MODES if len(todos) == 1 else MODES_FOR_MANY)
    context = {**as_they_stand(todos, command), **choices, "command": command}
    context["fresh"] = "key" not in request.GET
    context["seen"] = request.GET.get("seen", context["seen"])  # as when it was first drawn
    if command == "run" and choices["mode"] == Mode.REMOTE:
        ids = [todo.pk for todo in todos]
        blocked = bool(blockers(ids))
        queues = blocked or len(ids) > 1 or ANY in (choices["host"]["name"], choices["vendor"])
        by_default = "true" if queues and not waiting_among(ids) else "false"
        when_ready = wanted.get("when_ready", by_default) == "true"
        context |= {"can_queue": True, "blocked": blocked, "when_ready": when_ready}
    return render(request, "workspace/dialogs/run.html", context)
