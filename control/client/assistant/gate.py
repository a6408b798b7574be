"""The gate: it proves which saved message a call came from, or refuses the call."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ledger.wire.fields import Json, storable
from ledger.wire.refusals import Forbidden

NO_CONVERSATION = "Coop control needs a conversation."
UNATTENDED = "Scheduled and Council turns cannot use conversation control."
NOT_THE_OWNERS = "Coop control belongs to Dad's Pippa conversations."
SIDEKICK = "Coop control requires Dad's own conversation, not a Sidekick."
UNSAVED = "The source user turn must be saved first."
QUOTE_LIMIT = 2000


class Conversation(NamedTuple):
    """A conversation as it is saved. Its title plays no part."""

    id: str
    owner: str
    assistant: str
    external_id: str = ""
    council: bool = False
    scheduled: bool = False
    sidekick: bool = False


class Message(NamedTuple):
    id: str | None  # None until it is saved
    role: str  # "user" only for what a person wrote, never for a tool's result
    text: str = ""


class ConversationStore(Protocol):
    def saved(self, conversation_id: str) -> Conversation | None: ...

    def active_path(self, conversation_id: str) -> Sequence[Message]:
        """The branch that is being answered, oldest first. Its newest part is enough."""


class Turn(NamedTuple):
    """What the assistant's own loop knows of the turn in hand. No part comes from the model."""

    conversation_id: str | None
    model: str = ""
    council: bool = False
    scheduled: bool = False
    # When `conversation_id` is an app's panel: the conversation that the panel hands its turns to.
    panel_for: str | None = None


class Household(NamedTuple):
    """What the store calls the owner and the assistant, and Master Chief's external id."""

    owner: str = "dad"
    assistant: str = "pippa"
    master_chief: str = "master-chief"

    def is_master_chief(self, conversation: Conversation | None) -> bool:
        external_id = conversation.external_id if conversation else ""
        return bool(external_id) and external_id == self.master_chief


HOUSEHOLD = Household()


def source_context(store: ConversationStore, turn: Turn, household: Household = HOUSEHOLD) -> Json:
    """The facade's `source`, without its actor. Raises Forbidden at the first check that fails."""
    if not turn.conversation_id:
        raise Forbidden(NO_CONVERSATION)
    typed_in = store.saved(turn.conversation_id)
    behind_panel = store.saved(turn.panel_for) if turn.panel_for else None
    conversation = behind_panel if household.is_master_chief(behind_panel) else typed_in
    if any(each and (each.council or each.scheduled) for each in (turn, typed_in, conversation)):
        raise Forbidden(UNATTENDED)
    if not conversation or not _belongs(household, conversation, typed_in or conversation):
        raise Forbidden(NOT_THE_OWNERS)
    if (conversation.sidekick or turn.panel_for) and not household.is_master_chief(conversation):
        raise Forbidden(SIDEKICK)
    return _newest_user_message(store, conversation.id)


def _belongs(household: Household, conversation: Conversation, typed_in: Conversation) -> bool:
    is_owners = conversation.owner == typed_in.owner == household.owner
    return is_owners and conversation.assistant == household.assistant


def _newest_user_message(store: ConversationStore, conversation_id: str) -> Json:
    path = reversed(store.active_path(conversation_id))
    message = next((each for each in path if each.role == "user"), None)
    if message is None or message.id in (None, ""):
        raise Forbidden(UNSAVED)
    return {
        "surface": "pippa",
        "conversation_id": conversation_id,
        "message_id": message.id,
        "quote": storable(message.text[:QUOTE_LIMIT]) or None,
    }
