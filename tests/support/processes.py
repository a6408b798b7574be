"""Waiting for, finding and ending the real programs that a test starts."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
import pytest

TOOLS = Path(__file__).resolve().parents[2] / ".tools" / "bin"
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"


def program(name):
    """The path of a program that `make test` installs."""
    return Path(shutil.which(name, path=f"{TOOLS}:{SYSTEM_PATH}") or missing(name))


def missing(what, remedy="`make test` installs it"):
    """Skip the test; in CI, fail it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is missing; {remedy}")


def run_script(script, folder, env):
    """What a shell script prints. Every command in it must succeed."""
    options = {"cwd": folder, "env": env, "stdin": subprocess.DEVNULL}
    ran = subprocess.run(["sh", "-ec", script], capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout.strip()


def until(what, probe, seconds=60):
    """The first true value of `probe`. The limit only ends a test that has already failed."""
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.05)
    return found


def processes_under(folder):
    """The processes whose HOME lies in a test's own folder."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            home = process.environ().get("HOME")
            if home and Path(home).is_relative_to(folder) and process.pid != os.getpid():
                found.append(process)
    return found


def end_processes_under(folder):
    while living := processes_under(folder):
        for process in living:
            with contextlib.suppress(psutil.Error):
                process.kill()
        time.sleep(0.05)


@contextlib.contextmanager
def scratch_folder():
    """A folder with a short path for scratch homes. Whatever runs with such a home is ended."""
    # Not under /tmp, where Codex's sandbox lets everything be written.
    folder = Path(tempfile.mkdtemp(prefix="coop-", dir="/var/tmp")).resolve()
    try:
        yield folder
    finally:
        end_processes_under(folder)
        shutil.rmtree(folder, ignore_errors=True)
