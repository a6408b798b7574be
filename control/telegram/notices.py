"""A notification as a Telegram message, with the buttons of its todo as that stands now."""

from contextlib import suppress
from typing import NamedTuple

from django.conf import settings
from django.urls import reverse

from activity.notify.channels import Notice
from activity.notify.inbox import BLOCKING
from control.client.transport import NotSent, server_url
from control.operations import look_up
from control.telegram import buttons, replies
from control.telegram.screens import Button, Screen
from control.telegram.text import MESSAGE, cut, inviting_reply, one_line, units
from ledger.models import Entry, Evidence, Notification
from ledger.queries.notifications import standing
from ledger.queries.queue import the_queue
from ledger.queries.shapes import entry_json
from ledger.wire.facade import digest
from ledger.wire.fields import Json

Type = Notification.Type


class Drawing(NamedTuple):
    screen: Screen
    is_live: bool = False  # it may change, and is then edited

    @property
    def digest(self) -> str:
        return digest([self.screen.text, list(self.screen.buttons)])


class Below(NamedTuple):
    """What follows a notice's own words."""

    lines: list[str]
    buttons: list[Button]
    is_live: bool = False


def draw(notice: Notice) -> Drawing:
    text = f"{notice.heading}\n\n{notice.text}"
    if notice.about_queue:
        resume = buttons.for_queue(is_paused=True) if the_queue().paused else []
        return Drawing(Screen(_fitted(text), [*buttons.to_show(notice.lists), *resume]))
    below = _below(Notification.objects.get(pk=notice.notification_id))
    unsaid = [line for line in below.lines if line not in text.splitlines()]
    ending = cut("\n".join(unsaid), MESSAGE // 2)
    text = f"{_fitted(text, MESSAGE - units(ending))}\n\n{ending}".rstrip()
    return Drawing(Screen(inviting_reply(notice.todo_id, text), below.buttons), below.is_live)


def _below(notification: Notification) -> Below:
    card = look_up("todos/{id}/card", {"id": notification.todo_id})
    if notification.type == Type.ACCEPTED:
        return _progress(notification, card)
    if notification.type == Type.RESULT:
        return _result(notification, card)
    if notification.type not in BLOCKING:
        return Below([], buttons.for_todo(card))
    if not standing(*BLOCKING).filter(pk=notification.pk).exists():
        return Below(["This no longer waits for you."], [])
    question_id = notification.event.row if notification.type == Type.QUESTION else None
    options = replies.in_full(buttons.options_of(card, question_id))
    return Below(options, buttons.for_todo(card, question_id), is_live=True)


def _progress(notification: Notification, card: Json) -> Below:
    is_live = card["todo"]["status"] == "taken" or "cancel" in card["standing"]["actions"]
    # Its last edit must stay true when the todo is run again.
    is_told = is_live or card["todo"]["status"] == "done"
    lines = [f"Now: {card['standing']['label']}" if is_told else "That worker no longer has it."]
    notes = Entry.objects.filter(dispatch=notification.event.row, type=Entry.Type.NOTE)
    if note := notes.order_by("id").last():
        lines.append(f"Its last note: {one_line(entry_json(note)['body'], 600)}")
    return Below(lines, buttons.for_todo(card) if is_live else [], is_live)


def _result(notification: Notification, card: Json) -> Below:
    """A verdict is offered only beneath the report that it would be about."""
    result, event = card["result"], notification.event
    if not (result and Evidence.objects.filter(pk=result["id"], dispatch=event.row).exists()):
        return Below([], buttons.to_show([notification.todo_id]))
    lines = [*replies.evidence(result), *_link(notification.todo_id)]
    return Below(lines, buttons.for_todo(card), result["state"] == Evidence.State.PENDING)


def _link(todo_id: int) -> list[str]:
    with suppress(NotSent):
        address = settings.COOP.public_url or server_url(str(settings.COOP_HOME))
        return [address + reverse("workspace:todo", args=[todo_id])]
    return []


def _fitted(text: str, room: int = MESSAGE) -> str:
    """The last line says where to answer, so a cut leaves it."""
    if units(text) <= room:
        return text
    quotation, _, last_line = text.rpartition("\n")
    quotation = cut(quotation, max(room - units(last_line), room // 2))
    return cut(f"{quotation}\n{last_line}", room + 1)
