"""Coop's operations, on behalf of one message or press."""

import os
from dataclasses import dataclass, replace

from control.client.assistant import Client
from control.client.home import TELEGRAM_TOKEN, coop_home
from ledger.wire.fields import Json
from ledger.wire.operations.declaration import TELEGRAM


@dataclass(frozen=True)
class Door:
    client: Client
    chat_id: int
    message_id: int | str  # the same one asking the same thing is the same request
    quote: str

    def ask(self, operation: str, /, **params: object) -> Json:
        source = {
            "surface": TELEGRAM,
            "conversation_id": self.chat_id,
            "message_id": self.message_id,
            "quote": self.quote,
        }
        body = {"operation": operation, "params": params, "source": source}
        return replace(self.client, token_file=self._token_file()).ask("/api/telegram", body)

    def card(self, todo_id: object) -> Json:
        return self.ask("todos/{id}/card", id=todo_id)

    def _token_file(self) -> str:
        """Beside the assistant's, wherever the client looks for that."""
        named = self.client.token_file
        home = os.path.dirname(named) if named else self.client.home or coop_home()
        return os.path.join(home, TELEGRAM_TOKEN)
