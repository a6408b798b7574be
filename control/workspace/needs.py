"""The inbox as the workspace draws it."""

from dataclasses import dataclass, replace

from django.http import HttpRequest
from django.urls import reverse

from activity.notify import inbox
from ledger.models import Notification, Session
from ledger.queries.evidence import to_review
from ledger.queries.shapes import title_of
from ledger.queries.standing import AWAITS_OWNER, STOPPED

Type = Notification.Type

# Each kind's label, icon and tone.
LOOKS = {
    "prompt": ("Waiting for you", "hand", "waiting"),
    "question": ("Asks you", "message-circle-question-mark", "waiting"),
    "error": ("Hit an error", "triangle-alert", "trouble"),
    "stopped": (STOPPED.label, "square", "trouble"),
    "start": (AWAITS_OWNER.label, "play", "waiting"),
    "escalation": ("Needs a look", "flag", "trouble"),
    "failure": ("Failed", "triangle-alert", "trouble"),
    "queue": ("From the queue", "list-ordered", "waiting"),
    "plan": ("Plan", "list-todo", "waiting"),
    "result": ("Result", "check", "done"),
}


@dataclass(frozen=True)
class Need:
    item: inbox.Item
    kind: str
    words: str
    result_id: int | None = None  # while it waits for review

    @property
    def id(self) -> str:
        """The same before and after a wait is notified or escalated, so that a draft stays put."""
        is_wait = self.item.type != Type.QUESTION and self.kind in ("prompt", "question", "error")
        if is_wait or self.item.standing:
            return f"wait-{self.item.todo.pk}"
        return f"notice-{self.item.notification_id}"

    @property
    def title(self) -> str:
        return self.item.queue_heading or title_of(self.item.todo)

    @property
    def url(self) -> str:
        if self.item.queue_heading:
            return reverse("workspace:queue")
        return reverse("workspace:todo", args=[self.item.todo.pk])

    @property
    def dismissible(self) -> bool:
        """A wait that was escalated goes when it is answered, and not before."""
        return self.item.dismissible and self.id.startswith("notice")

    @property
    def look(self) -> dict[str, str]:
        kind = "plan" if self.result_id and self.item.todo.is_planned else self.kind
        return dict(zip(("label", "icon", "tone"), LOOKS[kind], strict=True))


def items_for(request: HttpRequest) -> list[inbox.Item]:
    """Read once for a request, since the sidebar counts what the page lists."""
    known = vars(request)
    if "inbox" not in known:
        known["inbox"] = inbox.items()
    found: list[inbox.Item] = known["inbox"]
    return found


def needs_of(items: list[inbox.Item]) -> list[Need]:
    return list({need.id: need for need in map(_need, items)}.values())


def with_results(needs: list[Need]) -> list[Need]:
    """A todo's newest notice of a result bears the review's actions."""
    news = {need.item.todo.pk: need.id for need in reversed(needs) if need.kind == "result"}
    awaited = to_review().filter(dispatch__todo__in=news).values_list("dispatch__todo", "id")
    results = {news[todo_id]: result_id for todo_id, result_id in awaited}
    return [replace(need, result_id=results.get(need.id)) for need in needs]


def newest_of(items: list[inbox.Item]) -> int:
    """Marking news as seen stops here, so that it spares what came after the page was drawn."""
    return max((item.notification_id or 0 for item in items), default=0)


def _need(item: inbox.Item) -> Need:
    if item.about_queue:
        return Need(item, "queue", item.text)
    if item.standing:
        kind = "stopped" if item.standing.name == STOPPED.name else "start"
        return Need(item, kind, item.standing.note)
    session = item.session
    if session and item.type in (Type.WAITING, Type.ESCALATION):
        if session.activity == Session.Activity.ERROR:
            return Need(item, "error", session.activity_waiting)
        if session.activity == Session.Activity.NEEDS_INPUT:
            kind = "question" if session.asks_in_words else "prompt"
            return Need(item, kind, session.activity_waiting)
    # A wait whose host has since gone quiet keeps the words of its notice.
    return Need(item, "prompt" if item.type == Type.WAITING else item.type, item.text)
