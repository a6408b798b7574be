"""The commands that work on COOP_HOME itself: their arguments, output and exit status.

Each imports its code late, since models cannot be imported until Django is set up.
"""

import json
import os
import sys
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from django.db import DatabaseError

from coopsite import service
from coopsite.boot import set_up_django
from coopsite.config import BadConfig
from ledger.wire.refusals import Forbidden, Refused


def main(argv: list[str]) -> int:
    arguments = _parser().parse_args(argv)
    try:
        return arguments.run(arguments) or 0
    except Refused as refusal:
        return _refuse(arguments, refusal)
    except (BadConfig, OSError) as error:
        return _refuse(arguments, Refused(str(error)))
    except DatabaseError as error:
        advice = "Check the database and the disk. `coop restore` replaces a damaged ledger."
        return _refuse(arguments, Refused(f"The ledger cannot be used: {error}\n{advice}"))
    except KeyboardInterrupt:
        return 130


def _refuse(arguments: Namespace, refusal: Refused) -> int:
    if "json" in arguments:
        print(json.dumps(refusal.as_json()))
    else:
        print(f"coop: {refusal.message}", file=sys.stderr)
    return 1


def _answer(arguments: Namespace, shape: object, *lines: str) -> None:
    if "json" in arguments:
        print(json.dumps(shape))
        return
    for line in lines:  # some quote a host, whose words must not steer the terminal
        print("".join(letter if letter.isprintable() else " " for letter in line))


def _parser() -> ArgumentParser:
    common = ArgumentParser(add_help=False)
    common.add_argument("--json", action="store_true", default=SUPPRESS, help="print JSON")
    parser = ArgumentParser(prog="coop", parents=[common])
    commands = parser.add_subparsers(required=True)

    def command(name: str, run: Callable[[Namespace], int | None]) -> ArgumentParser:
        added = commands.add_parser(name, parents=[common], description=run.__doc__)
        added.set_defaults(run=run)
        return added

    _add_address(command("serve", _serve))
    command("doctor", _doctor)
    backup = command("backup", _backup)
    backup.add_argument("file", type=_path, metavar="FILE")
    backup.add_argument("--force", action="store_true", help="replace FILE if it exists")
    restore = command("restore", _restore)
    restore.add_argument("file", type=_path, metavar="FILE")
    restore.add_argument("--yes", action="store_true", help="do not ask")
    command("move-to-postgres", _move_to_postgres)
    services = command("service", _service)
    services.add_argument("verb", choices=["install", "uninstall", "print"], type=str.lower)
    _add_address(services)
    return parser


def _add_address(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=_port, default=8470, help="8470 by default; 0 picks one")
    parser.add_argument("--bind", default="127.0.0.1", help="an address to listen on as well")


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ArgumentTypeError("must be a number from 0 to 65535")
    return int(text)


def _path(text: str) -> Path:
    return Path(os.path.expanduser(text)).absolute()


def _refuse_workers() -> None:
    if os.environ.get("COOP_WORKER"):
        raise Forbidden("A worker cannot change Coop itself. Ask for it with `todo ask`.")


def _serve(arguments: Namespace) -> None:
    """Run the web server, the task workers and the heartbeat until stopped."""
    from coopsite.serve.start import serve

    serve(arguments.bind, arguments.port, as_json="json" in arguments)


def _doctor(arguments: Namespace) -> int:
    """Check the ledger's invariants, the hosts and the vendors. Exit 1 on a broken invariant."""
    set_up_django()
    from coopsite import doctor

    report = doctor.examine()
    _answer(arguments, asdict(report), *doctor.describe(report))
    return 0 if report.ok else 1


def _backup(arguments: Namespace) -> None:
    """Write the whole ledger to one file. The server may be running."""
    set_up_django()
    from coopsite.storage.backups import back_up

    back_up(arguments.file, replace=arguments.force)
    _answer(arguments, {"file": str(arguments.file)}, f"Backed up to {arguments.file}")


def _restore(arguments: Namespace) -> None:
    """Put a backup in the ledger's place, and keep what it replaces. Stop the server first."""
    _refuse_workers()
    set_up_django()
    from coopsite.storage import restore

    restored = restore.restore(arguments.file, lambda todos: _confirm_restore(arguments, todos))
    _answer(arguments, asdict(restored), *restore.describe(restored))


def _confirm_restore(arguments: Namespace, todos: int) -> None:
    if arguments.yes:
        return
    if not sys.stdin.isatty() or "json" in arguments:
        raise Refused("The backup is sound. Add --yes to replace the ledger with it.")
    print(f"Replace the ledger with this backup (todos: {todos})? [y/N] ", end="", flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise Refused("Nothing was changed.")


def _move_to_postgres(arguments: Namespace) -> None:
    """Move the SQLite ledger into the empty database of database_url. Stop the server first."""
    _refuse_workers()
    set_up_django()
    from coopsite.storage.postgres import move

    todos, kept = move()
    lines = f"The ledger is in PostgreSQL (todos: {todos}).", f"The SQLite one is kept as {kept}"
    _answer(arguments, {"todos": todos, "kept": str(kept)}, *lines)


def _service(arguments: Namespace) -> None:
    """Have launchd or systemd keep Coop running, with this shell's PATH."""
    manager = service.manager()
    if arguments.verb == "print":
        text = service.definition(manager, arguments.bind, arguments.port)
        _answer(arguments, {"file": str(manager.path), "text": text}, *text.splitlines())
        return
    _refuse_workers()
    if arguments.verb == "install":
        service.install(manager, arguments.bind, arguments.port)
        lines = [f"Installed and started {manager.path}", manager.note, "To sign in: coop login"]
    else:
        service.uninstall(manager)
        lines = [f"Stopped Coop and removed {manager.path}. Workers carry on."]
    _answer(arguments, {"file": str(manager.path)}, *lines)
