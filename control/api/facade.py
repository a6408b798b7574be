"""The narrow door for an assistant: operations cut to the size of a chat message."""

from django.conf import settings
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from control.api.access import refuse_launched_chat
from control.api.errors import json_body
from control.operations import HANDLERS, look_up
from ledger.commands.core import Origin
from ledger.queries.lookups import assignment_numbered
from ledger.queries.shapes import assignment_json
from ledger.queries.todos import detail
from ledger.wire import facade
from ledger.wire.fields import Json, normalise
from ledger.wire.operations import OPERATIONS
from ledger.wire.terms import ACTIVE_STATES


class ControlView(APIView):
    roles = ("control",)

    def post(self, request: Request) -> Response:
        return Response(answer(facade.parse_request(json_body(request))))


def answer(request: facade.Request) -> Json:
    refuse_launched_chat(request.source["conversation_id"])
    operation = OPERATIONS[request.operation.name]
    params = {name: value for name, value in request.params.items() if name != "kind"}
    if request.action == "show":  # a chat is not shown the queue's entry
        return dict(detail(params["id"]))
    if not operation.writes:
        return look_up(operation.name, params)
    values, key = normalise(operation.fields, params, request.action), request.key
    first, replayed = HANDLERS[operation.name].run(origin_of(request.source), values, key)
    since = _since_then(first) if replayed and request.action == "run" else {}
    return {**first, **since, "key": key, "replayed": replayed}


def origin_of(source: Json) -> Origin:
    message = {name: value for name, value in source.items() if name not in ("surface", "actor")}
    actor = source["actor"] if source["surface"] == "pippa" else settings.COOP.owner_name
    return Origin(actor, source["surface"], message)


def _since_then(first: Json) -> Json:
    if "entry" in first:
        present = look_up("queue/{id}", {"id": first["entry"]["id"]})["entry"]
        state = f"Its entry in the queue is now {present['state']}"
    else:
        present = dict(assignment_json(assignment_numbered(first["assignment"]["id"])))
        is_held = present["state"] in ACTIVE_STATES and present["accepted_at"]
        state = f"Assignment {present['id']} is now {present['state']}"
        state += ", and accepted" if is_held else ""
    return {
        "present": present,
        "message": (
            f"This message has already asked for that, and nothing new was started. {state}. "
            f"Starting again takes a new message from {settings.COOP.owner_name}."
        ),
    }
