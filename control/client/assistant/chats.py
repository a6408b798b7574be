"""A vendor's own chat as the assistant. Its own transcript is the conversation store."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

from control.client.assistant.executor import Executor, Result
from control.client.assistant.gate import HOUSEHOLD, NOT_THE_OWNERS, Conversation, Message, Turn
from fleet.vendors import vendor_named
from fleet.vendors.interface import TypedTurn
from ledger.wire.fields import Json
from ledger.wire.vendors import DEFAULT_VENDOR, REGISTRY, calling_chat, chat_named_in

ACTORS = {name: f"{name}-assistant" for name in REGISTRY}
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
    vendor, _ = chat_named_in(meta) or calling_chat() or (DEFAULT_VENDOR, "")
    is_worker = bool(os.environ.get("COOP_WORKER"))
    chat = Chat(vendor, *vendor_named(vendor).calling_turn(meta), is_worker)
    result = Executor(chat, ACTORS).execute(arguments, Turn(chat.native_id, chat.vendor))
    if result.text == NOT_THE_OWNERS:
        return result._replace(text=f"{result.text} {chat.objection}")
    return result
