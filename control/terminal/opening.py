"""Who may open a worker's terminal, and opening it. It is as good as a shell on the host."""

import socket
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

from django.conf import settings

from control.api.access import refuse_launched_chat
from control.api.tokens import holder_of
from control.models import Token
from control.signin.guard import admits_socket
from fleet.reach import TROUBLE, link_for
from fleet.vendors import vendor_named
from ledger.commands.core import Origin, record, writing
from ledger.models import Session, Todo
from ledger.queries.lookups import todo_numbered
from ledger.queries.standing import derive, facts_of
from ledger.wire.fields import storable
from ledger.wire.masking import excerpt
from ledger.wire.refusals import Busy, Conflict


def viewer_of(scope: Mapping[str, Any]) -> Origin | None:
    """The owner: on a signed-in device and one of Coop's own pages, or with an operator's token."""
    if admits_socket(scope):
        return Origin(settings.COOP.owner_name, "workspace")
    scheme, _, secret = _header(scope, "authorization").partition(" ")
    token = holder_of(secret.strip()) if scheme.lower() == "bearer" else None
    if not token or token.role != Token.Role.OPERATOR:
        return None
    door = "cli" if _header(scope, "user-agent") == "coop" else "api"
    named = {} if token.name == token.role else {"token": token.name}
    return Origin(settings.COOP.owner_name, door, named)


def chat_of(todo: Todo, expected: int | None = None) -> Session:
    """`expected` is the chat that a page was drawn for, so that no key goes to another."""
    facts = facts_of([todo])[todo.pk]
    if "attach" not in (standing := derive(facts)).actions or not facts.session:
        raise Conflict(f"#{todo.pk} has no chat to open. It reads: {standing.label}.")
    if expected not in (None, facts.session.pk):
        raise Conflict(f"#{todo.pk} has gone to another chat. Open its terminal from the todo.")
    return facts.session


def open_terminal(
    scope: Mapping[str, Any], origin: Origin, id: int, columns: int, rows: int, chat: int | None
) -> tuple[socket.socket, Callable[[], None]]:
    """Gives the terminal's stream, and what closes it."""
    refuse_launched_chat(storable(_header(scope, "coop-chat")))
    session = chat_of(todo_numbered(id), chat)
    try:
        link = link_for(session.host)
        with writing():
            record(origin, "attached", session, todo_id=id)
        command = vendor_named(session.vendor).terminal_command(link, session.native_id)
        with ExitStack() as opened:
            opened.callback(command.release)
            stream = opened.enter_context(
                link.terminal(command.argv, command.folder, columns, rows)
            )
            return stream, opened.pop_all().close
    except TROUBLE as error:
        raise Busy(f"No terminal opened on {session.host}. {excerpt(str(error))}") from None


def _header(scope: Mapping[str, Any], name: str) -> str:
    return str(dict(scope["headers"]).get(name.encode(), b"").decode("latin-1"))
