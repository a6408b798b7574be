"""What the outbox asks of a way to reach the owner."""

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Notice:
    """A notification as it leaves. It is plain text, with its secrets masked."""

    type: str
    todo_id: int
    heading: str  # "#12 Fix the tab strip (mini)"
    text: str  # its last line says where to answer, if there is such a place
    silent: bool
    about_queue: bool = False  # its todo is only the last that ran, and must get no reply
    notification_id: int = 0  # a digest has none
    lists: tuple[int, ...] = ()  # the todos that a digest names
    hushed: bool = False  # in quiet hours: a channel that cannot be silent leaves it to the digest


class NotSent(Exception):
    """It is tried again later. The message is stored and logged, so it names no secret."""

    def __init__(self, problem: str, retry_after: float = 0) -> None:
        super().__init__(problem)
        self.retry_after = retry_after


class Unsendable(NotSent):
    """The service will never take this one message, so the next ones go ahead without it."""


class Channel(Protocol):
    @property
    def name(self) -> str:
        """The same across restarts, different for another recipient, and free of secrets."""

    def send(self, notice: Notice) -> None:
        """Raises NotSent. Must have a time-out."""
