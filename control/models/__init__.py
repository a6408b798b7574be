"""Who may come through a door."""

from control.models.tokens import Token

__all__ = ["Token"]
