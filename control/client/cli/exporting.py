"""Writing the ledger out."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPResponse, IncompleteRead

from control.client.cli.frame import Cli, Failed, calling_chat
from control.client.cli.terminal import printable
from control.client.home import OPERATOR_TOKEN, coop_home
from control.client.transport import NotSent, read_token, server_url
from fleet.host.durable import replacing

FORMATS = {"jsonl": "JSON Lines", "csv": "CSV"}
# The server reads the whole ledger before it answers.
PATIENCE_SECONDS = 900


def export(cli: Cli) -> None:
    cli.argument("file", nargs="?", default="-", metavar="FILE", help="standard output if left out")
    cli.argument(
        "--format",
        type=str.lower,
        choices=FORMATS,
        help="everything as jsonl, or the todos as csv; by default csv for a FILE ending in .csv",
    )
    cli.argument("--csv", action="store_const", const="csv", dest="format", help="--format csv")
    cli.argument("--force", action="store_true", help="replace FILE if it exists")
    cli.argument("--unmasked", action="store_true", help="leave the secrets in workers' text")
    given = cli.parse()
    kind = given.format or ("csv" if given.file.lower().endswith(".csv") else "jsonl")
    lines = _download(f"as={kind}&secrets={'unmasked' if given.unmasked else 'masked'}")
    if given.file == "-":
        return _print(lines)
    size = _save(lines, given.file, given.force)
    answer = {"path": os.path.abspath(given.file), "format": kind, "bytes": size}
    wrote = f"Wrote {size:,} bytes of {FORMATS[kind]} to {printable(given.file)}."
    return cli.finish(answer, lambda: wrote)


def _print(lines: Iterator[bytes]) -> None:
    if sys.stdout.isatty():
        lines = (printable(line.decode()).encode() for line in lines)
    sys.stdout.buffer.writelines(lines)
    sys.stdout.buffer.flush()


def _save(lines: Iterator[bytes], path: str, force: bool) -> int:
    """The file appears whole or not at all, and only its owner can read it."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise Failed(f"{path} is not a plain file. Name one, or leave it out for standard output.")
    if os.path.exists(path) and not force:
        raise Failed(f"{path} exists. Choose another name, or add --force to replace it.")
    try:
        with replacing(os.path.realpath(path)) as draft, open(draft, "wb") as file:
            file.writelines(lines)
    except OSError as error:
        raise Failed(f"{path} cannot be written: {error.strerror}.") from None
    return os.path.getsize(path)


def _download(query: str) -> Iterator[bytes]:
    chat = calling_chat()
    try:
        address = server_url(coop_home()).removeprefix("http://").rstrip("/")
        with closing(HTTPConnection(address, timeout=PATIENCE_SECONDS)) as connection:
            connection.request("GET", f"/api/export?{query}", headers=_headers(chat))
            yield from _lines(connection.getresponse())
    except NotSent as error:
        raise Failed(str(error), "unreachable") from None
    except (OSError, HTTPException, ValueError) as error:
        message = f"Coop gave no whole export ({type(error).__name__}). Is `coop serve` up?"
        raise Failed(message, "unreachable") from None


def _headers(chat: str) -> dict[str, str]:
    token = read_token(os.path.join(coop_home(), OPERATOR_TOKEN))
    return {"Authorization": f"Bearer {token}", "Coop-Chat": chat}


def _lines(response: HTTPResponse) -> Iterator[bytes]:
    if response.status != 200:
        raise Failed(**json.load(response)["error"])
    yield from response
    if response.length:  # http.client takes an early end for the end
        raise IncompleteRead(b"", response.length)
