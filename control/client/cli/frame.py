"""What every verb of `coop` does alike: arguments, calls to the server, and output."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Collection
from typing import Any

from control.client.cli.arguments import Parser
from control.client.cli.terminal import one_line, printable
from control.client.home import OPERATOR_TOKEN, coop_home
from control.client.transport import NotConfirmed, NotSent, exchange, read_token, server_url
from ledger.wire import vendors
from ledger.wire.fields import BODY_LIMIT, Json
from ledger.wire.operations import OPERATIONS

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
    chat = vendors.calling_chat()
    return chat[1] if chat else ""


def words_or_stdin(written: str | None) -> str | None:
    if written != "-":
        return written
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
        self.arguments = Parser(f"coop {verb}", f"{about}.")
        self.argument, self.refuse = self.arguments.declare, self.arguments.error
        self.argument("--json", action="store_true", help="print JSON and nothing else")
        self.json = False
        self._argv = argv

    def action(self, **actions: str) -> str:
        """For a verb with several actions: which one. The first is the default."""
        given = next((word for word in self._argv if not word.startswith("-")), None)
        if given and given.lower() in actions:
            self._argv.remove(given)
            self.arguments.prog += f" {given.lower()}"
            self.arguments.description = f"{actions[given.lower()]}."
            return given.lower()
        width = max(map(len, actions)) + 2
        listed = (f"  {name:<{width}}{about}" for name, about in actions.items())
        self.arguments.epilog = "\n".join(["actions:", *listed])
        if given:
            self.refuse(f"there is no action {given!r}; choose from {', '.join(actions)}")
        return next(iter(actions))

    def parse(self) -> Namespace:
        arguments = self.arguments.read(self._argv)
        self.json = vars(arguments).pop("json")
        return arguments

    def request(self, name: str, *words: str, without: Collection[str] = ()) -> Json:
        """Parse an operation's fields, `words` as positional ones, and the verb's own arguments."""
        fields = OPERATIONS[name].fields
        self.arguments.declare_fields(fields, words, without)
        given = vars(self.parse())
        for key in fields.keys() & given.keys():
            if f"{key}..." in words:
                given[key] = " ".join(given[key])
            if fields[key].is_long:
                given[key] = words_or_stdin(given[key])
            if given[key] == []:
                given[key] = None
        return given

    def call(self, name: str, *words: str, without: Collection[str] = ()) -> Json:
        """Parse an operation's fields, and give its answer."""
        given = self.request(name, *words, without=without)
        return (self.command if OPERATIONS[name].writes else self.read)(name, **given)

    @property
    def can_ask(self) -> bool:
        return sys.stdin.isatty() and sys.stdout.isatty() and not self.json

    def command(self, name: str, /, **params: Any) -> Json:
        headers = {"Idempotency_Key": os.urandom(16).hex(), "Coop_Chat": calling_chat()}
        return self._call(f"/api/commands/{name}", params, headers)

    def read(self, path: str, /, **query: Any) -> Json:
        asked = {k: v for k, v in query.items() if v is not None and f"{{{k}}}" not in path}
        pairs = [f"{name}={_escaped(value)}" for name, value in asked.items()]
        if len(address := f"/api/{path.format(**query)}?{'&'.join(pairs)}") > LONGEST_ADDRESS:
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

    def tell(self, answer: Json) -> None:
        """Finish with an answer that has a message of its own."""
        self.finish(answer, lambda: one_line(answer["message"]))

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
