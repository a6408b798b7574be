"""What every verb of `coop` does alike: arguments, calls to the server, and output."""

from __future__ import annotations

import json
import os
import sys

from control.client.cli.arguments import Arguments
from control.client.cli.terminal import printable
from control.client.home import OPERATOR_TOKEN, coop_home
from control.client.transport import Json, NotConfirmed, NotSent, exchange, read_token, server_url

TYPE_CHECKING = False  # a command has no time to import typing
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import SimpleNamespace
    from typing import Any

LONGEST_ADDRESS = 60_000  # the server cuts a longer request off unanswered
WORKER_REFUSAL = (
    "This chat is a worker that Coop launched, so it cannot change the ledger with `coop`. "
    "Use the `todo` command; `todo add` files a follow-up."
)


class Failed(Exception):
    def __init__(self, message: str, code: str = "failed", **details: Any) -> None:
        super().__init__(message)
        self.error = {"code": code, "message": message, **details}


def calling_chat() -> str:
    """The chat that this runs in, if any, so that the server can refuse a worker as this does."""
    if os.environ.get("COOP_WORKER"):
        raise Failed(WORKER_REFUSAL, "forbidden")
    return os.environ.get("CLAUDE_CODE_SESSION_ID") or os.environ.get("CODEX_THREAD_ID") or ""


def number(written: str) -> int:
    try:
        return int(written.strip().removeprefix("#"))
    except ValueError:
        from argparse import ArgumentTypeError

        raise ArgumentTypeError(f"{written!r} is not a number such as 12") from None


def words_or_stdin(written: str | None) -> str | None:
    if written != "-":
        return written
    from ledger.wire.fields import BODY_LIMIT

    try:
        with open(0, encoding="utf-8-sig", newline="", closefd=False) as source:
            words = source.read(BODY_LIMIT + 1)
    except UnicodeDecodeError as error:
        raise Failed(f"Standard input is not UTF-8: {error}") from None
    if len(words) > BODY_LIMIT:
        raise Failed(f"Standard input is over {BODY_LIMIT:,} characters. Shorten it.", "too_large")
    return words


class Cli:
    def __init__(self, verb: str, about: str, argv: list[str]) -> None:
        self.arguments = Arguments(f"coop {verb}", f"{about}.")
        self.argument, self.refuse = self.arguments.declare, self.arguments.refuse
        self.argument("--json", action="store_true", help="print JSON and nothing else")
        self.json = False
        self._argv = argv

    def todo_argument(self) -> None:
        self.argument("id", type=number, metavar="ID", help="the todo's number")

    def action(self, **actions: str) -> str:
        """For a verb with several actions: which one. The first is the default."""
        given = next((word for word in self._argv if not word.startswith("-")), None)
        if given and given.lower() in actions:
            self._argv.remove(given)
            self.arguments.program += f" {given.lower()}"
            self.arguments.description = f"{actions[given.lower()]}."
            return given.lower()
        listed = (f"  {name:<10}{about}" for name, about in actions.items())
        self.arguments.epilog = "\n".join(["actions:", *listed])
        if given:
            self.refuse(f"there is no action {given!r}; choose from {', '.join(actions)}")
        return next(iter(actions))

    def parse(self) -> SimpleNamespace:
        arguments = self.arguments.parse(self._argv)
        self.json = vars(arguments).pop("json")
        return arguments

    @property
    def can_ask(self) -> bool:
        return sys.stdin.isatty() and sys.stdout.isatty() and not self.json

    def command(self, name: str, /, **params: Any) -> Json:
        headers = {"Idempotency_Key": os.urandom(16).hex(), "Coop_Chat": calling_chat()}
        return self._call(f"/api/commands/{name}", params, headers)

    def read(self, path: str, /, **query: Any) -> Json:
        pairs = [f"{name}={_escaped(value)}" for name, value in query.items() if value is not None]
        if len(address := f"/api/{path}?{'&'.join(pairs)}") > LONGEST_ADDRESS:
            raise Failed("That is too much to look for. Use fewer words.", "too_large")
        return self._call(address, None, {})

    def _call(self, path: str, body: Json | None, headers: dict[str, Any]) -> Json:
        home = coop_home()
        try:
            url, token = server_url(home), read_token(os.path.join(home, OPERATOR_TOKEN))
            status, answer = exchange(url, token, path, body, User_Agent="coop", **headers)
        except NotSent as error:
            raise Failed(str(error), "unreachable") from None
        except NotConfirmed as error:
            doubt = " The change may have been made: look before you repeat it." if body else ""
            raise Failed(f"{error}{doubt}", "unreachable") from None
        if status != 200:
            raise Failed(**answer["error"])
        return answer

    def finish(self, answer: Json, describe: Callable[[], str] | None = None) -> None:
        """Print the outcome: the answer itself with --json, or else its description."""
        if self.json:
            print(json.dumps(answer))
        elif describe:
            print(describe())

    def say(self, words: str) -> None:
        """Progress, which --json leaves out."""
        if not self.json:
            print(words, flush=True)

    def fail(self, failure: Failed) -> int:
        if self.json:
            print(json.dumps({"error": failure.error}))
        else:
            print(f"coop: {printable(str(failure))}", file=sys.stderr)
        return 1


def _escaped(value: object) -> str:
    return "".join(f"%{byte:02X}" for byte in str(value).encode(errors="surrogateescape"))
