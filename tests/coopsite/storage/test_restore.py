import json
from pathlib import Path

import pytest

from tests.support.homes import dump, query, seed
from tests.support.server import Server

pytestmark = pytest.mark.live


def restore(server, backup):
    ran = server.coop("restore", backup, "--yes", "--json")
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return json.loads(ran.stdout)


def test_a_restore_repeats_nothing_and_names_the_chats_that_it_forgets(scratch):
    server, backup = Server(scratch), scratch / "backup"
    seed(
        server,
        """
from control.api.tokens import adopt
from django_q.tasks import async_task
from control.signin.links import new_link
new_link("http://localhost")
accepted(native_id="known")
prepared()
adopt("revoked-later", "chief", "old-secret")
async_task("os.mkdir", "stale-task")
""",
    )
    server.coop("backup", backup)
    seed(server, "accepted(a_todo('Since'), native_id='since')")
    query(server.ledger, "DELETE FROM control_token")
    original = backup.read_bytes()
    counters = "SELECT seq FROM sqlite_sequence WHERE name IN ('ledger_assignment', 'ledger_event')"
    given = query(server.ledger, f"{counters} ORDER BY name")

    restored = restore(server, backup)
    assert [(c["todo_id"], c["native_id"]) for c in restored["unknown_chats"]] == [(3, "since")]
    assert len(query(restored["kept"], "SELECT id FROM ledger_todo")) == 3
    assert backup.read_bytes() == original
    now_given = query(server.ledger, f"{counters} ORDER BY name")
    assert [now >= then for now, then in zip(now_given, given, strict=True)] == [True, True]
    assert query(server.ledger, "SELECT id FROM django_q_ormq") == []
    assert query(server.ledger, "SELECT id FROM control_ticket") == []
    assert not list(server.coop_home.glob(".*"))

    with server:
        states = [server.control("show", {"id": n}).json()["assignment"]["state"] for n in (1, 2)]
        assert states == ["dispatched", "cancelled"]
        assert server.control("add", {"title": "Next"}).json()["todo"]["id"] == 4
        revoked = {"Authorization": "Bearer old-secret"}
        assert server.get("/api/todos", headers=revoked).status_code == 401
        assert "Stop it first" in server.coop("restore", backup, "--yes").stderr


def test_an_entry_that_has_run_since_the_backup_is_out_of_the_queue(scratch):
    server, backup = Server(scratch), scratch / "backup"
    queue = "from tests.support.queue import *\n"
    seed(server, f"{queue}queued(); queued()")
    server.coop("backup", backup)
    seed(server, f"{queue}set_reachable(); beat(); accept(active_assignment(1).todo)")

    assert restore(server, backup)["run_since"] == [1]
    states = query(server.ledger, "SELECT state FROM ledger_queueentry ORDER BY id")
    assert states == [("cancelled",), ("waiting",)]


def test_a_restore_names_the_todos_whose_closing_it_undoes(scratch):
    with Server(scratch) as server:
        for title in ("Closed before", "Closed since", "Open"):
            server.command("add", title=title)
        server.command("close", id=1, reason="Done")
        server.coop("backup", backup := scratch / "backup")
        server.command("close", id=2, reason="Done")
    assert "so close them: #2.\n" in server.coop("restore", backup, "--yes").stdout


def test_a_backup_comes_back_whole_in_an_empty_home_and_over_a_damaged_ledger(scratch):
    old, new, backup = Server(scratch / "old"), Server(scratch / "new"), scratch / "backup"
    seed(old, "accepted(a_todo('한글 🙂')); resolved()")
    old.coop("backup", backup)
    assert restore(new, backup) == {
        "todos": 2,
        "run_since": [],
        "closed_since": [],
        "kept": None,
        "unknown_chats": None,
        "violations": [],
    }
    before, after = dump(old), dump(new)
    assert after["event"][: len(before["event"])] == before["event"]
    # A finished chat may have been given more work since, so it is no longer due to be stopped.
    before["session"] = [row | {"retire_at": None} for row in before["session"]]
    for table in ("todo", "entry", "assignment", "dispatch", "obligation", "session"):
        assert after[table] == before[table] != []

    seed(new, "a_todo(); from coopsite.storage import backups; backups.keep('daily')")
    new.ledger.write_text("scribbled over")
    assert Path(restore(new, backup)["kept"]).read_text() == "scribbled over"
    assert seed(new, "print(a_todo().pk)") == "4"


def test_a_bad_file_or_a_missing_yes_changes_nothing(scratch):
    server = Server(scratch)
    seed(server, "a_todo(body='x' * 100_000)")
    server.coop("backup", good := scratch / "good")
    (scratch / "text").write_text("Dear diary")
    (scratch / "cut").write_bytes(good.read_bytes()[:-8192])
    query(scratch / "foreign", "CREATE TABLE recipes (name)")
    before = server.ledger.read_bytes()
    for name in ("text", "cut", "foreign"):
        ran = server.coop("restore", scratch / name, "--yes")
        assert ran.returncode == 1
        assert "cannot be restored" in ran.stderr
    assert "Add --yes" in server.coop("restore", good).stderr
    assert server.ledger.read_bytes() == before
    assert not list(server.coop_home.glob(".*"))
