"""The types of the main answers. A handler's return type is its answer in the OpenAPI schema."""

from collections.abc import Iterable
from typing import Annotated, NotRequired, TypedDict

from msgspec import Meta

from ledger import models
from ledger.wire import terms
from ledger.wire.fields import Json
from ledger.wire.run_options import EFFORTS
from ledger.wire.vendors import REGISTRY


def _one_of(choices: Iterable[str]) -> Meta:
    return Meta(extra_json_schema={"enum": list(choices)})


Time = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]
Vendor = Annotated[str, _one_of(REGISTRY)]


class Source(TypedDict):
    surface: str
    actor: str


class Mention(TypedDict):
    id: int
    title: str
    status: Annotated[str, _one_of(models.Todo.Status.values)]
    outcome: Annotated[str, _one_of(models.Todo.Outcome.values)] | None


class BriefTodo(Mention):
    kind: Annotated[str, _one_of(["todo"])]
    scope: str
    priority: Annotated[str, _one_of(terms.PRIORITIES)]
    revision: int
    project: str | None
    created_at: Time
    closed_at: Time | None
    source: Source


class Todo(BriefTodo):
    body: str


class Runtime(TypedDict):
    activity: Annotated[str, _one_of(models.Session.Activity.values)]
    since: Time
    waiting_on: str | None
    answer_at: str | None


class Standing(TypedDict):
    name: str
    label: str
    note: str | None
    glyph: str
    tone: str
    needs_you: bool
    actions: list[str]
    mark: str


class ListedTodo(BriefTodo):
    standing: Standing
    runtime: Runtime | None
    starting: bool
    queued: bool
    blocked_by: list[int]
    # The line of its body or thread that a search found.
    match: str | None


class Assignment(TypedDict):
    id: int
    todo_id: int
    state: Annotated[str, _one_of(models.assignments.State.values)]
    mode: Annotated[str, _one_of(terms.MODES)]
    vendor: Vendor
    project: str
    host: str
    folder: str
    chosen_because: str | None
    branch: str | None
    model: str | None
    effort: Annotated[str, _one_of(EFFORTS)] | None
    changes: bool
    sandboxed: bool
    created_at: Time
    accepted_at: Time | None
    reason: str | None
    link: str | None
    source: Source
    brief: NotRequired[str]


class Session(TypedDict):
    id: int
    vendor: Vendor
    host: str
    native_id: str
    folder: str
    link: str | None
    runtime: Runtime


class Obligation(TypedDict):
    id: int
    due_at: Time
    parked: str | None


class Entry(TypedDict):
    id: int
    type: Annotated[str, _one_of(models.Entry.Type.values)]
    author: str
    body: str
    created_at: Time
    source: Source
    delivered_at: NotRequired[Time | None]
    options: NotRequired[list[str]]


class Event(TypedDict):
    id: int
    at: Time
    kind: str
    row: int
    todo_id: int | None
    source: Source
    data: Json


class OneTodo(TypedDict):
    todo: Todo


class OneAssignment(TypedDict):
    assignment: Assignment


class OneObligation(TypedDict):
    obligation: Obligation


class Started(OneAssignment):
    message: str


class Ran(TypedDict):
    """A run that is queued has an entry, and no assignment yet."""

    assignment: NotRequired[Assignment]
    entry: NotRequired[Json]
    message: str


class Stopped(TypedDict):
    session: Session | None
    message: str


class Bound(OneTodo):
    session: Session


class Replied(TypedDict):
    entry: Entry
    delivery: Annotated[str, _one_of(["queued", "recorded_only"])]
    message: str


class Detail(OneTodo):
    standing: Standing
    warnings: list[str]
    assignment: Assignment | None
    session: Session | None
    obligation: Obligation | None
    invited_back: bool
    thread: list[Entry]
    after: list[Mention]
    before: list[Mention]
    queue_entry: NotRequired[Json | None]


class Listing(TypedDict):
    items: list[ListedTodo]
    # For a search that finds nothing here: the matches by status, up to 100 in all.
    elsewhere: dict[str, int]
    more: bool
    next: str | None


class Page(TypedDict):
    more: bool
    next: int


class Entries(Page):
    items: list[Entry]


class Events(Page):
    items: list[Event]


class ProjectOption(TypedDict):
    name: str
    hosts: list[str]


class HostOption(TypedDict):
    name: str
    reachable: bool
    vendors: list[str]
    problem: str | None


class Candidate(TypedDict):
    key: str
    vendor: str
    host: str
    folder: str
    title: str
    activity: str


class Options(TypedDict):
    projects: list[ProjectOption]
    hosts: list[HostOption]
    candidates: list[Candidate]
