"""The OpenAPI schema, made from the same field tables that check requests."""

from collections.abc import Collection
from functools import cache

from control.api import answers, export
from fleet.worker import verbs as worker
from ledger.wire import facade
from ledger.wire.fields import Json, json_schema
from ledger.wire.operations import COMMANDS, READS
from ledger.wire.operations.declaration import Operation, read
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


def _content(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}


def _operation(summary: str, roles: Collection[str], answer: Json, **parts: object) -> Json:
    error = _content(answers.named("Error"))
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


def _get(path: str, read: Operation) -> Json:
    parameters = [
        {
            "name": name,
            "in": "path" if f"{{{name}}}" in path else "query",
            "required": read.fields[name].required,
            "schema": schema,
        }
        for name, schema in json_schema(read.fields)["properties"].items()
    ]
    answer = answers.READS.get(path, answers.ANY_OBJECT)
    return {"get": _operation(read.help, read.roles, answer, parameters=parameters)}


def _export() -> Json:
    about = "Everything as JSON Lines, or the todos as CSV."
    path = _get("export", read("export", about, export.FIELDS, export.ExportView.roles))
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
    actions = {"oneOf": [_control_request(name, a) for name, a in facade.ACTIONS.items()]}
    by_action = {"anyOf": [{"title": name, **answers.FACADE[name]} for name in facade.ACTIONS]}
    paths = {"/api/control": _post("The control facade.", ["control"], actions, by_action)}
    for name, command in COMMANDS.items():
        body = json_schema(command.fields)
        answer = answers.fields(**answers.COMMANDS.get(name, {}), replayed=answers.FLAG)
        paths[f"/api/commands/{name}"] = _post(command.help, command.roles, body, answer, _KEY)
    for name, verb in VERBS.items():
        body = json_schema(worker.http_fields(verb))
        paths[f"/api/commands/{worker.PREFIX}{name}"] = _post(
            verb.help, ["worker"], body, answers.WORKER
        )
    for path, each in READS.items():
        paths[f"/api/{path}"] = _get(path, each)
    paths["/api/export"] = _export()
    return {
        "openapi": "3.1.0",
        "info": {"title": "Coop", "version": "1"},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": answers.OBJECTS,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
