"""A Claude Code or Codex chat as the assistant. Its own transcript is the conversation store."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from control.client.assistant.executor import Executor, Result
from control.client.assistant.gate import HOUSEHOLD, NOT_THE_OWNERS, Conversation, Message, Turn
from fleet.host.processes import processes
from fleet.vendors import claude, codex
from fleet.vendors.interface import TypedTurn
from fleet.vendors.values import chat_id, parsed, text
from ledger.wire.fields import Json

ACTORS = {"claude": "claude-assistant", "codex": "codex-assistant"}
A_WORKER = "This chat is a Coop worker. Use the `todo` command; `todo add` files a follow-up."
ANOTHER_CHAT = (
    "Another chat's message began this turn, as it does any subagent's. "
    "The user has to ask for this in the chat itself."
)


@dataclass(frozen=True)
class Chat:
    """The calling chat at the moment of one call."""

    vendor: str
    native_id: str
    typed: TypedTurn | None
    is_worker: bool

    @property
    def objection(self) -> str:
        """Why this turn is not the owner's, if it is not."""
        if self.is_worker:
            return A_WORKER
        return ANOTHER_CHAT if self.typed and self.typed.by == "chat" else ""

    def saved(self, conversation_id: str) -> Conversation:
        owner = "" if self.objection else HOUSEHOLD.owner
        scheduled = self.typed is not None and self.typed.by == "schedule"
        return Conversation(conversation_id, owner, HOUSEHOLD.assistant, scheduled=scheduled)

    def active_path(self, conversation_id: str) -> list[Message]:
        return [Message(self.typed.message_id, "user", self.typed.words)] if self.typed else []


def execute(arguments: Json, meta: Mapping[str, object]) -> Result:
    """`meta` is the call's `_meta`, which the vendor's program fills in and the model cannot."""
    chat = _calling_chat(meta)
    result = Executor(chat, ACTORS).execute(arguments, Turn(chat.native_id, chat.vendor))
    if result.text == NOT_THE_OWNERS:
        return result._replace(text=f"{result.text} {chat.objection}")
    return result


def codex_home() -> str:
    return os.path.abspath(os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex"))


def _calling_chat(meta: Mapping[str, object]) -> Chat:
    is_worker = bool(os.environ.get("COOP_WORKER"))
    if isinstance(thread := meta.get("threadId"), str):
        turn_id = text(meta.get("x-codex-turn-metadata"), "turn_id")
        return Chat("codex", thread, codex.typed_turn(codex_home(), thread, turn_id), is_worker)
    home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    # The variable is set once, when this server starts, and /clear or /resume leaves it behind.
    session = _session_above(home) or os.environ.get("CLAUDE_CODE_SESSION_ID", "")
    call_id = text(meta.get("claudecode/toolUseId"))
    return Chat("claude", session, claude.typed_turn(home, session, call_id), is_worker)


def _session_above(claude_home: str) -> str:
    """The present chat of the Claude Code process that started this one, by its registry."""
    for pid in _ancestors():
        with contextlib.suppress(FileNotFoundError):
            entry = Path(claude_home, "sessions", f"{pid}.json").read_bytes()
            return chat_id(parsed(entry), "sessionId")
    return ""


def _ancestors() -> Iterator[int]:
    yield (pid := os.getppid())
    parents = {process.pid: process.parent for process in processes()}
    while pid := parents.pop(pid, 0):
        yield pid
