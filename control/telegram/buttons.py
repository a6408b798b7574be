"""What can be done to a todo with a button. `/VERB ID` presses the button of that verb.

A card is the answer of `todos/{id}/card`.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from control.telegram.door import Door
from control.telegram.screens import Button
from ledger.wire.fields import Json
from ledger.wire.terms import NO_PROJECT
from ledger.wire.vendors import REGISTRY

CLOSED = "Closed from Telegram."


class Question(NamedTuple):
    text: str
    choices: dict[str, Json]  # by label, the fields that each gives


class Action(NamedTuple):
    """The operation is given the todo's number and mark, and then `fields` and the choice."""

    label: str
    operation: str | Callable[[Json], str]
    is_offered: Callable[[Json], object]
    done: str = ""  # what to say, in place of the operation's message
    fields: Callable[[Json], Json] = lambda card: {}
    question: Callable[[Door, Json], Question | None] = lambda door, card: None
    warning: Callable[[Json], str] | None = None  # a tap may be a slip, so it takes a second


def can(action: str) -> Callable[[Json], bool]:
    return lambda card: action in card["standing"]["actions"]


def _waiting_entry(card: Json) -> Json:
    entry = card["queue_entry"]
    return dict(entry) if entry and entry["state"] == "waiting" else {}


def _can_be_queued(card: Json) -> bool:
    return can("run")(card) and not _waiting_entry(card)


def _awaits_a_verdict(card: Json) -> bool:
    review = card["result"] and card["result"]["review"]
    return bool(review and review["verdict"] == "awaited")


def awaits_review(card: Json) -> bool:
    return card["todo"]["status"] == "done" and _awaits_a_verdict(card)


def _as_queued(card: Json) -> Json:
    return {**card["request"], "when_ready": False} if _waiting_entry(card) else {}


def _which_project(door: Door, card: Json) -> Question | None:
    if card["todo"]["project"] or _waiting_entry(card):
        return None
    names = [each["name"] for each in door.ask("projects")["items"] if not each["archived"]]
    choices = {name: {"project": name} for name in names if name != NO_PROJECT}
    text = f"In which project? For more choice: /coop run {card['todo']['id']} PROJECT host=…"
    return Question(text, {**choices, "No project": {"project": NO_PROJECT}})


def _to_whom(door: Door, card: Json) -> Question:
    project = card["todo"]["project"] or (card["assignment"] or {}).get("project")
    known = {each["name"]: each["hosts"] for each in door.ask("projects")["items"]}
    choices = {
        f"{REGISTRY[vendor].title} on {host['name']}": {"vendor": vendor, "host": host["name"]}
        for host in door.ask("hosts")["items"]
        if host["reachable"] and not host["archived"]
        if project in (None, NO_PROJECT) or host["name"] in known.get(project, ())
        for vendor in host["vendors"]
    }
    typed = f"/coop handover {card['todo']['id']} vendor=… host=…"
    return Question(f"Its chat is stopped. Who takes over? For more choice: {typed}", choices)


def _how_it_ended(door: Door, card: Json) -> Question:
    text = f"Close it as what? To give a reason: /coop close {card['todo']['id']} REASON"
    return Question(text, {"Completed": {}, "Dropped": {"dropped": True}})


ACTIONS = {
    "makeway": Action(
        "Stop it, and let the queue go on",
        "make_way",
        lambda card: card["holds_up"] and card["holds_up"]["way_out"],
        warning=lambda card: f"Its chat ends, and it is open again. {card['holds_up']['way_out']}",
    ),
    "good": Action(
        "Looks good",
        "review.good",
        awaits_review,
        fields=lambda card: {"result": card["result"]["id"]},
    ),
    "approve": Action(
        "Approve and queue",
        "plan.approve",
        lambda card: card["standing"]["name"] == "planned" and _awaits_a_verdict(card),
        fields=lambda card: {"result": card["result"]["id"]},
    ),
    "retry": Action(
        "Retry",
        lambda card: "queue.add" if card["was_queued"] else "run",
        lambda card: _can_be_queued(card) and card["request"],
        fields=lambda card: card["request"],
    ),
    "run": Action("Run", "run", can("run"), fields=_as_queued, question=_which_project),
    "queue": Action("Queue", "queue.add", _can_be_queued, question=_which_project),
    "pause": Action(
        "Pause", "queue.pause", lambda card: _waiting_entry(card).get("paused") is False, "Paused."
    ),
    "resume": Action(
        "Resume", "queue.resume", lambda card: _waiting_entry(card).get("paused"), "Resumed."
    ),
    "unqueue": Action("Unqueue", "queue.cancel", _waiting_entry, "It is out of the queue."),
    "withdraw": Action(
        "Cancel",
        "cancel",
        can("cancel"),
        "Its start is cancelled.",
        lambda card: {"assignment_id": card["assignment"]["id"]},
    ),
    "stop": Action(
        "Stop",
        "stop",
        can("stop"),
        warning=lambda card: "Its chat ends, and replies no longer wake it. Its files stay.",
    ),
    "handover": Action("Hand over", "handover", can("handover"), question=_to_whom),
    "close": Action(
        "Close", "close", can("close"), "Closed.", lambda card: {"reason": CLOSED}, _how_it_ended
    ),
    "reopen": Action(
        "Reopen", "reopen", lambda card: can("reopen")(card) and not card["result"], "Reopened."
    ),
}


def mark_of(card: Json) -> str:
    """With its result's number, since a second plan leaves a todo standing as the first did."""
    return f"{card['standing']['mark']}/{card['result']['id'] if card['result'] else ''}"


def for_todo(card: Json, question_id: int | None = None) -> list[Button]:
    """With the options of that question, while it is open."""
    mark = mark_of(card)
    buttons = [
        Button(option, "answer", mark, f"{question_id}.{place}")
        for place, option in enumerate(options_of(card, question_id))
    ]
    buttons += [Button(a.label, verb, mark) for verb, a in ACTIONS.items() if a.is_offered(card)]
    if card["result"]:
        buttons.append(Button("Send back", "back", mark))
    if card["session"]:
        buttons.append(Button("Conversation", "tail", mark))
    return buttons


def options_of(card: Json, question_id: int | None) -> list[str]:
    asked = (each for each in card["questions"] if each["id"] == question_id)
    return [option for each in asked for option in each.get("options", [])]


def to_show(todo_ids: Iterable[int]) -> list[Button]:
    return [Button(f"#{todo_id}", "show", str(todo_id)) for todo_id in dict.fromkeys(todo_ids)]


def for_queue(is_paused: bool) -> list[Button]:
    label, choice = ("Resume", "resume") if is_paused else ("Pause", "pause")
    return [Button(f"{label} the queue", "steer", choice=choice)]
