"""Projects, hosts and scopes."""

import contextlib
import posixpath
import re
from typing import Any
from urllib.parse import urlsplit

from ledger.wire import terms
from ledger.wire.fields import Shape, choice, flag, line, many, name, number, quoted, switch, text
from ledger.wire.operations.declaration import (
    OPERATOR,
    WITH_TELEGRAM,
    Operation,
    command,
    read,
)
from ledger.wire.refusals import Refused
from ledger.wire.run_options import EFFORTS, VENDOR
from ledger.wire.vendors import REGISTRY, SET_UP

NAME = name("Its name.").needed()
WHERE: Shape = {"host": terms.HOST.optional(terms.OFFICE)}
RISK = (
    "The check runs the worker's code as you, with no prompt. Only in an unattended project does "
    "it run in a sandbox."
)
UNATTENDED = (
    "Workers edit, run any command and commit unasked, inside the vendor's sandbox. Writing "
    "outside the checkout and using the network are refused, and nothing waits at a prompt."
)
ADDRESS = text("A domain or a folder.", 4096)
OWN_SETTINGS = "settings"
DEFAULTS: Shape = {
    "vendor": VENDOR.about("Its default vendor. Another one clears the default model."),
    "model": text("Its default model, for that vendor. An empty one is the vendor's own.", 200),
    "effort": choice("Its default effort.", EFFORTS),
    "default_host": name("Its default host, or any."),
}
PROJECT_SETTINGS: Shape = {
    "unattended": switch(UNATTENDED),
    **{
        vendor.permission_field: choice(
            f"What its {vendor.title} workers may do unasked.", (*vendor.permissions, OWN_SETTINGS)
        )
        for vendor in REGISTRY.values()
    },
    "sync": switch("Pull at the start and push at the end on office too."),
    "deliver": choice(
        "Where work goes: onto the checkout's branch, or into a pull request for each todo.",
        ("branch", "pr"),
    ),
    "instructions": text("What each of its workers is told, besides the todo.", 10_000),
    **DEFAULTS,
}
PATH = text("The checkout's whole path on that host.", 4096).needed()


def _domain(field_name: str, value: Any) -> str:
    """A whole address stands for its host."""
    written = ADDRESS.parse(field_name, value).strip()
    with contextlib.suppress(ValueError):
        host = urlsplit(written if "://" in written else f"//{written}").hostname or ""
        host = host.encode("idna").decode().rstrip(".")
        if re.fullmatch(r"(\*\.[\w-]+\.)?[\w-]+(\.[\w-]+)*", host):
            return host
    raise Refused(f"{quoted(value)} is not one domain, such as pypi.org or *.example.com.")


def _folder(field_name: str, value: Any) -> str:
    path: str = posixpath.normpath(ADDRESS.parse(field_name, value).strip())
    if not re.fullmatch(r"~?/[^/*?\n][^*?\n]*", path):
        raise Refused(
            f"{quoted(value)} is not a folder that can be opened. Give the whole path of one "
            "folder, such as ~/.cache/pip, and not all of / or ~."
        )
    return path


def _upkeep(what: str) -> list[Operation]:
    return [
        command(f"{what}.rename", f"Rename a {what}.", {"name": NAME, "new_name": NAME}),
        command(f"{what}.archive", f"Stop offering a {what}. Its history stays.", {"name": NAME}),
        command(f"{what}.restore", f"Offer an archived {what} again.", {"name": NAME}),
        read(f"{what}s", f"Every {what}.", {}, doors=WITH_TELEGRAM),
    ]


OPERATIONS = [
    command(
        "project.add",
        "Add a project, or give it a checkout on another host.",
        {
            "name": NAME,
            "path": PATH,
            **WHERE,
            "another": flag("Keep its checkouts on that host, and add this one."),
            "only_new": flag("Refuse a name that a project has already.").optional(False),
            **PROJECT_SETTINGS,
        },
    ),
    command(
        "project.remove_checkout",
        "Stop using one of a project's checkouts. Its folder stays as it is.",
        {"name": NAME, "path": PATH, **WHERE},
    ),
    command(
        "project.set",
        "Change a project's defaults, and what its workers may and must do.",
        {"name": NAME, **PROJECT_SETTINGS},
    ),
    command(
        "project.allow",
        "Open domains and folders to a project's sandboxed workers and its check.",
        {
            "name": NAME,
            "domain": many("A domain that commands may reach.", ADDRESS._replace(parse=_domain)),
            "write": many("A folder that they may write in.", ADDRESS._replace(parse=_folder)),
            "remove": flag("Close these again."),
        },
    ),
    read(
        "sandbox",
        "What a project's lock files suggest for project.allow, and what would stop its workers.",
        {"name": NAME},
        OPERATOR,
    ),
    command(
        "project.check",
        f"Set the command that must pass before a worker's todo closes. {RISK}",
        {
            "name": NAME,
            "command": line("A line for /bin/sh, run in the checkout. 0 is a pass.", 2000),
            "seconds": number("Its deadline. It begins as 900.", 1, 6 * 3600),
            "off": flag("Have no check."),
        },
    ),
    command(
        "host.add",
        "Check a machine through the path that a launch takes, and add it.",
        {"name": NAME, "ssh_target": line("Whatever your own ssh takes to reach it.").needed()},
    ),
    command(
        "host.check",
        "Check one host, or all: programs, sign-in, and whether git can push.",
        {"name": name("Its name; all of them if left out.")},
    ),
    *_upkeep("project"),
    *_upkeep("host"),
    *_upkeep("scope"),
    read("permissions", "What a project can let its workers do unasked.", {}),
    *(command(f"setup.{name}", vendor.set_up, WHERE) for name, vendor in SET_UP.items()),
    *(
        read(f"setup/{name}", f"What setup.{name} would change.", WHERE, OPERATOR)
        for name in SET_UP
    ),
]
