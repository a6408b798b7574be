"""What Coop asks of a vendor. Every method may raise LinkError."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from fleet.vendors.conversation import Stretch
from fleet.vendors.snapshot import Snapshot
from ledger.wire.run_options import EFFORTS, RunOptions

if TYPE_CHECKING:
    from fleet.links.link import Link


class VendorError(Exception):
    """The vendor's program refused or misbehaved. The message says what to do."""


class NotStarted(VendorError):
    """A launch surely left no chat running."""


class ChatGone(VendorError):
    """The chat cannot be reached now, and cannot be woken."""


@dataclass(frozen=True)
class Allowed:
    """What a project has opened to its sandboxed workers."""

    domains: Sequence[str] = ()
    folders: Sequence[str] = ()  # whole paths, or starting with `~/`


@dataclass(frozen=True)
class Launch:
    marker: str
    prompt: str  # holds the marker, and no word of the todo
    name: str  # for the vendor's own lists; holds no word of the todo either
    folder: str
    in_app: bool  # mode `new`, as opposed to `remote`
    options: RunOptions
    permission: str  # a key of Vendor.permissions, or empty for the owner's own settings
    applied_effort: str = ""  # what `prepare` gave
    allowed: Allowed = Allowed()


class Program(NamedTuple):
    version: str  # empty when the program is missing
    problem: str = ""  # what stops a launch or a reading, and how to mend it


class Command(NamedTuple):
    argv: list[str]
    folder: str
    release: Callable[[], None] = lambda: None  # called once its terminal has closed


class Chat(NamedTuple):
    native_id: str
    folder: str
    title: str
    activity: str  # working, idle, needs_input or unknown, by the vendor's own status


class Identity(NamedTuple):
    """Whose call it is, when a process names a vendor's id."""

    native_id: str  # a subagent's is its parent's
    folder: str
    title: str
    first_prompt: str  # empty for a fork, whose history is another chat's
    continues: tuple[str, ...] = ()  # earlier ids of this same chat, newest first


class Usage(NamedTuple):
    input_tokens: int = 0  # not counting cached ones
    cached_tokens: int = 0
    output_tokens: int = 0


class Response(NamedTuple):
    """One answer of the model, and what it cost."""

    id: str
    at: float  # by the host's clock
    usage: Usage
    model: str


def total(responses: Sequence[Response]) -> Usage:
    return Usage(*map(sum, zip(*(response.usage for response in responses), strict=True)))


Author = Literal["person", "schedule", "chat"]


class TypedTurn(NamedTuple):
    """The message that began a calling turn; if a person's, the newest that he typed in it."""

    message_id: str
    words: str
    by: Author


class SettingsChange(NamedTuple):
    """One to a file of the owner's, which is shown to him first."""

    path: str
    before: Mapping[str, Any]
    after: Mapping[str, Any]
    apply: Callable[[], None]


class ToolServer(NamedTuple):
    """An MCP server, as a vendor's settings name one."""

    name: str
    argv: list[str]
    variables: Mapping[str, str]

    def write_into(self, entry: Any, **variables: str) -> None:
        """The entry's other settings stay."""
        entry.update({"command": self.argv[0], "args": self.argv[1:]})
        entry["env"] = {**entry.get("env", {}), **self.variables, **variables}


Receipt = Literal["delivered", "held", "absent"]


