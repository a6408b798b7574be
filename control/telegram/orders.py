"""Carrying out a command or a button's action, as an operation of Coop's."""

from control.client.quick_add import parse_line
from control.telegram import buttons, replies
from control.telegram.buttons import Action
from control.telegram.commands import VERBS, Command
from control.telegram.door import Door
from control.telegram.screens import Screen
from ledger.wire.fields import Json, fold
from ledger.wire.operations import OPERATIONS
from ledger.wire.refusals import Busy, Refused


def perform(door: Door, action: Action, card: Json, chosen: Json) -> str:
    name = action.operation(card) if callable(action.operation) else action.operation
    given = {"id": card["todo"]["id"], "seen": card["standing"]["mark"]}
    of_todo = {k: v for k, v in _for(name, given).items() if k in OPERATIONS[name].fields}
    answer = door.ask(name, **of_todo | action.fields(card) | chosen)
    return action.done or replies.receipt(answer)


def _for(operation: str, params: Json) -> Json:
    """The queue's operations take several todos."""
    if "id" in params and "ids" in OPERATIONS[operation].fields:
        return {name: v for name, v in params.items() if name != "id"} | {"ids": [params["id"]]}
    return params


def carry_out(door: Door, command: Command) -> Screen:
    if command.action == "help":
        return Screen(replies.HELP)
    operation, params = VERBS[command.action].operation, command.params
    if command.action == "queue" and not params:
        return replies.the_queue(door.ask("queue"))
    if command.action == "add" and not command.is_literal:
        params = params | parse_line(params["title"], lambda name: name in _projects(door))
    try:
        answer = door.ask(operation, **_for(operation, params))
    except Busy as busy:
        if OPERATIONS[operation].writes:
            raise
        raise Refused(busy.message) from None  # so a host that is away holds up no update
    if screen := replies.reply_to(command, answer):
        return screen
    card = door.card(params.get("id") or answer["todo"]["id"])
    if command.action == "add":
        return replies.added(card)
    return replies.about(card, replies.receipt(answer, card), buttons.for_todo(card))


def _projects(door: Door) -> list[str]:
    return [fold(each["name"]) for each in door.ask("projects")["items"] if not each["archived"]]
