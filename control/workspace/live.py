"""The socket that tells each open page of the newest event.

Each socket tails the event table by itself, so a slow browser holds up no other. It carries no
page: a browser that hears of an event fetches what it shows, so one that was away misses nothing.
"""

import asyncio
import contextlib
from typing import Any
from urllib.parse import parse_qs

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.urls import reverse

from control.signin.guard import admits_socket
from fleet.nudges import Listener
from ledger.models import Event, Notification
from ledger.wire.fields import Json

PULSE_SECONDS = 10
NOTICES = 5
SIGNED_OUT = 4401


class Tail(AsyncJsonWebsocketConsumer):  # type: ignore[misc]
    following: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        if self.scope["path"] != "/live" or not await _admitted(self.scope):
            await self.close()
            return
        await self.accept()
        self.following = asyncio.create_task(self.follow())

    async def disconnect(self, code: int) -> None:
        if self.following:
            self.following.cancel()

    async def receive(self, **_: Any) -> None:
        """A browser has nothing to say here."""

    async def follow(self) -> None:
        after, code = _resumed_from(self.scope), None
        try:
            with contextlib.closing(Listener("events")) as listener:
                while news := await _news(self.scope, after):
                    await self.send_json(news)
                    after = news["event"]
                    await nudged(listener)
            code = SIGNED_OUT
        finally:
            # After a fault too, so that the page says so and connects again.
            with contextlib.suppress(OSError, RuntimeError):
                await self.close(code)


def _resumed_from(scope: Json) -> int | None:
    [after, *_] = parse_qs(scope["query_string"].decode("latin-1")).get("after", [""])
    return int(after) if after.isdecimal() and len(after) < 19 else None


async def nudged(listener: Listener) -> None:
    loop, heard = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(listener.fileno(), heard.set)
    try:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(heard.wait(), PULSE_SECONDS)
    finally:
        loop.remove_reader(listener.fileno())
    listener.wait(0)


def news_for(scope: Json, after: int | None) -> Json | None:
    """None once the browser is signed out."""
    if not admits_socket(scope):
        return None
    newest = Event.objects.order_by("-id").values_list("id", flat=True).first() or 0
    return {"event": newest, "notices": [] if after is None else _notices(after, newest)}


def _notices(after: int, newest: int) -> list[Json]:
    home = reverse("workspace:home")
    rows = Notification.objects.filter(event__gt=after, event__lte=newest).order_by("-event_id")
    return [
        {
            "id": row.pk,
            "heading": row.heading,
            "text": row.text,
            "url": reverse("workspace:todo", args=[row.todo_id]) if row.todo_id else home,
            "silent": row.type == Notification.Type.ACCEPTED,
        }
        for row in reversed(rows[:NOTICES])
    ]


_admitted = database_sync_to_async(admits_socket)
_news = database_sync_to_async(news_for)
application = Tail.as_asgi()
