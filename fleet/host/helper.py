"""The helper: answers office's calls on its standard streams, for as long as the link lives."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Callable
from typing import Any

from fleet.host import files, ownership, processes, streams
from fleet.host.channel import Channel, in_background
from fleet.host.durable import remove_file
from fleet.host.environment import Environment
from fleet.host.layout import Layout
from fleet.host.placing import place_todo, python_for
from fleet.host.programs import Programs
from fleet.host.relay import Relay
from fleet.host.terminals import Terminals
from fleet.host.transcripts import rows_around
from ledger.wire.vendors import REGISTRY

GREETING = "coop-helper:"
PING_SECONDS = 3
SILENT_PINGS = 5  # after so many are missed, the link is dead though nothing has closed it


def main(home: str, library: str, on_office: bool, visiting: bool, owner: str) -> None:
    """A visiting helper only answers calls: it leaves workers to the host's lasting link."""
    layout = Layout(home)
    if not on_office:
        ownership.claim(layout, owner, visiting)
    os.makedirs(layout.run, 0o700, exist_ok=True)
    os.chdir(os.path.expanduser("~"))
    place_todo(layout, library)
    handlers: dict[str, Callable[..., Any]] = {"ping": lambda: None}
    receive, send = _take_standard_streams(layout.log)
    office = Channel(receive, send, handlers)
    environment = Environment(on_office, layout.run)
    handlers.update(_primitives(environment, layout, library))
    if not visiting:
        handlers.update(_relaying(Relay(layout, office)))
    send(f"\n{GREETING}{json.dumps(_facts(layout, environment))}\n".encode())
    office.open()
    _await_end(office)
    os._exit(0)  # other threads may be blocked for good


def _take_standard_streams(log: str) -> tuple[Callable[[int], bytes], Callable[[bytes], None]]:
    """Move the link to descriptors that no child inherits."""
    incoming, outgoing = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), 2)
    os.dup2(2, 1)

    def send(data: bytes) -> None:
        while data:
            data = data[os.write(outgoing, data) :]

    return lambda size: os.read(incoming, size), send


def _primitives(
    environment: Environment, layout: Layout, library: str
) -> dict[str, Callable[..., Any]]:
    checker = python_for("check", library)
    programs = Programs(environment, layout.run)
    connections = streams.Streams()
    return {
        "now": time.time,
        "which": environment.which,
        "run": programs.run,
        "run_git": programs.run_git,
        "start": programs.start,
        "start_check": lambda path: programs.start([*checker, path], None),
        "keep_awake": programs.keep_awake,
        "glob": files.glob,
        "read": files.read,
        "read_all": files.read_all,
        "lines_with": files.lines_with,
        "page": files.page,
        "rows_around": rows_around,
        "digests": files.digests,
        "write": files.write,
        "remove": remove_file,
        "is_locked": files.is_locked,
        "processes": processes.processes,
        "children": processes.children,
        "living": processes.living,
        "end": processes.end,
        "send": streams.send,
        "open_stream": connections.open,
        "open_terminal": Terminals(environment, connections).open,
        "read_stream": connections.read,
        "write_stream": connections.write,
        "close_stream": connections.close,
    }


def _relaying(relay: Relay) -> dict[str, Callable[..., Any]]:
    def ping() -> None:
        in_background(relay.tend)

    return {"serve": relay.serve, "ping": ping}


def _facts(layout: Layout, environment: Environment) -> dict[str, Any]:
    return {
        "home": os.path.expanduser("~"),
        "coop_home": layout.home,
        "todo": layout.todo,
        "platform": sys.platform,
        "python": sys.version.split()[0],
        "homes": {name: vendor.home(environment.variables) for name, vendor in REGISTRY.items()},
        "host_id": ownership.lasting_id(layout.host_id),
        "owner": ownership.read_id(layout.owner),
    }


def _await_end(office: Channel) -> None:
    missed, heard_at = 0, office.heard_at
    while missed < SILENT_PINGS and not office.closed.wait(PING_SECONDS):
        missed = missed + 1 if office.heard_at == heard_at else 0
        heard_at = office.heard_at
