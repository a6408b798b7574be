"""The `coop` tool for an assistant: declare it to a model, and execute the model's calls."""

from control.client.assistant.client import Client
from control.client.assistant.declaration import (
    anthropic_tool,
    gemini_tool,
    openai_responses_tool,
    openai_tool,
)
from control.client.assistant.executor import Executor, Result
from control.client.assistant.gate import (
    Conversation,
    ConversationStore,
    Household,
    Message,
    Turn,
    source_context,
)
from control.client.assistant.master_chief import with_appendix
from control.client.transport import NotConfirmed, NotSent
from ledger.wire.refusals import Refused

__all__ = [
    "Client",
    "Conversation",
    "ConversationStore",
    "Executor",
    "Household",
    "Message",
    "NotConfirmed",
    "NotSent",
    "Refused",
    "Result",
    "Turn",
    "anthropic_tool",
    "gemini_tool",
    "openai_responses_tool",
    "openai_tool",
    "source_context",
    "with_appendix",
]