class Vendor(Protocol):
    # Whether a launch with `in_app` starts the chat, or only fills in a prompt for the owner.
    starts_in_app: bool
    # Whether every chat reaches the worker's verbs as MCP tools. One that Coop launched does.
    uses_mcp: bool
    # What a project can let its workers do unasked, narrowest first, each with a sentence that
    # says what it allows and where the worker will still prompt.
    permissions: Mapping[str, str]

    def inspect(self, link: Link) -> Program:
        """Check the program, its sign-in and its formats, by the path that a launch takes."""

    def set_up(self, link: Link) -> list[SettingsChange]:
        """What a host's settings still lack for workers."""

    def prepare(self, link: Link, launch: Launch) -> str | None:
        """Check quickly, and start no chat. Gives the effort to be applied; raises NotStarted."""

    def require_sandbox(self, link: Link, launch: Launch) -> None:
        """The part of `prepare` for a sandboxed launch that starts nothing. Raises NotStarted."""

    def launch(self, link: Link, launch: Launch) -> str | None:
        """Called once, after `prepare`. Gives the chat's id if that is known already.

        Any error but NotStarted means that a chat may exist.
        """

    def find(self, link: Link, launch: Launch) -> str | None:
        """The id of the chat that this launch made, or None so far. May raise NotStarted."""

    def identify(self, link: Link, native_id: str) -> Identity | None:
        """None when the vendor has no record of such a chat."""

    def chats(self, link: Link) -> list[Chat]:
        """The chats that are open now. Starts nothing."""

    def deliver(self, link: Link, native_id: str, message_id: str, text: str, wake: bool) -> None:
        """Hand a message over, once. Never answers a dialog, and never makes a copy of the chat.

        With `wake`, an exited chat is woken first. Raises ChatGone.
        """

    def receipt(self, link: Link, native_id: str, message_id: str) -> Receipt:
        """`delivered` once the chat has read it; `held` while a living process has it queued;
        `absent` only when sending it now cannot make the chat read it twice."""

    def had_read(self, link: Link, native_id: str, message_id: str, called_at: float) -> bool:
        """Whether the model had the message when it wrote the `done` that ran at that time, by
        the host's clock."""

    def stop(self, link: Link, native_id: str) -> str:
        """End a launched chat and its commands. Gives words on anything left running."""

    def is_attended(self, link: Link, native_id: str, typed_since: float) -> bool:
        """Whether a person has the chat open, or has typed in it since then by the host's clock."""

    def shut_down(self, link: Link) -> None:
        """End what Coop started for this vendor's chats, now that it has none on the host."""

    def fingerprints(self, link: Link, native_ids: Sequence[str]) -> dict[str, str]:
        """For each chat, a cheap value that changes whenever its snapshot may have changed."""

    def snapshots(self, link: Link, native_ids: Sequence[str]) -> dict[str, Snapshot]: ...

    def answer_command(self, native_id: str, launched: bool) -> str:
        """What the owner types on the chat's host to open it."""

    def terminal_command(self, link: Link, native_id: str) -> Command:
        """What shows the chat in the vendor's own interface, and can be hung up without harm.

        An exited chat is first woken with its own permissions. Raises VendorError.
        """

    def conversation(self, link: Link, native_id: str, before: str) -> Stretch:
        """The newest stretch, or with a stretch's `earlier` the one before it. Starts nothing,
        and costs the same however long the chat is."""

    def responses(self, link: Link, native_id: str) -> list[Response]:
        """Each of the chat's responses so far once, its subagents' included."""

    def commands_run(
        self, link: Link, native_id: str, containing: str
    ) -> Iterator[tuple[str, str]]:
        """The chat's shell commands that hold some text, each with its output."""

    # These three make the owner's own chats on this machine his assistant.

    def servers_file(self) -> Path:
        """The settings that list the owner's MCP servers."""

    def registration(self, settings: str, server: ToolServer) -> SettingsChange:
        """`settings` is that file's text. Raises ValueError or TypeError if it does not parse."""

    def calling_turn(self, meta: Mapping[str, object]) -> tuple[str, TypedTurn | None]:
        """The id of the chat that makes an MCP call with this `_meta`, and what began its turn."""


def launch_effort(requested: str | None, supported: Collection[str]) -> str | None:
    """The level to launch with: the one asked for, or else the highest supported one below it."""
    ceiling = EFFORTS.index(requested or RunOptions().effort)
    return next((level for level in reversed(EFFORTS[: ceiling + 1]) if level in supported), None)
