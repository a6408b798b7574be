"""The socket that carries the owner's keys to a worker's terminal, and its drawing back.

Binary frames are keys one way and drawing the other. In text frames, a viewer sends
`{"size": [columns, rows]}` and `{"drawn": bytes}`, and is last told `{"ended": words, "failed"}`.
"""

import asyncio
import contextlib
import re
from typing import Annotated, Any
from urllib.parse import parse_qsl

import msgspec
from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer

from control.terminal.opening import open_terminal, viewer_of
from control.workspace.live import nudged
from fleet.host.terminals import PIECE, resized, typed
from fleet.nudges import Listener
from ledger.commands.core import Origin
from ledger.wire import terms
from ledger.wire.fields import normalise, number
from ledger.wire.refusals import Refused, Unauthorized

PATH = re.compile(r"/live/terminal/([^/]+)")
MOST_CELLS = 1000
MOST_UNDRAWN = 1 << 17  # then the program waits for its viewer, and nothing piles up between
FIELDS = {
    "id": terms.TODO,
    "columns": number("The terminal's width.", 1, MOST_CELLS).optional(80),
    "rows": number("Its height.", 1, MOST_CELLS).optional(24),
    "chat": number("The session that the viewer means."),
}
ENDED = "The terminal has closed. That does not stop the worker."

Cells = Annotated[int, msgspec.Meta(ge=1, le=MOST_CELLS)]


class Report(msgspec.Struct):
    size: tuple[Cells, Cells] | None = None
    drawn: Annotated[int, msgspec.Meta(ge=0)] = 0


class Relay(AsyncJsonWebsocketConsumer):  # type: ignore[misc]
    attending: asyncio.Task[None] | None = None
    keyboard: asyncio.StreamWriter | None = None
    undrawn = 0

    async def connect(self) -> None:
        self.caught_up, self.has_left = asyncio.Event(), asyncio.Event()
        if not (origin := await _viewer_of(self.scope)):
            await self.close()
            return
        await self.accept()
        self.attending = asyncio.create_task(self.attend(origin))

    async def disconnect(self, code: int) -> None:
        self.has_left.set()
        if self.attending:
            await self.attending  # not cancelled: a terminal that is still opening must be closed

    async def receive(self, text_data: str = "", bytes_data: bytes = b"", **_: Any) -> None:
        if not self.keyboard or self.keyboard.is_closing():
            return  # a key that was pressed blind must answer nothing
        try:
            report = msgspec.json.decode(text_data or "{}", type=Report)
        except msgspec.DecodeError as error:
            await self.end(f"That is no message for a terminal: {error}.", failed=True)
            return
        self.undrawn -= report.drawn
        self.caught_up.set()
        if report.size:
            self.keyboard.write(resized(*report.size))
        if bytes_data:
            self.keyboard.write(typed(bytes_data))
        with contextlib.suppress(OSError):
            await self.keyboard.drain()

    async def attend(self, origin: Origin) -> None:
        try:
            with contextlib.closing(Listener("events")) as events:
                await self.carry(origin, events)
        except Refused as refusal:
            await self.end(refusal.message, failed=True)
        finally:
            await self.end(ENDED, failed=False)

    async def carry(self, origin: Origin, events: Listener) -> None:
        asked = dict(parse_qsl(self.scope["query_string"].decode("latin-1")))
        asked["id"] = self.scope["path"].rpartition("/")[2]
        wanted = {"chat": None, **normalise(FIELDS, asked, "A terminal")}
        stream, close = await _open_terminal(self.scope, origin, **wanted)
        screen, self.keyboard = await asyncio.open_connection(sock=stream, limit=PIECE)
        endings = (self.draw(screen), self.guard(events), self.has_left.wait())
        tasks = [asyncio.create_task(each) for each in endings]
        try:
            ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            ended.pop().result()
        finally:
            self.keyboard.transport.abort()
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            await asyncio.to_thread(close)

    async def draw(self, screen: asyncio.StreamReader) -> None:
        with contextlib.suppress(OSError, RuntimeError):
            while drawing := await screen.read(PIECE):
                self.undrawn += len(drawing)
                await self.send(bytes_data=drawing)
                while self.undrawn > MOST_UNDRAWN:
                    self.caught_up.clear()
                    await self.caught_up.wait()

    async def guard(self, events: Listener) -> None:
        """Signing a device out is an event, and so is the end of a token."""
        while await _viewer_of(self.scope):
            await nudged(events)
        raise Unauthorized("You were signed out, so the terminal has closed.")

    async def end(self, words: str, failed: bool) -> None:
        with contextlib.suppress(OSError, RuntimeError):  # it is closed already
            await self.send_json({"ended": words, "failed": failed}, close=True)


_viewer_of = database_sync_to_async(viewer_of)
# On a thread of its own, or a slow host would hold up every socket's queries.
_open_terminal = database_sync_to_async(open_terminal, thread_sensitive=False)
application = Relay.as_asgi()
