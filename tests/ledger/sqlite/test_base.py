"""The backend on a database of its own, so that these run beside PostgreSQL too."""

import fcntl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.contrib.auth.models import Group
from django.db import IntegrityError, OperationalError, connections, transaction
from django.db.utils import ConnectionHandler

from coopsite import databases
from ledger.sqlite import lock
from tests.support.homes import query
from tests.support.server import IN_CHECKOUT

ALIAS = "scratch"


@contextmanager
def connected(path):
    connection = ConnectionHandler({"default": databases.sqlite(path)})["default"]
    connection.alias = ALIAS
    connections[ALIAS] = connection
    try:
        yield connection
    finally:
        connection.close()
        del connections[ALIAS]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ledger.sqlite3"


@pytest.fixture
def cursor(path, django_db_blocker):
    with django_db_blocker.unblock(), connected(path) as connection:
        cursor = connection.cursor()
        cursor.execute("CREATE TABLE auth_group (id integer PRIMARY KEY, name text UNIQUE)")
        cursor.execute("CREATE TABLE counter (n integer)")
        cursor.execute("INSERT INTO counter VALUES (0)")
        yield cursor


def is_locked(path):
    with open(f"{path}.lock") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def test_a_save_outside_a_transaction_commits_before_the_lock_is_given_up(
    cursor, path, monkeypatch
):
    seen, release = [], lock.WriteLock.release

    def look_and_release(self):
        seen.extend(query(path, "SELECT name FROM auth_group"))
        release(self)

    monkeypatch.setattr(lock.WriteLock, "release", look_and_release)
    group = Group(name="한글")
    group.save(using=ALIAS)
    assert (group.pk, seen) == (1, [("한글",)])
    assert not is_locked(path)


def test_returned_rows_can_be_read_in_every_way(cursor):
    cursor.execute("INSERT INTO counter VALUES (1), (2), (3), (4), (5) RETURNING n")
    assert cursor.fetchone() == (1,)
    assert cursor.fetchmany(2) == [(2,), (3,)]
    assert list(cursor) == [(4,), (5,)]
    assert cursor.execute("UPDATE counter SET n = 9 WHERE n > 3").rowcount == 2
    assert cursor.execute("DELETE FROM counter WHERE n = 9 RETURNING n").fetchall() == [(9,), (9,)]
    assert cursor.execute("SELECT count(*) FROM counter").fetchone() == (4,)
    cursor.executemany("INSERT INTO counter VALUES (%s)", [(7,), (8,)])
    assert cursor.rowcount == 2


def test_a_transaction_holds_the_lock_throughout_and_a_read_takes_none(cursor, path):
    with transaction.atomic(ALIAS):
        with transaction.atomic(ALIAS):
            cursor.execute("UPDATE counter SET n = 1")
        assert is_locked(path)

        def read():
            with connected(path) as other:
                return other.cursor().execute("SELECT n FROM counter").fetchall()

        with ThreadPoolExecutor() as pool:
            assert pool.submit(read).result() == [(0,)]
    assert not is_locked(path)


def test_a_failed_statement_frees_the_lock(cursor, path):
    Group.objects.using(ALIAS).create(name="twice")
    with pytest.raises(IntegrityError):
        Group.objects.using(ALIAS).create(name="twice")
    assert not is_locked(path)


def test_a_failed_commit_frees_the_lock_and_keeps_nothing(cursor, path):
    cursor.execute(
        "CREATE TABLE child (parent REFERENCES auth_group DEFERRABLE INITIALLY DEFERRED)"
    )
    with pytest.raises(IntegrityError), transaction.atomic(ALIAS):
        cursor.execute("INSERT INTO child VALUES (404)")
    assert not is_locked(path)
    with pytest.raises(IntegrityError):
        cursor.execute("INSERT INTO child VALUES (404) RETURNING parent")
    assert not is_locked(path)
    assert query(path, "SELECT * FROM child") == []


def test_a_full_database_frees_the_lock_and_recovers(cursor, path):
    groups = Group.objects.using(ALIAS)
    cursor.execute("PRAGMA max_page_count = 8")
    with (
        pytest.raises(OperationalError, match="full"),
        transaction.atomic(ALIAS),
        transaction.atomic(ALIAS),
    ):
        groups.create(name="x" * 100_000)
    assert not is_locked(path)
    cursor.execute("PRAGMA max_page_count = 8000")
    groups.create(name="x" * 100_000)
    assert groups.count() == 1


def test_closing_in_a_transaction_frees_the_lock(cursor, path):
    with transaction.atomic(ALIAS):
        connections[ALIAS].close()
        assert not is_locked(path)


def test_a_writer_gives_up_on_a_stuck_process_and_can_write_later(cursor, path, monkeypatch):
    monkeypatch.setattr(lock, "PATIENCE_SECONDS", 0.01)
    with open(f"{path}.lock") as stuck:
        fcntl.flock(stuck, fcntl.LOCK_EX)
        with pytest.raises(OperationalError, match="locked"), transaction.atomic(ALIAS):
            pass
    cursor.execute("UPDATE counter SET n = 1")
    assert query(path, "SELECT n FROM counter") == [(1,)]


RACER = """
import threading
from django.conf import settings
from django.db import connection, transaction
from coopsite import databases

database = databases.sqlite(sys.argv[1])
database["OPTIONS"]["init_command"] += ";PRAGMA wal_autocheckpoint=1;PRAGMA synchronous=OFF"
settings.configure(DATABASES={"default": database})

def count():
    cursor = connection.cursor()
    cursor.execute("PRAGMA busy_timeout=0")  # so any two writers that met would fail
    for _ in range(40):
        with transaction.atomic():
            (n,) = cursor.execute("SELECT n FROM counter").fetchone()
            cursor.execute("UPDATE counter SET n = %s", [n + 1])
        cursor.execute("UPDATE counter SET n = n + 1 RETURNING n").fetchone()

print("ready", flush=True)
sys.stdin.read()
for _ in range(4):
    threading.Thread(target=count).start()
"""


def test_racing_threads_and_processes_never_meet_inside_sqlite(cursor, path):
    argv = [sys.executable, "-c", IN_CHECKOUT + RACER, path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    racers = [subprocess.Popen(argv, **pipes) for _ in range(3)]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        racer.stdin.close()
    for racer in racers:
        assert racer.wait() == 0
        racer.stdout.close()
    assert query(path, "SELECT n FROM counter") == [(3 * 4 * 40 * 2,)]
    assert query(path, "PRAGMA integrity_check") == [("ok",)]
