"""The owner's command. It only talks to the running server, and imports what one verb needs."""

import io
import sys
from importlib import import_module

from control.client.cli.frame import Cli, Failed

# Each verb is the function of the same name in its module. Those without one work on COOP_HOME
# itself, with Django, and so lie outside this package.
VERBS: dict[str, dict[str, tuple[str | None, str]]] = {
    "Todos": {
        "add": ("running", "Write a todo down"),
        "edit": ("todos", "Change a todo"),
        "list": ("listing", "Find todos"),
        "show": ("listing", "Read a todo, its thread and what its worker is doing"),
        "inbox": ("listing", "See what needs you now"),
        "close": ("todos", "Close a todo, whoever holds it"),
        "reopen": ("todos", "Make a done todo open again"),
    },
    "Workers": {
        "options": ("running", "See the projects, hosts and open chats to run a todo with"),
        "run": ("running", "Hand todos to coding agents"),
        "plan": ("planning", "See the parts that a worker proposes, and queue them"),
        "queue": ("queue", "See and steer the todos that run when they are ready"),
        "repeat": ("repeats", "Queue a copy of a todo every day, week or month"),
        "reply": ("todos", "Add to a todo's thread, and tell its worker"),
        "tail": ("tailing", "Read what a todo's worker says and does"),
        "attach": ("attaching", "Open a worker's own terminal here, to answer its prompt"),
        "cancel": ("running", "Withdraw an assignment that no worker has accepted"),
        "steal": ("running", "Take a todo back from its worker"),
        "stop": ("running", "Stop a todo's chat"),
        "make-way": ("running", "Stop a todo that holds up the queue, and open it again"),
        "handover": ("running", "Stop a todo's chat and run the todo elsewhere"),
    },
    "Results": {
        "review": ("review", "Accept a result, send it back, get a second opinion or revert it"),
        "evidence": ("review", "See a todo's commits, check, time and tokens"),
        "usage": ("review", "See tokens and hours by day, project, vendor or model"),
    },
    "Moving in and out": {
        "import": ("importing", "Bring todos in from Beads, Backlog.md, GitHub, CSV or Coop"),
        "export": ("exporting", "Write everything as JSON Lines, or the todos as CSV"),
    },
    "Setting up": {
        "project": ("places", "Add, list and change projects"),
        "host": ("places", "Add, list and check machines"),
        "setup": ("setup", "Set up a vendor, telegram or assistant"),
        "mcp": ("access", "Serve the assistant's tool over MCP"),
        "scope": ("places", "List, rename and archive scopes"),
    },
    "Access": {
        "login": ("access", "Sign a browser in, by link, QR code or short code"),
        "token": ("access", "List, create, rotate and revoke tokens for the API"),
        "redact": ("access", "Remove a pasted secret from the whole ledger"),
    },
    "Running Coop": {
        "serve": (None, "Run Coop"),
        "doctor": (None, "Check the ledger, the hosts and the vendors' programs"),
        "backup": (None, "Copy the ledger to a file"),
        "restore": (None, "Replace the ledger with a backup"),
        "service": (None, "Keep Coop running under launchd or systemd"),
        "move-to-postgres": (None, "Move the ledger from SQLite to PostgreSQL"),
    },
}
# What other tools call them.
OTHER_NAMES = {
    **dict.fromkeys(("new", "create"), "add"),
    **dict.fromkeys(("search", "find"), "list"),
    **dict.fromkeys(("done", "complete", "delete", "remove", "rm"), "close"),
    "start": "run",
    "status": "inbox",
    "update": "edit",
}


def overview() -> str:
    lines = ["usage: coop COMMAND [--json] [--help]"]
    for group, verbs in VERBS.items():
        lines += ["", group, *(f"  {verb:<18}{about}" for verb, (_, about) in verbs.items())]
    return "\n".join(lines)


def _version() -> str:
    from importlib import metadata

    try:
        return metadata.version("coop-ledger")
    except metadata.PackageNotFoundError:
        return "(not installed)"


def _no_such_command(verb: str) -> str:
    from difflib import get_close_matches

    alike = get_close_matches(verb, [name for verbs in VERBS.values() for name in verbs], 1)
    meant = OTHER_NAMES.get(verb) or next(iter(alike), None)
    guess = f" Did you mean {meant}?" if meant else ""
    return f"coop: there is no command {verb!r}.{guess} `coop help` lists them."


def main(argv: list[str], home_verbs: str = "") -> int:
    """`home_verbs` names the module of the verbs that have none here."""
    if argv[:1] == ["--json"]:
        argv = [*argv[1:2], "--json", *argv[2:]]
    if argv[:1] == ["help"] and argv[1:] not in ([], ["--json"]):
        argv = [*argv[1:], "--help"]
    verb = argv[0].lower() if argv else "help"
    if verb in ("help", "-h", "--help"):
        print(overview())
        return 0
    if verb == "--version":
        print(f"coop {_version()}")
        return 0
    if not (found := next((verbs[verb] for verbs in VERBS.values() if verb in verbs), None)):
        print(_no_such_command(verb), file=sys.stderr)
        return 2
    module, about = found
    functions = vars(import_module(f"{__name__}.{module}" if module else home_verbs))
    # Where Python has taken the name, it ends in an underscore.
    act = functions.get(verb.replace("-", "_")) or functions[f"{verb}_"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # its encoding may lack a title's letters
    cli = Cli(verb, about, argv[1:])
    try:
        return int(act(cli) or 0)
    except Failed as failure:
        return cli.fail(failure)
    except (KeyboardInterrupt, EOFError):
        return 130
    except BrokenPipeError:
        sys.stdout = None  # or Python complains again as it flushes on the way out
        return 1
