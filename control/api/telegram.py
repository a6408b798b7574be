"""Telegram's door. It has a role of its own, so that the assistant's token opens none of it."""

from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from control.api.errors import json_body
from control.api.facade import origin_of
from control.operations import look_up, perform
from ledger.wire import facade
from ledger.wire.fields import Shape, choice, normalise
from ledger.wire.operations import OPERATIONS
from ledger.wire.operations.declaration import TELEGRAM
from ledger.wire.refusals import Forbidden

OFFERED = [name for name, operation in OPERATIONS.items() if TELEGRAM in operation.doors]
REQUEST: Shape = {
    "operation": choice("A command's name, or a read's path.", OFFERED).needed(),
    "params": facade.REQUEST["params"],
    "source": facade.REQUEST["source"],
}


class TelegramView(APIView):
    roles = (TELEGRAM,)

    def post(self, request: Request) -> Response:
        given = normalise(REQUEST, json_body(request), "The request")
        name, params = given["operation"], given["params"]
        if (source := facade.parse_source(given["source"]))["surface"] != TELEGRAM:
            raise Forbidden("This door takes requests from telegram only.")
        if not OPERATIONS[name].writes:
            return Response(look_up(name, params))
        key = facade.digest([source["conversation_id"], source["message_id"], name, params])
        return Response(perform(name, params, origin_of(source), f"{TELEGRAM}:{key}"))
