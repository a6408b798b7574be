"""What a press does. It acts only on the standing that its button was drawn for."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from control.telegram import buttons, orders, replies
from control.telegram.buttons import ACTIONS
from control.telegram.commands import Command, new_todo
from control.telegram.door import Door
from control.telegram.screens import Button, Screen
from ledger.wire.facade import digest
from ledger.wire.fields import Json, storable
from ledger.wire.refusals import Refused

NEVER_MIND = Button("Never mind", "no")
SURE = "sure"


class Press(NamedTuple):
    door: Door
    button: Button
    message: Json  # that bears the button; Telegram may give no more than its id

    @property
    def question_id(self) -> int | None:
        """The question whose options that message shows."""
        rows = self.message.get("reply_markup", {}).get("inline_keyboard", [])
        drawn = (Button.pressed(key.get("callback_data", "")) for row in rows for key in row)
        options = (each for each in drawn if each and each.verb == "answer")
        return next((int(each.choice.partition(".")[0]) for each in options), None)

    def owners_words(self) -> tuple[Door, str]:
        """His message is the source of what is made of it, so a second tap is the same request."""
        said = self.message.get("reply_to_message") or {}
        if not (words := storable(said.get("text", ""))):
            raise Refused("Your message is gone, so nothing was recorded. Send it again.")
        return replace(self.door, message_id=f"message {said['message_id']}", quote=words), words


class MovedOn(Exception):
    """Its argument is the todo's card."""


def outcome(press: Press) -> Screen:
    try:
        return _PRESSES.get(press.button.verb, _act)(press)
    except MovedOn as moved:
        [card] = moved.args
        todo_id, label = card["todo"]["id"], card["standing"]["label"]
        text = f"#{todo_id} has moved on, so that button no longer applies. It now reads: {label}."
        return Screen(text, [Button(f"Show #{todo_id}", "show", str(todo_id))], "toast")


def _card_as_seen(press: Press) -> Json:
    card = press.door.card(press.button.todo_id)
    if buttons.mark_of(card) != press.button.mark:
        raise MovedOn(card)
    return card


def _act(press: Press) -> Screen:
    door, button = press.door, press.button
    if not (action := ACTIONS.get(button.verb)):
        raise Refused("Coop has no such button. /coop shows what needs you.")
    if not action.is_offered(card := _card_as_seen(press)):
        raise MovedOn(card)
    if action.warning and not button.choice:
        sure = Button(action.label, button.verb, button.mark, SURE)
        return replies.about(card, action.warning(card), [sure, NEVER_MIND])
    chosen: Json = {}
    if question := action.question(door, card):
        by_choice = {digest(label)[:8]: fields for label, fields in question.choices.items()}
        if button.choice not in by_choice:
            offers = zip(question.choices, by_choice, strict=True)
            choices = [button._replace(label=label, choice=choice) for label, choice in offers]
            return replies.about(card, question.text, [*choices, NEVER_MIND])
        chosen = by_choice[button.choice]
    said = orders.perform(replace(door, quote=action.label), action, card, chosen)
    after = door.card(button.todo_id)
    if button.choice:
        return replies.about(after, said, buttons.for_todo(after))._replace(form="instead")
    return Screen(said, buttons.for_todo(after, press.question_id), "toast")


def typed(door: Door, verb: str, todo_id: int) -> Screen:
    """`/VERB ID`. Typing it is no slip, so it needs no second tap."""
    card, action = door.card(todo_id), ACTIONS[verb]
    if not action.is_offered(card):
        text = f"{action.label} does not apply. It now reads: {card['standing']['label']}."
    elif action.question(door, card):
        return _act(Press(door, Button("", verb, buttons.mark_of(card)), {}))
    else:
        text, card = orders.perform(door, action, card, {}), door.card(todo_id)
    return replies.about(card, text, buttons.for_todo(card))


def _answer(press: Press) -> Screen:
    card, (question_id, place) = _card_as_seen(press), map(int, press.button.choice.split("."))
    if not (options := buttons.options_of(card, question_id)):
        return Screen("That question has had its answer.", buttons.for_todo(card), "toast")
    reply = {"id": card["todo"]["id"], "question": question_id, "seen": card["standing"]["mark"]}
    door, option = replace(press.door, quote=options[place]), options[place]
    said = door.ask("reply", **reply, body=option)["message"]
    return replies.about(card, f"You answered: {option}\n\n{said}")


def _add(press: Press) -> Screen:
    door, words = press.owners_words()
    return orders.carry_out(door, new_todo(words))._replace(form="instead")


def _pass_on(press: Press) -> Screen:
    """A reply to a result, now that the owner has said what it is."""
    (door, words), card = press.owners_words(), _card_as_seen(press)
    reply = {"id": card["todo"]["id"], "body": words}
    if press.button.choice == "back":
        answer = door.ask("review.back", **reply, result=card["result"]["id"])
    else:
        answer = door.ask("reply", **reply, seen=card["standing"]["mark"])
    return replies.about(card, answer["message"])._replace(form="instead")


def about_a_result(card: Json) -> Screen:
    """Thanks or praise must not wake a worker."""
    mark, todo_id = buttons.mark_of(card), card["todo"]["id"]
    good = [Button("No, it looks good", "good", mark, SURE)] * buttons.awaits_review(card)
    choices = [
        Button("Yes, send it back", "pass", mark, "back"),
        Button("Yes, as a question", "pass", mark, "ask"),
        *good,
        NEVER_MIND,
    ]
    text = (
        "It is done. Is this meant for its worker? Nothing is recorded yet.\n"
        f"/coop reply {todo_id} TEXT reaches it without this question."
    )
    return replies.about(card, text, choices)._replace(form="quoting")


def _look(verb: str) -> Callable[[Press], Screen]:
    def look(press: Press) -> Screen:
        before = {"before": press.button.choice} if press.button.choice else {}
        return orders.carry_out(press.door, Command(verb, {"id": press.button.todo_id, **before}))

    return look


def _steer(press: Press) -> Screen:
    verb = "resume" if press.button.choice == "resume" else "pause"
    door = replace(press.door, quote=f"{verb.capitalize()} the queue")
    return orders.carry_out(door, Command(verb, {}))


_PRESSES: dict[str, Callable[[Press], Screen]] = {
    "answer": _answer,
    "add": _add,
    "pass": _pass_on,
    "back": lambda press: replies.what_is_to_change(_card_as_seen(press)),
    "show": _look("show"),
    "tail": _look("tail"),
    "steer": _steer,
    "no": lambda press: Screen("Never mind, then.", form="instead"),
}
