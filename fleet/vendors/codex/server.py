"""A connection to Codex's daemon on a host: JSON-RPC over a WebSocket over a link."""

import itertools
import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from fleet.links.link import Link
from fleet.vendors.interface import VendorError
from fleet.vendors.note import Note
from fleet.vendors.values import listed, number, parsed, pick, text
from ledger.wire.vendors import CODEX

Call = tuple[str, Mapping[str, object]]
HELLO = {"clientInfo": {"name": "coop", "version": "0"}, "capabilities": {"experimentalApi": True}}
SECONDS = 30


class Refused(VendorError):
    """The daemon answered with an error, so the call had no effect."""


class NoAnswer(VendorError):
    """The call may or may not have taken effect."""


class Server:
    """It sends calls and nothing else: any answer to a request would decide a person's prompt."""

    def __init__(self, link: Link, path: str, seconds: float = SECONDS) -> None:
        self.seconds = seconds
        self.requests: list[object] = []  # what the daemon is asking a person
        self._ids = itertools.count(1)
        self._open = ExitStack()
        channel = self._open.enter_context(link.connect(path))
        with self._talking():
            self._socket = self._open.enter_context(
                connect(
                    "ws://localhost/",
                    sock=channel,
                    open_timeout=seconds,
                    close_timeout=1,
                    ping_interval=None,
                    max_size=None,
                    max_queue=None,
                )
            )
            self.call("initialize", **HELLO)
            self._socket.send(json.dumps({"method": "initialized"}))

    def close(self) -> None:
        self._open.close()

    def call(self, method: str, **params: object) -> object:
        (answer,) = self._exchange([(method, params)])
        if error := pick(answer, "error"):
            raise Refused(f"Codex refused {method}: {text(error, 'message')}")
        return pick(answer, "result")

    def attempt(self, method: str, **params: object) -> object:
        """Like `call`, but a refusal gives None."""
        return self.attempt_all([(method, params)])[0]

    def attempt_all(self, calls: Sequence[Call]) -> list[object]:
        """Many calls in one round trip."""
        return [pick(answer, "result") for answer in self._exchange(calls)]

    def pages(self, method: str, **params: object) -> list[object]:
        found = listed(page := self.call(method, **params), "data")
        while cursor := text(page, "nextCursor"):
            found += listed(page := self.call(method, **params, cursor=cursor), "data")
        return found

    def threads(self, native_ids: Sequence[str]) -> dict[str, object]:
        """Those that the daemon knows. Reading loads none."""
        answers = self.attempt_all([("thread/read", {"threadId": each}) for each in native_ids])
        found = zip(native_ids, (pick(answer, "thread") for answer in answers), strict=True)
        return {native_id: thread for native_id, thread in found if thread}

    def loaded_threads(self) -> dict[str, object]:
        threads = self.threads([text(each) for each in self.pages("thread/loaded/list")])
        return {key: thread for key, thread in threads.items() if status(thread) != "notLoaded"}

    def listen(self, seconds: float) -> None:
        """Wait for one more message."""
        with self._talking():
            try:
                self._receive(seconds)
            except TimeoutError:
                return

    def _exchange(self, calls: Sequence[Call]) -> list[object]:
        ids = [next(self._ids) for _ in calls]
        answers: dict[object, object] = {}
        deadline = time.monotonic() + self.seconds
        with self._talking():
            for each, (method, params) in zip(ids, calls, strict=True):
                self._socket.send(json.dumps({"id": each, "method": method, "params": params}))
            while len(answers) < len(ids):
                answer = self._receive(deadline - time.monotonic())
                if pick(answer, "id") in ids:
                    answers[pick(answer, "id")] = answer
        return [answers[each] for each in ids]

    def _receive(self, seconds: float) -> object:
        """An answer, or None. The daemon's own requests have ids that can equal ours."""
        message = parsed(self._socket.recv(max(seconds, 0)))
        if pick(message, "method") is None:
            return message
        if pick(message, "id") is not None:
            self.requests.append(message)
        return None

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except (OSError, WebSocketException, Refused) as error:
            self.close()
            raise NoAnswer(
                f"The Codex daemon did not answer ({error}). If that lasts, run "
                "`codex app-server daemon restart` on its host."
            ) from error


