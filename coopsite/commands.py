"""The verbs of `coop` that work on COOP_HOME itself, and need no running server.

Each imports its code late, since models cannot be imported until Django is set up.
"""

import os
import sys
from argparse import ArgumentTypeError
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from django.db import DatabaseError

from control.client.cli.frame import Cli, Failed
from control.client.cli.terminal import printable
from control.client.transport import Json
from coopsite import service as services
from coopsite.boot import set_up_django
from coopsite.config import BadConfig
from ledger.wire.refusals import Forbidden, Refused


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        raise Failed(refusal.message, refusal.code, **refusal.details) from None
    except (BadConfig, OSError) as error:
        raise Failed(str(error), Refused.code) from None
    except DatabaseError as error:
        advice = "Check the database and the disk. `coop restore` replaces a damaged ledger."
        raise Failed(f"The ledger cannot be used: {error}\n{advice}", Refused.code) from None


def _finish(cli: Cli, answer: Json, *lines: str) -> None:
    cli.finish(answer, lambda: "\n".join(printable(line.replace("\n", " ")) for line in lines))


def _address_arguments(cli: Cli) -> None:
    cli.argument("--port", type=_port, default=8470, help="8470 by default; 0 picks one")
    cli.argument("--bind", default="127.0.0.1", help="an address to listen on as well")


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ArgumentTypeError("must be a number from 0 to 65535")
    return int(text)


def _path(text: str) -> Path:
    return Path(os.path.expanduser(text)).absolute()


def _refuse_workers() -> None:
    if os.environ.get("COOP_WORKER"):
        raise Forbidden("A worker cannot change Coop itself. Ask for it with `todo ask`.")


@_explained()
def serve(cli: Cli) -> None:
    cli.arguments.epilog = "It runs the web server, task workers and heartbeat until it is stopped."
    _address_arguments(cli)
    given = cli.parse()
    from coopsite.serve import start

    start.serve(given.bind, given.port, as_json=cli.json)


@_explained()
def doctor(cli: Cli) -> int:
    cli.arguments.epilog = "It exits with 1 if one of the ledger's invariants is broken."
    cli.parse()
    set_up_django()
    from coopsite.doctor import describe, examine

    report = examine()
    _finish(cli, asdict(report), *describe(report))
    return 0 if report.ok else 1


@_explained()
def backup(cli: Cli) -> None:
    cli.arguments.epilog = "The server may be running."
    cli.argument("file", type=_path, metavar="FILE")
    cli.argument("--force", action="store_true", help="replace FILE if it exists")
    given = cli.parse()
    set_up_django()
    from coopsite.storage.backups import back_up

    back_up(given.file, replace=given.force)
    _finish(cli, {"file": str(given.file)}, f"Backed up to {given.file}")


@_explained()
def restore(cli: Cli) -> None:
    cli.arguments.epilog = "Stop the server first. What is replaced is kept."
    cli.argument("file", type=_path, metavar="FILE")
    cli.argument("--yes", action="store_true", help="do not ask")
    given = cli.parse()
    _refuse_workers()
    set_up_django()
    from coopsite.storage.restore import describe, restore

    restored = restore(given.file, lambda todos: None if given.yes else _confirm(cli, todos))
    _finish(cli, asdict(restored), *describe(restored))


def _confirm(cli: Cli, todos: int) -> None:
    if not sys.stdin.isatty() or cli.json:
        raise Refused("The backup is sound. Add --yes to replace the ledger with it.")
    print(f"Replace the ledger with this backup (todos: {todos})? [y/N] ", end="", flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise Refused("Nothing was changed.")


@_explained()
def move_to_postgres(cli: Cli) -> None:
    cli.arguments.epilog = "Stop the server first. The database of database_url must be empty."
    cli.parse()
    _refuse_workers()
    set_up_django()
    from coopsite.storage.postgres import move

    todos, kept = move()
    lines = f"The ledger is in PostgreSQL (todos: {todos}).", f"The SQLite one is kept as {kept}"
    _finish(cli, {"todos": todos, "kept": str(kept)}, *lines)


@_explained()
def service(cli: Cli) -> None:
    cli.arguments.epilog = "The service gets this shell's PATH."
    cli.argument("verb", choices=["install", "uninstall", "print"], type=str.lower)
    _address_arguments(cli)
    given, manager = cli.parse(), services.manager()
    if given.verb == "print":
        text = services.definition(manager, given.bind, given.port)
        _finish(cli, {"file": str(manager.path), "text": text}, *text.splitlines())
        return
    _refuse_workers()
    if given.verb == "install":
        services.install(manager, given.bind, given.port)
        lines = [f"Installed and started {manager.path}", manager.note, "To sign in: coop login"]
    else:
        services.uninstall(manager)
        lines = [f"Stopped Coop and removed {manager.path}. Workers carry on."]
    _finish(cli, {"file": str(manager.path)}, *lines)
