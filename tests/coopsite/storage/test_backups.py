import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.homes import query, seed
from tests.support.processes import until
from tests.support.server import Server

pytestmark = pytest.mark.live

AN_OLDER_LEDGER = """
from django.core.management import call_command
a_todo()
call_command("migrate", "auth", "zero")
"""

AN_UPGRADE_THAT_FAILS_HALFWAY = """
import contextlib
from django.core.management import call_command
from coopsite.storage import backups, schema

def fail_halfway():
    call_command("migrate", "auth", "0001")
    raise RuntimeError

schema.migrate = fail_halfway
for start in range(8):
    with contextlib.suppress(RuntimeError):
        backups.migrate_safely()
"""


def count(path, rows):
    return query(path, f"SELECT count(*) FROM {rows}")[0][0]


def test_a_backup_is_one_moment_of_a_ledger_that_is_being_written(scratch):
    added, stop = [], threading.Event()

    def add():
        while not stop.is_set():
            added.append(server.control("add", {"title": "t"}).json()["todo"]["id"])

    with Server(scratch) as server, ThreadPoolExecutor() as pool:
        writers = [pool.submit(add) for _ in range(2)]
        try:
            acknowledged = until("some writes", lambda: len(added) > 20 and len(added))
            ran = server.coop("backup", "~/백업 #1?.db")
        finally:
            stop.set()
        assert [writer.result() for writer in writers] == [None, None]
    assert ran.returncode == 0, ran.stderr
    backup = server.home / "백업 #1?.db"
    assert [file.name for file in server.home.glob("*.db*")] == [backup.name]
    assert backup.stat().st_mode & 0o777 == 0o600
    todos = count(backup, "ledger_todo")
    assert todos >= acknowledged
    assert todos == count(backup, "ledger_answer")
    assert todos == count(backup, "ledger_event WHERE kind = 'todo.added'")


def test_a_backup_never_takes_the_place_of_a_file_unasked(scratch):
    server = Server(scratch)
    assert "no ledger" in server.coop("backup", "early").stderr
    seed(server, "a_todo()")
    (notes := server.home / "notes").write_text("mine")
    assert "add --force" in server.coop("backup", notes).stderr
    assert "Coop's own" in server.coop("backup", server.ledger, "--force").stderr
    assert notes.read_text() == "mine"
    assert "/dev/fd/x cannot be written" in server.coop("backup", "/dev/fd/x").stderr
    assert server.coop("backup", "x" * 250).returncode == 0
    assert server.coop("backup", notes, "--force").returncode == 0
    assert count(notes, "ledger_todo") == 1


def test_daily_backups_rotate_and_an_upgrade_is_backed_up_first(scratch):
    server = Server(scratch)
    seed(
        server,
        AN_OLDER_LEDGER,
    )
    (folder := server.coop_home / "backups").mkdir()
    for day in range(1, 8):
        (old := folder / f"daily-2020010{day}.sqlite3").touch()
        os.utime(old, (0, time.time() - 25 * 3600))
    with server:
        until("the daily backup", lambda: f"Backed up to {folder}/daily" in server.log())
    dailies = sorted(folder.glob("daily-*"))
    assert (len(dailies), dailies[0].name) == (7, "daily-20200102.sqlite3")
    assert count(dailies[-1], "ledger_todo") == 1
    [before] = folder.glob("before-migration-*")
    assert count(before, "sqlite_master WHERE name = 'auth_user'") == 0
    assert count(server.ledger, "auth_user") == 0

    server.django("from coopsite.storage import backups as b; b.migrate_safely(); b.keep_daily()")
    assert sorted(folder.iterdir()) == [before, *dailies]


def test_restarts_after_a_half_failed_upgrade_keep_the_backup_from_before_it(scratch):
    server = Server(scratch)
    seed(server, AN_OLDER_LEDGER)
    server.django(AN_UPGRADE_THAT_FAILS_HALFWAY)
    kept = sorted(server.coop_home.glob("backups/before-migration-*"))
    assert [count(each, "django_migrations WHERE app = 'auth'") for each in kept] == [0, 1, 1]


def test_a_ledger_from_a_newer_coop_is_refused_untouched(scratch):
    server = Server(scratch)
    seed(server, "a_todo()")
    query(
        server.ledger,
        "INSERT INTO django_migrations VALUES (999, 'ledger', '9999_new', '2099-01-01')",
    )
    before = server.ledger.read_bytes()
    for argv in (["serve", "--port", "0"], ["restore", server.ledger, "--yes"]):
        ran = server.coop(*argv)
        assert ran.returncode == 1
        assert "newer Coop (it has ledger.9999_new)" in ran.stderr
    assert server.ledger.read_bytes() == before


def test_a_lost_ledger_is_unhealthy_and_is_never_replaced_by_a_new_one(scratch):
    with Server(scratch) as server:
        server.control("add", {"title": "Keep me"})
        until("office's link", lambda: count(server.ledger, "ledger_host WHERE reachable"))
        assert server.coop("backup", backup := server.home / "kept").returncode == 0
        server.ledger.unlink()
        health = server.get("/healthz", role=None)
        assert (health.status_code, health.json()["ledger"]) == (503, False)
    owner = (server.coop_home / "owner").read_text()
    server.ledger.write_bytes(b"")
    for argv in (["serve", "--port", "0"], ["doctor"], ["backup", "empty"]):
        ran = server.coop(*argv)
        assert (ran.returncode, "`coop restore " in ran.stderr) == (1, True), ran.stderr

    (server.coop_home / "owner").unlink()  # as on a new machine
    assert server.coop("restore", backup, "--yes").returncode == 0
    assert (server.coop_home / "owner").read_text() == owner
    with Server(scratch) as server:
        assert server.control("add", {"title": "Next"}).json()["todo"]["id"] == 2
