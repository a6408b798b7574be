"""A real PostgreSQL on loopback, in a folder of its own.

`python -m tests.support.postgres COMMAND…` runs a command with TEST_DATABASE_URL set to one.
"""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from glob import glob
from pathlib import Path

import psycopg

from tests.support.processes import program, until

PACKAGED = (
    "/usr/lib/postgresql/*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
)
# PostgreSQL refuses to run as root.
AS_USER = {"user": "nobody", "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}


def _programs():
    found = [path for folder in PACKAGED for path in sorted(glob(f"{folder}/initdb"))]
    return (
        Path(found[-1] if found else shutil.which("initdb") or program("initdb")).resolve().parent
    )


def _new_database(url, name):
    """The URL of a new, empty database."""
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return url.removesuffix("postgres") + name


def database_for_a_journey():
    """A new database when the tests run on PostgreSQL; otherwise None, which means SQLite."""
    url = os.environ.get("TEST_DATABASE_URL")
    return url and _new_database(url, f"journey_{secrets.token_hex(6)}")


class Postgres:
    def __enter__(self):
        self._programs = _programs()
        self._folder = Path(tempfile.mkdtemp(prefix="coop-postgres-", dir="/var/tmp"))
        password = secrets.token_hex(12)
        (self._folder / "password").write_text(password)
        if AS_USER:
            for path in (self._folder, self._folder / "password"):
                shutil.chown(path, AS_USER["user"])
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.url = f"postgres://coop:{password}@127.0.0.1:{self._port}/postgres"
        options = "-D data -U coop -E UTF8 --no-locale --no-sync -A scram-sha-256 --pwfile password"
        assert self._run("initdb", options).wait() == 0, self.log()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-D data -F -h 127.0.0.1 -p {self._port} --unix_socket_directories="
        self._process = self._run("postgres", options)
        until("PostgreSQL to answer", self._answers)

    def stop(self):
        self._process.send_signal(signal.SIGINT)
        self._process.wait(60)

    def new_database(self, name):
        return _new_database(self.url, name)

    def log(self):
        return (self._folder / "log").read_text()

    def _run(self, name, options):
        with (self._folder / "log").open("a") as log:
            argv = [self._programs / name, *options.split()]
            env = {"LC_ALL": "C"}
            return subprocess.Popen(
                argv, cwd=self._folder, env=env, stdout=log, stderr=log, **AS_USER
            )

    def _answers(self):
        assert self._process.poll() is None, self.log()
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True


if __name__ == "__main__":
    with Postgres() as postgres:
        status = subprocess.call(
            sys.argv[1:], env={**os.environ, "TEST_DATABASE_URL": postgres.url}
        )
    sys.exit(status)
