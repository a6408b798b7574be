"""A worker's conversation: a page for each stretch of it, and its end for the todo's page."""

from itertools import groupby

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from activity.conversation import ConversationPart, conversation_of
from control.workspace.views.pages import query_of, workspace
from ledger.queries.lookups import todo_numbered
from ledger.queries.standing import standing_of
from ledger.wire import terms
from ledger.wire.fields import Json
from ledger.wire.operations import READS
from ledger.wire.refusals import Busy

NEWEST = 6
BEFORE = {"before": READS["todos/{id}/conversation"].fields["before"]}


@workspace
def conversation(request: HttpRequest, todo_id: int) -> HttpResponse:
    todo = todo_numbered(terms.TODO.parse("id", todo_id))
    before = query_of(request, BEFORE).get("before", "")
    shown = conversation_of(todo, before, files=not before)
    context = {"todo": todo, "standing": standing_of(todo), "before": before, "shown": shown}
    return render(request, "workspace/conversation.html", context | _folded(shown["parts"]))


@workspace
def newest(request: HttpRequest, todo_id: int) -> HttpResponse:
    """With its host away, the todo's page keeps the steps that the last reading stored."""
    todo = todo_numbered(terms.TODO.parse("id", todo_id))
    try:
        shown = conversation_of(todo)
    except Busy:
        return HttpResponse(status=204)
    parts = [part for part in shown["parts"] if part["kind"] != "coop"][-NEWEST:]
    return render(request, "workspace/todo/newest.html", {"shown": shown} | _folded(parts))


def _folded(parts: list[ConversationPart]) -> Json:
    runs = groupby(parts, lambda part: part["kind"] == "coop")
    return {"runs": [(is_coops, list(run)) for is_coops, run in runs]}
