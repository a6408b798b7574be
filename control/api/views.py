from typing import Any

from django.conf import settings
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from control.api.access import refuse_launched_chat, require_role, token_of
from control.api.errors import json_body
from control.api.schema import openapi
from control.models import Token
from control.operations import look_up, perform
from fleet.worker import verbs as worker
from ledger.commands.core import Origin
from ledger.wire.fields import Json, line
from ledger.wire.operations import command_named
from ledger.wire.operations.declaration import Operation
from ledger.wire.refusals import NotFound, Refused

HEADER = line("", 200)
SPELLED_FLAGS = {"true": True, "1": True, "false": False, "0": False}


def _header(request: Request, name: str) -> str:
    return str(HEADER.parse(name, request.headers.get(name, "")) or "")


class CommandView(APIView):
    roles = ("operator", "chief", "worker")

    def post(self, request: Request, name: str) -> Response:
        if name.startswith(worker.PREFIX):
            require_role(request, ["worker"])
            verb = name.removeprefix(worker.PREFIX)
            return Response(worker.answer_request(verb, json_body(request)))
        origin = self._origin(request)
        require_role(request, command_named(name, origin.door).roles)
        refuse_launched_chat(_header(request, "Coop-Chat"))
        if not (key := _header(request, "Idempotency-Key")):
            raise Refused("Send an Idempotency-Key header: any text that is new for this request.")
        return Response(perform(name, json_body(request), origin, key))

    def _origin(self, request: Request) -> Origin:
        token = token_of(request)
        door = "cli" if request.headers.get("User-Agent") == "coop" else "api"
        actor = settings.COOP.owner_name if token.role == Token.Role.OPERATOR else token.name
        return Origin(actor, door, {} if token.name == token.role else {"token": token.name})


class ReadView(APIView):
    read: Any = None

    @property
    def roles(self) -> tuple[str, ...]:
        return tuple(self.read.roles)

    def get(self, request: Request, **in_path: str) -> Response:
        given = {**_query(self.read, request), **in_path}
        return Response(look_up(self.read.name, given))


def _query(read: Operation, request: Request) -> Json:
    flags = [name for name, field in read.fields.items() if field.type == "boolean"]
    return {
        name: SPELLED_FLAGS.get(value.lower(), value) if name in flags else value
        for name, value in request.query_params.dict().items()
    }


class SchemaView(APIView):
    roles = Token.Role.values

    def get(self, request: Request) -> Response:
        return Response(openapi())


class NowhereView(APIView):
    roles = Token.Role.values

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        raise NotFound("The API has no such address. /api/schema lists them.")
