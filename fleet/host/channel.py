"""Calls in both directions over one byte stream, as JSON lines."""

from __future__ import annotations

import contextlib
import errno
import itertools
import json
import threading
import time
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Mapping
from queue import Empty, SimpleQueue
from typing import Any


class Closed(Exception):
    """The call was never sent."""


class Unanswered(Exception):
    """The call was sent, and the channel closed or the deadline passed."""


class Failed(Exception):
    """The other side's handler raised something other than an OSError."""


def in_background(work: Callable[..., object], *args: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=args, daemon=True)
    thread.start()
    return thread


def describe(error: Exception) -> dict[str, Any]:
    if not isinstance(error, OSError):
        return {"kind": type(error).__name__, "text": str(error)}
    # By name, because macOS and Linux number their errors differently.
    name = errno.errorcode.get(error.errno or errno.ETIMEDOUT, "EIO")
    return {"errno": name, "text": error.strerror or str(error), "path": error.filename}


def rebuild(error: Mapping[str, Any]) -> Exception:
    if "errno" in error:
        return OSError(getattr(errno, error["errno"], errno.EIO), error["text"], error["path"])
    return Failed(f"{error['kind']}: {error['text']}")


class Channel:
    def __init__(
        self,
        receive: Callable[[int], bytes],
        send: Callable[[bytes], object],
        handlers: Mapping[str, Callable[..., Any]],
    ) -> None:
        self.closed = threading.Event()
        self.heard_at = time.monotonic()
        self._receive = receive
        self._send = send
        self._handlers = handlers
        self._numbers = itertools.count(1)
        self._waiting: dict[int, SimpleQueue[dict[str, Any] | None]] = {}
        # One thread writes, so a peer that has stopped reading holds no caller past its deadline.
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()

    def open(self) -> None:
        in_background(self._read)
        in_background(self._write)

    def close(self) -> None:
        self.closed.set()
        self._outbox.put(None)
        for answers in list(self._waiting.values()):
            answers.put(None)

    def call(self, name: str, args: Mapping[str, Any], seconds: float | None) -> Any:
        number = next(self._numbers)
        answers = self._waiting[number] = SimpleQueue()
        try:
            if self.closed.is_set():
                raise Closed
            self._post({"id": number, "call": name, "args": args})
            answer = answers.get(timeout=seconds)
        except Empty:
            answer = None
        finally:
            del self._waiting[number]
        if answer is None:
            raise Unanswered
        if "error" in answer:
            raise rebuild(answer["error"])
        return answer["value"]

    def _post(self, message: Mapping[str, Any]) -> None:
        # The first newline ends whatever a login script's background job has printed.
        self._outbox.put(f"\n{json.dumps(message)}\n".encode())

    def _write(self) -> None:
        with contextlib.suppress(OSError, EOFError):
            for data in iter(self._outbox.get, None):
                self._send(data)
        self.close()

    def _read(self) -> None:
        with contextlib.suppress(OSError, EOFError):
            for line in self._lines():
                if line.startswith((b'{"id": ', b'{"answers": ')):
                    with contextlib.suppress(ValueError):
                        self._dispatch(json.loads(line))
        self.close()

    def _lines(self) -> Iterator[bytes]:
        unfinished: list[bytes] = []
        while data := self._receive(1 << 18):
            self.heard_at = time.monotonic()
            *ends, rest = data.split(b"\n")
            for end in ends:
                yield b"".join([*unfinished, end])
                unfinished = []
            unfinished.append(rest)

    def _dispatch(self, message: dict[str, Any]) -> None:
        if "call" in message:
            in_background(self._answer, message)
        elif answers := self._waiting.get(message.get("answers", 0)):
            answers.put(message)

    def _answer(self, message: dict[str, Any]) -> None:
        try:
            value = self._handlers[message["call"]](**message["args"])
            self._post({"answers": message["id"], "value": value})
        except Exception as error:
            self._post({"answers": message["id"], "error": describe(error)})


def pack(data: bytes) -> str:
    return b64encode(data).decode()


def unpack(text: str) -> bytes:
    return b64decode(text)
