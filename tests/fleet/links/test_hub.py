import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from fleet.host import sockets
from fleet.links import connection, keeper
from fleet.links.client import link_to, link_to_target
from fleet.links.hub import Hub
from fleet.links.shapes import HostAway, Uncertain
from tests.support.links import helper_pid, script, todo
from tests.support.processes import SYSTEM_PATH, until
from tests.support.sshd import FleetHost

live = pytest.mark.live


class Office:
    def __init__(self, scratch):
        self.home = scratch / "office home"
        self.calls = []
        self.changes = 0
        self.before_answering = lambda host: None
        self.hub = Hub(self.home, str(scratch / "ssh_config"), self.on_call, self.on_change)

    def on_call(self, host, call):
        self.before_answering(host)
        self.calls.append((host, call["verb"], call["spooled"]))
        return {"text": f"heard on {host}", "ok": True}

    def on_change(self):
        self.changes += 1

    def keep(self, **targets):
        self.hub.keep(targets)
        for host in targets:
            self.await_up(host)

    def await_up(self, host):
        until(f"{host} to be up", lambda: self.hub.spool_is_empty(host))

    def await_problem(self, host):
        return until(f"{host} to be down", lambda: self.hub.status(host).problem)


@pytest.fixture
def office(scratch, monkeypatch):
    monkeypatch.setenv("HOME", str(scratch))
    monkeypatch.setenv("SHELL", "/bin/sh")
    office = Office(scratch)
    with office.hub:
        yield office


@pytest.fixture
def laptop(scratch):
    env = {"HOME": scratch / "내 home's", "PATH": f"{scratch}/vendors:{SYSTEM_PATH}", "KEY": "k"}
    with FleetHost(scratch, "laptop", env) as host:
        yield host


def test_other_processes_get_a_link_through_the_hub(office):
    office.hub.keep({"office": ""})
    link = link_to(office.home, "office")  # waits for the first attempt

    assert link.facts.todo == f"{office.home}/bin/todo"
    with ThreadPoolExecutor(8) as pool:
        echoes = pool.map(lambda number: link.run(["echo", str(number)]).out, range(24))
    assert list(echoes) == [f"{number}\n" for number in range(24)]
    with pytest.raises(FileNotFoundError):
        link.read("/no/such/file")
    with pytest.raises(Uncertain):
        link.run(["sleep", "600"], seconds=0.01)


def test_a_host_socket_is_reached_through_the_hub(office, scratch):
    office.keep(office="")
    with sockets.listen(f"{scratch}/s") as listener:
        near = link_to(office.home, "office").connect(f"{scratch}/s")
        with near, listener.accept()[0] as far:
            far.sendall(b"hello\n")
            near.sendall(b"there\n")
            assert near.recv(6, socket.MSG_WAITALL) == b"hello\n"
            assert far.recv(6, socket.MSG_WAITALL) == b"there\n"
            far.close()
            assert near.recv(1) == b""


def test_without_a_hub_every_host_is_away(scratch):
    with pytest.raises(HostAway, match="coop serve"):
        link_to(scratch, "office")


def test_a_rename_keeps_the_link_and_a_drop_ends_the_helper(office):
    office.keep(office="")
    helper = helper_pid(office.hub.link("office"))

    office.keep(desk="")
    assert helper_pid(office.hub.link("desk")) == helper
    assert todo(office.home, "list").stdout == "heard on desk\n"
    with pytest.raises(HostAway, match="no link to a host named office"):
        office.hub.link("office")

    office.hub.keep({})
    until("the helper to exit", lambda: not is_running(helper))


def is_running(pid):
    return subprocess.run(["ps", "-p", str(pid)], capture_output=True).returncode == 0


def test_a_killed_helper_is_replaced_under_the_same_link(office):
    office.keep(office="")
    link, changes = office.hub.link("office"), office.changes
    first = office.hub.status("office")

    os.kill(helper_pid(link), 9)

    until("a new attempt", lambda: office.hub.status("office").tried_at > first.tried_at)
    assert link.run(["echo", "back"]).out == "back\n"
    assert office.changes >= changes + 2


def test_office_alone_loads_no_paramiko(scratch):
    program = (
        "import sys, pathlib; from fleet.links import client, hub\n"
        "home = pathlib.Path.home()\n"
        "with hub.Hub(home, '', print, lambda: None) as hub:\n"
        "    hub.keep({'office': ''}); client.link_to(home, 'office').now()\n"
        "print({'paramiko', 'django'} & set(sys.modules))"
    )
    env = {"HOME": str(scratch), "PYTHONPATH": str(Path(__file__).parents[3])}
    assert subprocess.check_output([sys.executable, "-c", program], env=env) == b"set()\n"


@live
def test_a_fleet_host_has_its_own_home_python_and_login_environment(office, laptop, scratch):
    vendor = script(scratch / "vendors" / "vendor", 'echo "$KEY"')
    office.keep(laptop="laptop")
    link = link_to(office.home, "laptop")

    assert link.facts.python.startswith("3.9.")
    assert link.facts.coop_home == f"{laptop.home}/.coop"
    assert link.which("vendor") == str(vendor)
    assert link.run(["vendor"]).out == "k\n"
    assert link.processes([os.getpid()])[0].parent == os.getppid()
    link.write(f"{laptop.home}/big", data := os.urandom(3_000_000))
    assert link.read(f"{laptop.home}/big") == data
    assert todo(laptop.home / ".coop", "note", "한글").stdout == "heard on laptop\n"


