"""The shapes of the main answers, as JSON Schema. The tests hold real answers to them, both ways.

An answer may gain fields, so no shape forbids others.
"""

from collections.abc import Iterable

from ledger.models import Entry, Session, Todo
from ledger.models.assignments import State
from ledger.wire import terms
from ledger.wire.fields import Json
from ledger.wire.run_options import EFFORTS

TEXT = {"type": "string"}
NUMBER = {"type": "integer"}
FLAG = {"type": "boolean"}
TIME = {"type": "string", "format": "date-time"}
ANY_OBJECT = {"type": "object"}


def fields(*, sometimes: Json | None = None, **always: Json) -> Json:
    return {"type": "object", "required": list(always), "properties": always | (sometimes or {})}


def one_of(choices: Iterable[str]) -> Json:
    return {"type": "string", "enum": list(choices)}


def maybe(schema: Json) -> Json:
    return {"anyOf": [schema, {"type": "null"}]}


def each(schema: Json) -> Json:
    return {"type": "array", "items": schema}


def named(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


_MENTION = {
    "id": NUMBER,
    "title": TEXT,
    "status": one_of(Todo.Status.values),
    "outcome": maybe(one_of(Todo.Outcome.values)),
}
_TODO = {
    **_MENTION,
    "kind": one_of(["todo"]),
    "scope": TEXT,
    "priority": one_of(terms.PRIORITIES),
    "revision": NUMBER,
    "project": maybe(TEXT),
    "created_at": TIME,
    "closed_at": maybe(TIME),
    "source": named("Source"),
}
OBJECTS = {
    "Error": fields(error=fields(code=TEXT, message=TEXT)),
    "Source": {**fields(surface=TEXT, actor=TEXT), "additionalProperties": True},
    "Mention": fields(**_MENTION),
    "Todo": fields(**_TODO, body=TEXT),
    "ListedTodo": fields(
        **_TODO,
        runtime=maybe(named("Runtime")),
        starting=FLAG,
        queued=FLAG,
        blocked_by=each(NUMBER),
    ),
    "Assignment": fields(
        id=NUMBER,
        todo_id=NUMBER,
        state=one_of(State.values),
        mode=one_of(terms.MODES),
        vendor=one_of(terms.VENDORS),
        project=TEXT,
        host=TEXT,
        folder=TEXT,
        model=maybe(TEXT),
        effort=maybe(one_of(EFFORTS)),
        changes=FLAG,
        sandboxed=FLAG,
        created_at=TIME,
        accepted_at=maybe(TIME),
        reason=maybe(TEXT),
        link=maybe(TEXT),
        source=named("Source"),
        sometimes={"brief": TEXT},
    ),
    "Runtime": fields(
        activity=one_of(Session.Activity.values),
        since=TIME,
        waiting_on=maybe(TEXT),
        answer_at=maybe(TEXT),
    ),
    "Session": fields(
        id=NUMBER,
        vendor=one_of(terms.VENDORS),
        host=TEXT,
        native_id=TEXT,
        folder=TEXT,
        link=maybe(TEXT),
        runtime=named("Runtime"),
    ),
    "Obligation": fields(id=NUMBER, due_at=TIME, parked=maybe(TEXT)),
    "Entry": fields(
        id=NUMBER,
        type=one_of(Entry.Type.values),
        author=TEXT,
        body=TEXT,
        created_at=TIME,
        source=named("Source"),
        sometimes={"delivered_at": maybe(TIME)},
    ),
    "Event": fields(
        id=NUMBER,
        at=TIME,
        kind=TEXT,
        row=NUMBER,
        todo_id=maybe(NUMBER),
        source=named("Source"),
        data=ANY_OBJECT,
    ),
}

_A_TODO = {"todo": named("Todo")}
_AN_ASSIGNMENT = {"assignment": named("Assignment")}
_STARTED = {**_AN_ASSIGNMENT, "message": TEXT}
_REPLIED = {
    "entry": named("Entry"),
    "delivery": one_of(["queued", "recorded_only"]),
    "message": TEXT,
}
_DETAIL = {
    **_A_TODO,
    "assignment": maybe(named("Assignment")),
    "session": maybe(named("Session")),
    "obligation": maybe(named("Obligation")),
    "invited_back": FLAG,
    "thread": each(named("Entry")),
    "after": each(named("Mention")),
    "before": each(named("Mention")),
}
_LISTING = fields(items=each(named("ListedTodo")), more=FLAG, next=maybe(TEXT))
_OPTIONS = fields(
    projects=each(fields(name=TEXT, hosts=each(TEXT))),
    hosts=each(fields(name=TEXT, reachable=FLAG, vendors=each(TEXT), problem=maybe(TEXT))),
    candidates=each(
        fields(key=TEXT, vendor=TEXT, host=TEXT, folder=TEXT, title=TEXT, activity=TEXT)
    ),
)
_KEYED = {"key": TEXT, "replayed": FLAG}

FACADE = {
    "list": _LISTING,
    "show": fields(**_DETAIL),
    "options": _OPTIONS,
    "add": fields(**_A_TODO, **_KEYED),
    "run": fields(**_STARTED, **_KEYED, sometimes={"present": named("Assignment")}),
    "reply": fields(**_REPLIED, **_KEYED),
    "cancel": fields(**_AN_ASSIGNMENT, **_KEYED),
}
# Every command's answer also has `replayed`.
COMMANDS = {
    **dict.fromkeys(["add", "edit", "close", "reopen", "steal", "discharge"], _A_TODO),
    **dict.fromkeys(["run", "handover"], _STARTED),
    "chief.park": {"obligation": named("Obligation")},
    "reply": _REPLIED,
    "cancel": _AN_ASSIGNMENT,
    "stop": {"session": maybe(named("Session")), "message": TEXT},
    "bind": {**_A_TODO, "session": named("Session")},
}
READS = {
    "todos": _LISTING,
    "todos/{id}": fields(**_DETAIL, queue_entry=maybe(ANY_OBJECT)),
    "todos/{id}/thread": fields(items=each(named("Entry")), more=FLAG, next=NUMBER),
    "events": fields(items=each(named("Event")), more=FLAG, next=NUMBER),
    "options": _OPTIONS,
    "assignments/{id}": fields(**_AN_ASSIGNMENT),
}
WORKER = fields(ok=FLAG, text=TEXT, sometimes={"unlock": TEXT})
