"""The OpenAPI schema, made from the operations' fields and their handlers' return types."""

from collections.abc import Collection
from functools import cache
from typing import Any, NotRequired, TypedDict

import msgspec

from control.api import export, telegram
from control.operations import HANDLERS
from fleet.worker import verbs as worker
from ledger.queries import answers
from ledger.wire import facade
from ledger.wire.fields import Json, json_schema
from ledger.wire.operations import OPERATIONS
from ledger.wire.operations.declaration import API, Operation, read
from ledger.wire.worker_verbs import VERBS

_REFUSALS = {
    "400": "Bad request",
    "401": "No or wrong credential",
    "403": "Not allowed to this credential or source",
    "404": "Not found",
    "409": "Conflict",
    "413": "Too large",
    "422": "The key was used for another request",
    "503": "Busy",
}
_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "required": True,
    "schema": {"type": "string", "minLength": 1, "maxLength": 200},
}


class Cause(TypedDict):
    code: str
    message: str


class Error(TypedDict):
    error: Cause


class Replay(TypedDict):
    replayed: bool


class KeyedReplay(Replay):
    key: str
    present: NotRequired[answers.Assignment]


class WorkerAnswer(TypedDict):
    ok: bool
    text: str
    unlock: NotRequired[str]


@cache
def _described() -> tuple[dict[Any, Json], Json]:
    """Each answer type's schema, and the components that those refer to."""
    types = [Error, Replay, KeyedReplay, WorkerAnswer, *(h.answer_type for h in HANDLERS.values())]
    schemas, components = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    components["Source"]["additionalProperties"] = True  # each door adds its own
    return dict(zip(types, schemas, strict=True)), components


def _schema(answer_type: Any) -> Json:
    return _described()[0][answer_type]


def _answer(operation: Operation, replay: type) -> Json:
    """A door adds the fields of `replay` to what a command's handler gives."""
    own = HANDLERS[operation.name].answer_type
    if not operation.writes:
        return _schema(own)
    parts = [_described()[1][each.__name__] for each in (own, replay) if each != Json]
    return {
        "type": "object",
        "required": [name for part in parts for name in part["required"]],
        "properties": {name: each for part in parts for name, each in part["properties"].items()},
    }


def _content(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}


def _operation(summary: str, roles: Collection[str], answer: Json, **parts: object) -> Json:
    error = _content(_schema(Error))
    return {
        "summary": summary,
        "description": f"Roles: {', '.join(roles)}.",
        **parts,
        "responses": {
            "200": {"description": "The answer", **_content(answer)},
            **{status: {"description": words, **error} for status, words in _REFUSALS.items()},
        },
    }


def _post(
    summary: str, roles: Collection[str], body: Json, answer: Json, *parameters: Json
) -> Json:
    request = {"required": True, **_content(body)}
    return {
        "post": _operation(summary, roles, answer, requestBody=request, parameters=list(parameters))
    }


def _get(read: Operation, answer: Json) -> Json:
    parameters = [
        {
            "name": name,
            "in": "path" if f"{{{name}}}" in read.name else "query",
            "required": read.fields[name].required,
            "schema": schema,
        }
        for name, schema in json_schema(read.fields)["properties"].items()
    ]
    return {"get": _operation(read.help, read.roles, answer, parameters=parameters)}


def _export() -> Json:
    about = "Everything as JSON Lines, or the todos as CSV."
    path = _get(read("export", about, export.FIELDS, export.ExportView.roles), {})
    path["get"]["responses"]["200"]["content"] = {kind: {} for kind in export.MEDIA_TYPES.values()}
    return path


def _control_request(name: str, action: Operation) -> Json:
    source = json_schema(facade.SOURCE)
    source["properties"]["surface"]["enum"] = list(facade.SURFACES)
    params = json_schema(action.fields)
    return {
        "type": "object",
        "title": name,
        "description": action.help,
        "required": ["action", "source", *(["params"] if params["required"] else [])],
        "additionalProperties": False,
        "properties": {
            "action": {"const": name},
            "params": params,
            "source": source,
        },
    }


@cache
def openapi() -> Json:
    actions = facade.ACTIONS
    request = {"oneOf": [_control_request(name, action) for name, action in actions.items()]}
    answer = {"anyOf": [{"title": n, **_answer(a, KeyedReplay)} for n, a in actions.items()]}
    paths = {"/api/control": _post("The control facade.", ["control"], request, answer)}
    for each in (each for each in OPERATIONS.values() if API in each.doors):
        body, answer = json_schema(each.fields), _answer(each, Replay)
        if each.writes:
            paths[f"/api/commands/{each.name}"] = _post(each.help, each.roles, body, answer, _KEY)
        else:
            paths[f"/api/{each.name}"] = _get(each, answer)
    for name, verb in VERBS.items():
        body = json_schema(worker.http_fields(verb))
        paths[f"/api/commands/{worker.PREFIX}{name}"] = _post(
            verb.help, ["worker"], body, _schema(WorkerAnswer)
        )
    paths["/api/telegram"] = _post(
        "An operation of the daily work, for the Telegram bot.",
        telegram.TelegramView.roles,
        json_schema(telegram.REQUEST),
        {"type": "object"},
    )
    paths["/api/export"] = _export()
    return {
        "openapi": "3.1.0",
        "info": {"title": "Coop", "version": "1"},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": _described()[1],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