@live
def test_a_report_made_during_a_cut_arrives_once_when_the_link_returns(office, laptop):
    office.keep(laptop="laptop")
    daemon = office.hub.link("laptop").start(["sleep", "600"])
    office.before_answering = lambda host: link_to(office.home, host).now()

    laptop.cut()
    office.await_problem("laptop")
    assert not office.hub.spool_is_empty("laptop")
    with pytest.raises(HostAway):
        link_to(office.home, "laptop")
    assert "spooled" in todo(laptop.home / ".coop", "done", "Finished").stdout

    laptop.mend()
    office.await_up("laptop")
    assert office.calls == [("laptop", "done", True)]
    assert office.hub.link("laptop").living([daemon]) == {daemon}


@live
def test_a_report_whose_answer_is_lost_is_spooled(office, laptop):
    office.keep(laptop="laptop")
    office.before_answering = lambda host: office.calls or laptop.cut()

    assert "spooled" in todo(laptop.home / ".coop", "done", "Finished").stdout

    office.await_problem("laptop")
    laptop.mend()
    office.await_up("laptop")
    assert office.calls == [("laptop", "done", False), ("laptop", "done", True)]


@live
def test_a_hung_host_fails_its_calls_delays_no_other_and_recovers(office, laptop, monkeypatch):
    monkeypatch.setattr(connection, "PING_SECONDS", 0.2)
    monkeypatch.setattr(connection, "PONG_SECONDS", 2)
    office.keep(office="", laptop="laptop")
    link = link_to(office.home, "laptop")

    laptop.hang()
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(link.write, f"{laptop.home}/big", bytes(8_000_000))
        assert link_to(office.home, "office").run(["true"]).code == 0
        with pytest.raises(Uncertain, match="stopped answering"):
            pending.result()
    with pytest.raises(HostAway, match="stopped answering"):
        link.now()

    laptop.mend()
    office.await_up("laptop")
    assert link.run(["true"]).code == 0


@live
def test_a_stale_helper_yields_to_its_successor_and_then_exits(office, laptop):
    office.keep(laptop="laptop")
    stale = helper_pid(office.hub.link("laptop"))
    laptop.abandon()
    office.hub.keep({})
    office.keep(laptop="laptop")
    link = office.hub.link("laptop")

    assert link.living([stale])
    assert todo(laptop.home / ".coop", "list").stdout == "heard on laptop\n"
    until("the stale helper to exit", lambda: not link.living([stale]))
    assert todo(laptop.home / ".coop", "list").stdout == "heard on laptop\n"


@live
def test_hurry_cuts_the_back_off_short(office, laptop, monkeypatch):
    monkeypatch.setattr(keeper, "FIRST_PAUSE", 3600)
    laptop.cut()
    office.hub.keep({"laptop": "laptop"})
    office.await_problem("laptop")
    laptop.mend()

    asked_at = time.time()
    office.hub.hurry("laptop")

    office.await_up("laptop")
    assert office.hub.status("laptop").tried_at >= asked_at


@live
def test_a_visit_leaves_workers_to_the_lasting_link_and_ends_with_its_use(office, laptop):
    assert link_to_target(office.home, "laptop").facts.home == str(laptop.home)
    office.keep(laptop="laptop")

    visit = link_to_target(office.home, "laptop")
    visitor = helper_pid(visit)
    assert todo(laptop.home / ".coop", "list").stdout == "heard on laptop\n"

    del visit
    until("the visit to end", lambda: not office.hub.link("laptop").living([visitor]))
    laptop.cut()
    with pytest.raises(HostAway, match="hung up"):
        link_to_target(office.home, "laptop")


@live
def test_office_is_refused_as_its_own_fleet_host(office, laptop):
    office.keep(office="")
    (laptop.home / ".coop").symlink_to(office.home)

    with pytest.raises(HostAway, match="A Coop server runs in"):
        link_to_target(office.home, "laptop")


@live
def test_a_second_coop_gets_neither_a_hosts_workers_nor_its_spool(office, laptop, scratch):
    office.keep(laptop="laptop")
    facts = office.hub.link("laptop").facts
    assert link_to_target(office.home, "laptop").facts.host_id == facts.host_id != ""
    office.hub.keep({})
    until("the helper to end", lambda: not sockets.is_served(f"{facts.coop_home}/run/helper.sock"))
    assert "spooled" in todo(Path(facts.coop_home), "done", "Fixed.").stdout

    taken = []
    with Hub(scratch / "second", str(scratch / "ssh_config"), taken.append, lambda: None) as second:
        with pytest.raises(HostAway, match="belongs to another Coop"):
            link_to_target(scratch / "second", "laptop")
        second.keep({"laptop": "laptop"})
        assert f"remove {facts.coop_home}/owner" in until(
            "the refusal", lambda: second.status("laptop").problem
        )

    office.keep(laptop="laptop")
    assert (office.calls, taken) == ([("laptop", "done", True)], [])
