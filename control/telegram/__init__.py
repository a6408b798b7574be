"""`/coop` in Telegram. The handler imports no Django, so another bot can call it."""

from control.telegram.handler import Reply, handle_update

__all__ = ["Reply", "handle_update"]
