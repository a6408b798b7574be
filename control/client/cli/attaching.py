"""`coop attach`: a worker's own terminal in this one, whichever host it runs on."""

import contextlib
import json
import os
import select
import shutil
import signal
import sys
import termios
import threading
import tty
from collections.abc import Iterator

from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import ClientConnection, connect

from control.client.cli.arguments import number
from control.client.cli.frame import Cli, Failed, calling_chat
from control.client.cli.terminal import one_line
from control.client.home import OPERATOR_TOKEN, coop_home
from control.client.transport import Json, NotSent, read_token, server_url

# Ctrl-], as it is sent plainly and in each of the two protocols that a program may switch on.
LEAVE = (b"\x1d", b"\x1b[93;5u", b"\x1b[27;5;93~")
LEFT = {"ended": "You have left the terminal. That does not stop the worker.", "failed": False}
CUT = {"ended": "The connection to Coop was cut. That does not stop the worker.", "failed": True}
# A program that is hung up cannot undo its modes: key protocols, mouse, focus, paste, its screen.
RESTORE = (
    "\x1b[<u\x1b[>4m\x1b[?1000;1002;1003;1004;1006;2004;2026;2031l\x1b7\x1b[r\x1b8"
    "\x1b[?1047l\x1b[0m\x1b[?25h\x1b[999B\r\n"
)


def attach(cli: Cli) -> None:
    cli.argument("id", type=number, metavar="ID")
    todo_id, chat = cli.parse().id, calling_chat()
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Failed(f"This needs a terminal. `coop tail {todo_id}` prints the conversation.")
    cli.say(f"Opening the chat of #{todo_id}. Ctrl-] leaves it; Esc and Ctrl-C go to the worker.")
    with _connected(todo_id, chat) as coop, _raw_keys():
        ending = _relay(coop)
    if ending["failed"]:
        raise Failed(ending["ended"])
    cli.finish({"message": ending["ended"]}, lambda: one_line(ending["ended"]))


def _connected(todo_id: int, chat: str) -> ClientConnection:
    home, (columns, rows) = coop_home(), shutil.get_terminal_size()
    try:
        url, token = server_url(home), read_token(os.path.join(home, OPERATOR_TOKEN))
        return connect(
            f"ws{url.removeprefix('http')}/live/terminal/{todo_id}?columns={columns}&rows={rows}",
            additional_headers={"Authorization": f"Bearer {token}", "Coop-Chat": chat},
            user_agent_header="coop",
            proxy=None,
        )
    except (NotSent, OSError, WebSocketException) as error:
        raise Failed(f"Coop opened no terminal: {error}", "unreachable") from None


@contextlib.contextmanager
def _raw_keys() -> Iterator[None]:
    before = termios.tcgetattr(0)
    tty.setraw(0)
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSAFLUSH, before)


def _relay(coop: ClientConnection) -> Json:
    """Gives how it ended."""
    ending, (woken, wake) = dict(LEFT), os.pipe()
    signal.signal(signal.SIGWINCH, lambda *_: os.write(wake, b"w"))
    drawing = threading.Thread(target=_draw, args=(coop, ending, wake), daemon=True)
    drawing.start()
    with contextlib.suppress(ConnectionClosed):
        while True:
            if woken not in select.select([0, woken], [], [])[0]:
                if not (keys := os.read(0, 1 << 14)) or any(each in keys for each in LEAVE):
                    break
                coop.send(keys)
            elif os.read(woken, 1) == b"w":
                coop.send(json.dumps({"size": list(shutil.get_terminal_size())}))
            else:
                break
    coop.close()
    drawing.join()
    return ending


def _draw(coop: ClientConnection, ending: Json, wake: int) -> None:
    has_drawn = False
    try:
        for message in coop:
            if isinstance(message, str):
                ending.update(json.loads(message))
                continue
            has_drawn = True
            sys.stdout.buffer.write(message)
            sys.stdout.buffer.flush()
            with contextlib.suppress(ConnectionClosed):
                coop.send(json.dumps({"drawn": len(message)}))
    except ConnectionClosed:
        ending.update(CUT)
    finally:
        print(RESTORE if has_drawn else "", end="", flush=True)
        os.write(wake, b".")