def status(thread: object) -> str:
    """notLoaded, idle, active or systemError; empty without a thread."""
    return text(thread, "status", "type")


def is_loaded(thread: object) -> bool:
    return thread is not None and status(thread) != "notLoaded"


def is_waiting(thread: object) -> bool:
    return bool(listed(thread, "status", "activeFlags"))


def subagents(threads: Mapping[str, object], native_id: str) -> dict[str, object]:
    """A thread's subagents at any depth share its id as their session's."""
    return {
        key: thread
        for key, thread in threads.items()
        if key != native_id and text(thread, "sessionId") == native_id
    }


def join_daemon(link: Link, seconds: float = SECONDS) -> Server | None:
    """None when the daemon is not running."""
    path = f"{link.facts.homes[CODEX.name]}/app-server-control/app-server-control.sock"
    return _join(link, path, seconds)


def _join(link: Link, path: str, seconds: float = SECONDS) -> Server | None:
    try:
        return Server(link, path, seconds)
    except (FileNotFoundError, ConnectionRefusedError):
        return None
    except OSError as error:
        raise NoAnswer(f"The Codex daemon's socket cannot be opened: {error}") from error


@contextmanager
def running_daemon(link: Link, seconds: float = SECONDS) -> Iterator[Server | None]:
    server = join_daemon(link, seconds)
    try:
        yield server
    finally:
        if server:
            server.close()


@contextmanager
def started_daemon(link: Link) -> Iterator[Server]:
    server = join_daemon(link) or _start(link)
    try:
        yield server
    finally:
        server.close()


@contextmanager
def any_server(link: Link) -> Iterator[Server]:
    """The daemon if it runs, or else a server of Coop's own for the moment. A daemon that Coop
    started would give its environment and Coop's name to the owner's own chats."""
    with ExitStack() as stack:
        server = join_daemon(link) or _start_private(link, stack)
        stack.callback(server.close)
        yield server


def _start_private(link: Link, stack: ExitStack) -> Server:
    folder = link.run(["mktemp", "-d", "/tmp/coop-codex.XXXXXX"]).out.strip()  # a short path
    if not folder:
        raise VendorError(f"No folder can be made in /tmp on {link.host}. Check its disk.")
    stack.callback(link.run, ["rm", "-rf", folder])
    command = [program(link), "app-server", "--listen", f"unix://{folder}/socket"]
    pid = link.start(command, cwd=link.facts.home)
    stack.callback(lambda: link.end(link.processes([pid]) + link.children(pid)))
    deadline = time.monotonic() + SECONDS
    while link.living([pid]) and time.monotonic() < deadline:
        if server := _join(link, f"{folder}/socket"):
            return server
        time.sleep(0.05)
    raise VendorError(f"Codex did not start on {link.host}. `codex app-server` there says why.")


def daemon_pid(link: Link) -> int:
    """0 if none is on record."""
    try:
        record = link.read(f"{link.facts.homes[CODEX.name]}/app-server-daemon/daemon.pid")
    except FileNotFoundError:
        return 0
    return number(parsed(record), "pid")


def daemon_note(link: Link) -> Note:
    """Which daemon Coop started, and so may stop."""
    return Note(link, "codex/daemon", link.facts.homes[CODEX.name])


def program(link: Link) -> str:
    if found := link.which("codex"):
        return found
    raise VendorError(
        f"Codex is not installed on {link.host}. Run `npm install -g @openai/codex` there, "
        "then `codex login`."
    )


def _start(link: Link) -> Server:
    # The first start copies 400 MB. The daemon keeps its folder, so that must be one that lasts.
    command = [program(link), "app-server", "daemon", "start"]
    ran = link.run(command, cwd=link.facts.home, seconds=90)
    if server := join_daemon(link):
        daemon_note(link).write(pid=daemon_pid(link))
        return server
    said = " ".join(line for line in ran.err.splitlines() if not line.startswith("{"))
    raise VendorError(
        f"The Codex daemon did not start on {link.host}: {said or 'it gave no reason'}. "
        "Try `codex app-server daemon start` there."
    )
