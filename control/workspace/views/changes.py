"""The one way in which the workspace writes: a form's fields become a command of the catalogue."""

from collections.abc import Callable

from django.http import HttpRequest, JsonResponse, QueryDict
from django.urls import reverse
from django.views.decorators.http import require_POST

from control.client.quick_add import parse_line
from control.operations import perform
from control.signin.guard import origin_of
from control.workspace.views.pages import TODOS, workspace
from ledger.models import Project
from ledger.queries.standing import todo_of_mark
from ledger.wire.facade import digest
from ledger.wire.fields import Json, line
from ledger.wire.operations import command_named
from ledger.wire.operations.declaration import WORKSPACE
from ledger.wire.refusals import Refused

KEY = line("The form's own key.", 64)
PROBLEMS_SHOWN = 5


@workspace
@require_POST
def change(request: HttpRequest, name: str) -> JsonResponse:
    """With several ids, the command runs for each, and one refusal does not stop the rest."""
    if not (key := KEY.parse("key", request.POST.get("key", ""))):
        raise Refused("This form has no key. Reload the page and try again.")
    # The box decides, so that a quick click cannot outrun the dialog's redrawing and start work.
    queues = name == "run" and request.POST.get("when_ready") == "true"
    name = "queue.add" if queues else name
    params = _params(name, request.POST)

    def run(params: Json) -> Json:
        # A form that is changed and sent again after a lost answer is a new request.
        return perform(
            name, params, origin_of(request), f"workspace:{key}:{digest([name, params])}"
        )

    ids = TODOS.parse("id", request.POST.getlist("id"))
    if queues:  # a selection is queued whole, oldest first, though a list shows it newest first
        return JsonResponse(_receipt(name, run({**params, "ids": sorted(ids)})))
    if len(ids) < 2:
        return JsonResponse(_receipt(name, run(params)))
    return JsonResponse(_for_each(ids, lambda todo_id: run(_only_for(todo_id, params))))


def _only_for(todo_id: int, params: Json) -> Json:
    if "seen" not in params:
        return {**params, "id": todo_id}
    own = [mark for mark in params["seen"].split() if todo_of_mark(mark) == todo_id]
    return {**params, "id": todo_id, "seen": " ".join(own)}


def _for_each(ids: list[int], run: Callable[[int], Json]) -> Json:
    refusals = []
    for todo_id in ids:
        try:
            run(todo_id)
        except Refused as refusal:
            refusals.append(refusal.message)
    problems = list(dict.fromkeys(refusals))[:PROBLEMS_SHOWN]
    if len(refusals) == len(ids):
        raise Refused("\n".join(problems))
    return {
        "message": f"Changed {len(ids) - len(refusals)} of {len(ids)} todos.",
        "problems": problems,
    }


def _params(name: str, form: QueryDict) -> Json:
    """Of two fields with one name the last counts, so a hidden "false" can precede a checkbox."""
    params: Json = {}
    for field_name, field in command_named(name, WORKSPACE).fields.items():
        if field_name not in form:
            continue
        kind, value = field.schema["type"], form[field_name]
        if kind == "array":
            params[field_name] = [each for each in form.getlist(field_name) if each]
        elif kind == "boolean":
            params[field_name] = value == "true"
        elif value or "maxLength" in field.schema:
            params[field_name] = value
    if name == "add":
        params |= parse_line(params.get("title", ""), is_project)
    if name == "edit" and params.get("project") == "":
        params["clear_project"] = True
    return params


def is_project(folded_name: str) -> bool:
    return Project.objects.filter(folded_name=folded_name, archived=False).exists()


def _receipt(name: str, answer: Json) -> Json:
    todo_id = answer.get("todo", {}).get("id") or answer.get("assignment", {}).get("todo_id")
    checked = answer.get("hosts", [answer])
    return {
        "message": f"Added #{todo_id}." if name == "add" else answer.get("message", ""),
        "problems": [problem for each in checked for problem in each.get("problems", [])],
        "id": todo_id,
        "url": reverse("workspace:todo", args=[todo_id]) if todo_id else None,
    }
