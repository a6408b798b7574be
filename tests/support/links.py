"""The real helper as a subprocess, without a hub."""

import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

from fleet.links.connection import Connection
from fleet.links.link import Link
from fleet.links.pipes import local_pipe
from tests.support.processes import SYSTEM_PATH


def no_office(call):
    return {"text": "This test has no office.", "ok": False}


@contextmanager
def local_link(env, on_call=None):
    """A link to a host with this environment, where Coop's home is HOME/.coop.

    `on_call(call)` stands in for office: it gets each worker's call, and gives the answer.
    """
    env = {name: str(value) for name, value in env.items()}
    with closing(Connection(local_pipe(env), Path(env["HOME"], ".coop"))) as connection:
        connection.serve_workers(on_call or no_office, lambda empty: None)
        yield Link("office", connection)


def helper_pid(link):
    return int(link.run(["sh", "-c", "echo $PPID"]).out)


def script(path, body):
    """Write a shell script that stands in for a program."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def chat_environment(**more):
    """The environment of a Bash call in a Claude Code chat."""
    return {"PATH": SYSTEM_PATH, "CLAUDE_CODE_SESSION_ID": "chat-1", **more}


def todo(home, *words, stdin="", env=None):
    """Run the `todo` that was placed in the Coop home `home`, as a worker would."""
    env = chat_environment() if env is None else env
    argv = [home / "bin" / "todo", *words]
    return subprocess.run(argv, input=stdin, env=env, capture_output=True, encoding="utf-8")
