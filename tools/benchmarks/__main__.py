"""Time Coop through every door, beside its peers, on ledgers that are seeded afresh."""

import argparse
import os
import platform
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from pathlib import Path

from tests.support.processes import SYSTEM_PATH, end_processes_under
from tools.benchmarks import browser, growth, pages, rivals
from tools.benchmarks.ledgers import Ledgers

# Loopback is the only network, and every process ends with the benchmark.
SEAL = [
    *("unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"),
    *("sh", "-c", 'ip link set lo up && "$@"', "seal"),
]
if os.getuid() == 0:
    SEAL.remove("--map-root-user")
ON_LEDGERS = {
    "search": growth.search,
    "pages": pages.main,
    "doors": growth.doors,
    "browser": browser.main,
}
# Each of these modules sets up what it needs, and runs alone too.
PROGRAMS = ("launch", "night", "activity", "evidence", "transfer", "terminal")
PARTS = ("peers", *ON_LEDGERS, *PROGRAMS)


def main():
    parser = argparse.ArgumentParser("make bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; or all")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--sealed-in", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}; choose from {', '.join(PARTS)}")
    if given.sealed_in:
        return _run(given.parts, Ledgers(given.sealed_in, given.seed), sealed=True)
    with tempfile.TemporaryDirectory(prefix="coop-", dir="/var/tmp") as name:
        folder = Path(name).resolve()
        env = {"HOME": str(folder), "PATH": SYSTEM_PATH, "LANG": "C.UTF-8"}
        if _can_seal(env):
            again = [*given.parts, f"--seed={given.seed}", f"--sealed-in={folder}"]
            return subprocess.call([*SEAL, sys.executable, "-m", __package__, *again], env=env)
        try:
            return _run(given.parts, Ledgers(folder, given.seed), sealed=False)
        finally:
            end_processes_under(folder)


def _can_seal(env):
    with suppress(FileNotFoundError):
        return subprocess.run([*SEAL, "true"], env=env, capture_output=True).returncode == 0
    return False


def _run(parts, ledgers, sealed):
    print(
        f"Seed {ledgers.seed}. {platform.platform()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}."
    )
    failed = []
    for part in parts or PARTS:
        began = time.monotonic()
        print(f"\n== {part} (load {os.getloadavg()[0]:.1f})", flush=True)
        try:
            _run_part(part, ledgers, sealed)
        except Exception:
            traceback.print_exc()
            failed.append(part)
        print(f"== {part} took {time.monotonic() - began:.0f} s", flush=True)
    return f"These parts broke off: {', '.join(failed)}" if failed else 0


def _run_part(part, ledgers, sealed):
    if part == "peers":
        rivals.main(ledgers, sealed)
    elif part in ON_LEDGERS:
        ON_LEDGERS[part](ledgers)
    else:
        subprocess.run([sys.executable, "-m", f"{__package__}.{part}"], check=True)


sys.exit(main())
