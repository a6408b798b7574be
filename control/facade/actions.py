from collections.abc import Callable

from django.conf import settings

from control.api.access import refuse_launched_chat
from control.operations import COMMANDS
from fleet.launch.options import options
from ledger.commands.core import Origin
from ledger.queries.lookups import assignment_numbered
from ledger.queries.shapes import assignment_json
from ledger.queries.todos import detail, listing
from ledger.wire.facade import Request
from ledger.wire.fields import Json

_READS: dict[str, Callable[..., Json]] = {
    "list": listing,
    "show": lambda id: detail(id),
    "options": options,
}


def answer(request: Request) -> Json:
    refuse_launched_chat(request.source["conversation_id"])
    values = {name: value for name, value in request.params.items() if name != "kind"}
    if read := _READS.get(request.action):
        return read(**values)
    key = request.key
    first, replayed = COMMANDS[request.action].run(_origin(request.source), values, key)
    since = _since_then(first) if replayed and request.action == "run" else {}
    return {**first, **since, "key": key, "replayed": replayed}


def _origin(source: Json) -> Origin:
    message = {name: value for name, value in source.items() if name not in ("surface", "actor")}
    actor = source["actor"] if source["surface"] == "pippa" else settings.COOP.owner_name
    return Origin(actor, source["surface"], message)


def _since_then(first: Json) -> Json:
    present = assignment_numbered(first["assignment"]["id"])
    accepted = ", and accepted" if present.is_active and present.accepted_at else ""
    return {
        "present": assignment_json(present),
        "message": (
            f"This message has already asked for that, and nothing new was started. Assignment "
            f"{present.pk} is now {present.state}{accepted}. Starting again takes a new message "
            f"from {settings.COOP.owner_name}."
        ),
    }
