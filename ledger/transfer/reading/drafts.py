"""What every format does alike, from a row's fields to todos in the shape that is sent."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

from ledger.transfer.reading import dates, order, words
from ledger.transfer.reading.rows import Row, key
from ledger.transfer.shape import TODO, check_limit, hashed
from ledger.wire.fields import Json, fold, normalise, quoted
from ledger.wire.refusals import Refused
from ledger.wire.terms import PRIORITIES

EXAMPLES = 5


class Options(NamedTuple):
    scope: str | None = None
    date_order: str | None = None
    # Of times that name none. None is this machine's.
    zone: tzinfo | None = None
    # The status or priority that each of the source's own words stands for, by its `key`.
    meanings: Mapping[str, str] = {}
    progress: Callable[[int], None] = lambda count: None
    project: str | None = None


@dataclass
class Draft:
    """A todo as its source has it. Times are as written, with or without a zone."""

    row: Row
    id: str
    title: str
    body: str = ""
    status: str = "open"
    priority: str = "normal"
    created_at: datetime | None = None
    closed_at: datetime | None = None
    updated_at: datetime | None = None
    thread: list[Json] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    # A reference may name it so too, if that is no todo's id.
    other_id: str = ""
    # What Coop has no field for. It is kept as a list at the end of the body.
    details: dict[str, str] = field(default_factory=dict)
    # More fields of the shape, as they are sent.
    more: Json = field(default_factory=dict)

    @property
    def birth(self) -> datetime | None:
        born = self.created_at
        return born.astimezone(UTC) if born and born.tzinfo else born


class Reading:
    """The todos of one source, and what could not be carried over."""

    def __init__(self, place: str, options: Options) -> None:
        self.place = place
        self.options = options
        self.zone = options.zone
        self.format = ""
        self.todos: list[Json] = []
        self.in_body: dict[str, None] = {}
        self.not_carried: dict[str, Json] = {}
        self.order = order.Order(self.lose)
        self._comments = self._size = 0

    def lose(self, what: str, example: str = "", count: int = 1, most: float = EXAMPLES) -> None:
        if not count:
            return
        loss = self.not_carried.setdefault(what, {"what": what, "count": 0, "examples": []})
        loss["count"] += count
        if example and len(loss["examples"]) < most:
            loss["examples"].append(example)

    def skip(self, what: str, file: str) -> None:
        """Every such file is named, since any of them may hold work."""
        self.lose(what, file, most=math.inf)

    def moment(self, row: Row, name: str) -> datetime | None:
        if not (written := row.text(name)):
            return None
        try:
            return dates.parsed(written, self.options.date_order)
        except dates.BadDate as problem:
            raise row.refusal(f"{name} {quoted(written)} {problem}") from None

    def day(self, row: Row, name: str) -> str:
        """A date for the body. What is not surely one stays as it was written."""
        if not (written := row.text(name)):
            return ""
        try:
            moment = dates.parsed(written, self.options.date_order)
        except dates.BadDate:
            return written
        if moment and moment.tzinfo:
            return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
        return f"{moment:%Y-%m-%d %H:%M}".removesuffix(" 00:00") if moment else ""

    def set_status(self, draft: Draft, word: str, otherwise: str | None = None) -> None:
        meaning = self.status_meant(word)
        if not (meaning or otherwise):
            raise _unknown(draft.row, "status", word, words.STATUSES)
        draft.status = meaning or otherwise or ""
        if draft.status == "held":
            draft.status, draft.details["Status"] = "open", word
            self.lose(f"the status {quoted(word)}, which arrives as open", draft.id)

    def set_priority(self, draft: Draft, word: str) -> None:
        meaning = self.priority_meant(word) if word else "normal"
        if not meaning:
            raise _unknown(draft.row, "priority", word, PRIORITIES)
        draft.priority = meaning

    def status_meant(self, word: str) -> str | None:
        return self._meaning(word, words.STATUSES, words.STATUS) if word else "open"

    def priority_meant(self, word: str) -> str | None:
        return self._meaning(word, PRIORITIES, words.PRIORITY)

    def is_told(self, word: str) -> bool:
        return (key(word) or word) in self.options.meanings

    def _meaning(self, word: str, choices: tuple[str, ...], usual: dict[str, str]) -> str | None:
        told = self.options.meanings.get(key(word) or word)
        return told if told in choices else usual.get(key(word))

    def comment(self, author: str, body: str, at: datetime | None, type: str = "note") -> Json:
        """A note, since a reply would be shown to a worker as the owner's own word."""
        self._comments += 1
        check_limit("comments", self._comments)
        return {"type": type, "author": author, "body": body, "created_at": self._sent(at)}

    def _sent(self, moment: datetime | None) -> str | None:
        if moment and not moment.tzinfo and self.zone:
            moment = moment.replace(tzinfo=self.zone)
        return moment.astimezone(UTC).isoformat() if moment else None

    def add(self, draft: Draft, project: str = "", unique_id: str = "") -> None:
        """`project` tells this TASK-1 from another's. A `unique_id` needs no such help."""
        self._settle_closing(draft)
        todo = self._shaped(draft)
        todo["digest"] = hashed(todo, draft.after)
        todo |= {"mark": hashed(unique_id)} if unique_id else self._marks(draft, project)
        todo = {name: value for name, value in (todo | draft.more).items() if value}
        if self.options.scope:
            todo["scope"] = self.options.scope
        self._check(draft.row, todo)
        for name in draft.row.left():
            self.lose(f"the field {quoted(name)}", draft.id)
        name = draft.id or draft.row.where
        self.order.add(draft.id, name, draft.after, draft.before, draft.other_id)
        self.todos.append(todo)
        self.options.progress(len(self.todos))

    def _settle_closing(self, draft: Draft) -> None:
        if draft.status != "open" and not draft.closed_at:
            draft.closed_at = draft.updated_at
        if draft.updated_at not in (None, draft.created_at, draft.closed_at):
            self.lose("the time of a todo's last change")

    def _marks(self, draft: Draft, project: str) -> Json:
        """It is the same todo anywhere under the same title, and in the same file under any."""
        birth = draft.birth
        which, dated = (self.format, project, draft.id.casefold(), birth), draft.id and birth
        if not draft.id:  # two projects' lists may both say "Add tests"
            text, owner = (draft.title, draft.body), project or fold(self.options.project or "")
            return {
                "mark": hashed(self.format, owner, "", birth, *text),
                "alias": hashed(*which, self.place, *text),
            }
        return {
            "mark": hashed(*which, draft.title, "" if dated else draft.body),
            "alias": hashed(*which, self.place, "" if dated else draft.title),
        }

    def _shaped(self, draft: Draft) -> Json:
        details = {name: value for name, value in draft.details.items() if value}
        self.in_body |= dict.fromkeys(details)
        listed = "\n".join(f"- {name}: {value}" for name, value in details.items())
        outcome = {"done": "completed", "dropped": "dropped"}.get(draft.status)
        return {
            "id": draft.id,
            "title": draft.title,
            "body": "\n\n---\n\n".join(part for part in (draft.body, listed) if part),
            "priority": draft.priority,
            "outcome": outcome,
            "created_at": self._sent(draft.created_at),
            "closed_at": self._sent(draft.closed_at) if outcome else None,
            "thread": draft.thread,
        }

    def _check(self, row: Row, todo: Json) -> None:
        if "title" not in todo:
            raise row.refusal("this todo has no title. Give it one, or remove it.")
        try:
            normalise(TODO, todo, "a todo")
        except Refused as refusal:
            raise row.refusal(refusal.message) from None
        self._size += len(json.dumps(todo))
        check_limit("bytes of text", self._size)

    def finish(self) -> None:
        for todo, places in zip(self.todos, self.order.resolved(), strict=True):
            if places:
                todo["after"] = places

    def shown(self) -> list[Json]:
        """The todos as a person would check them, with predecessors by name."""
        return [
            {name: value for name, value in todo.items() if name not in ("mark", "alias", "digest")}
            | ({"project": self.options.project} if self.options.project else {})
            | {"after": [self.order.names[place] for place in todo.get("after", ())]}
            for todo in self.todos
        ]


def _unknown(row: Row, what: str, word: str, choices: tuple[str, ...]) -> Refused:
    return row.refusal(
        f"the {what} {quoted(word)} is not known. Correct it, or add "
        f"--map {quoted(f'{word}={choices[0]}')} with one of {', '.join(choices)}."
    )
