"""Who may come through a door."""

from control.models.signin import Device, Guess, Password, Ticket
from control.models.telegram import TelegramMessage, TelegramOffset
from control.models.tokens import Token

__all__ = ["Device", "Guess", "Password", "TelegramMessage", "TelegramOffset", "Ticket", "Token"]
