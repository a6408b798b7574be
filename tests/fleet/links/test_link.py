import fcntl
import os
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from fleet.host import sockets
from fleet.links.shapes import HostAway, LinkError, Uncertain
from tests.support.links import helper_pid, local_link, script
from tests.support.processes import SYSTEM_PATH, until


@pytest.fixture
def env(scratch):
    return {"HOME": str(scratch), "PATH": SYSTEM_PATH, "SHELL": "/bin/sh"}


@pytest.fixture
def link(env):
    with local_link(env) as link:
        yield link


def test_a_program_gets_its_input_folder_and_environment(link, scratch):
    folder = scratch / "한 글's"
    folder.mkdir()
    argv = ["sh", "-c", 'cat; pwd; echo "$EXTRA" >&2; exit 3']

    ran = link.run(argv, cwd=str(folder), stdin="안녕 $(x)\n", env={"EXTRA": "é"})

    assert ran == (3, f"안녕 $(x)\n{folder}\n", "é\n")


def test_programs_see_nothing_of_coop_or_of_the_chat_that_started_it(env):
    withheld = {
        "COOP_TELEGRAM_TOKEN": "secret",
        "DJANGO_SETTINGS_MODULE": "x",
        "CLAUDE_CODE_SESSION_ID": "y",
    }
    with local_link({**env, **withheld, "CODEX_HOME": "/opt/codex"}) as link:
        seen = dict(line.split("=", 1) for line in link.run(["env"]).out.splitlines())

    assert not seen.keys() & withheld.keys()
    assert seen["CODEX_HOME"] == link.facts.homes["codex"] == "/opt/codex"


def test_programs_are_found_on_the_inherited_path_then_the_login_one_then_usual_places(
    env, scratch
):
    for path in ("given/a", "login/a", "login/b", ".local/bin/b", ".local/bin/c"):
        script(scratch / path, "true")
    (scratch / ".profile").write_text('printf hello; PATH="$HOME/login:$PATH"')

    with local_link({**env, "PATH": f"{scratch}/given:{SYSTEM_PATH}"}) as link:
        found = [link.which(name) for name in ("b", "a", "c", "no-such-program")]

    assert found == [f"{scratch}/login/b", f"{scratch}/given/a", f"{scratch}/.local/bin/c", None]


def test_office_works_though_its_login_shell_hangs(env, scratch):
    (scratch / ".profile").write_text("echo $$ >> ~/shells; exec sleep 600")

    with local_link(env) as link:
        assert link.run(["true"]).code == 0
        assert not link.living(map(int, (scratch / "shells").read_text().split()))


def test_errors_on_the_host_keep_their_type(link, scratch):
    with pytest.raises(FileNotFoundError, match="no-such-program"):
        link.run(["no-such-program"])
    with pytest.raises(IsADirectoryError):
        link.read(str(scratch))
    sockets.listen(f"{scratch}/dead").close()
    with pytest.raises(ConnectionRefusedError):
        link.connect(f"{scratch}/dead")
    with pytest.raises(LinkError, match="null byte"):
        link.read("/a\0b")


def test_a_program_that_overruns_is_uncertain_and_is_ended(link):
    helper = helper_pid(link)
    with pytest.raises(Uncertain, match="sleep did not finish"):
        link.run(["sleep", "600"], seconds=0.05)
    until("its end", lambda: all("600" not in child.command for child in link.children(helper)))


def test_a_slow_call_holds_up_no_other(link, scratch):
    os.mkfifo(scratch / "gate")
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(link.run, ["cat", "gate"])
        link.run(["sh", "-c", "echo open > gate"])
        assert slow.result().out == "open\n"


def test_daemons_hold_no_call_open_and_outlive_the_helper(link, env):
    daemon = int(link.run(["sh", "-c", "sleep 600 & echo $!"]).out)
    started = link.start(["sleep", "600"])
    helper = helper_pid(link)

    with pytest.raises(Uncertain):
        link.run(["sh", "-c", "kill -9 $PPID"])
    with pytest.raises(HostAway):
        link.now()
    with local_link(env) as successor:
        assert successor.living([daemon, started, helper]) == {daemon, started}


def test_files_are_written_listed_read_and_removed(link, scratch):
    path = f"{scratch}/새 폴더/a.json"
    data = bytes(range(256)) * 5000
    link.write(path, data, 0o640)

    assert os.stat(path).st_mode & 0o777 == 0o640
    assert link.glob(f"{scratch}/새*/*") == [(path, len(data), os.stat(path).st_mtime)]
    assert link.read_all(f"{scratch}/새*", f"{scratch}/*/*.json") == {path: data}
    assert link.read(path, 2, 3) == b"\2\3\4"
    assert link.read(path, -2) == b"\xfe\xff"
    assert link.read(path, -(10**9)) == data
    link.remove(path)
    link.remove(path)
    assert os.listdir(Path(path).parent) == []


def test_writing_keeps_a_symbolic_link(link, scratch):
    (scratch / "config").symlink_to(scratch / "dotfile")
    link.write(f"{scratch}/config", b"new")
    assert (scratch / "dotfile").read_text() == "new"


def test_lines_are_searched_on_the_host(link, scratch):
    (scratch / "log").write_text("a 하나\nb 하나\na 둘\na 하나 again\na 하나 unfinished")
    one, again = "a 하나".encode(), "a 하나 again".encode()

    assert link.lines_with(f"{scratch}/log", [b"a", "하나"]) == [one, again]
    assert link.lines_with(f"{scratch}/log", ["하나"], first=1) == [one]
    assert link.lines_with(f"{scratch}/log", ["하나"], last=1) == [again]


def test_a_lock_is_seen_only_while_it_is_held(link, scratch):
    path = f"{scratch}/lock"
    assert not link.is_locked(path)
    with open(path, "w") as file:
        assert not link.is_locked(path)
        fcntl.flock(file, fcntl.LOCK_SH)
        assert link.is_locked(path)


def test_descendants_are_listed_and_ended_but_a_reused_pid_is_not(link):
    root = link.start(["sh", "-c", "sh -c 'sleep 600; : 한글' & wait"])
    shell, sleep = until("both", lambda: len(found := link.children(root)) == 2 and found)
    assert (shell.parent, sleep.parent, sleep.group) == (root, shell.pid, root)
    assert shell.command == "sh -c sleep 600; : 한글"
    assert shell.started == pytest.approx(psutil.Process(shell.pid).create_time(), abs=2)

    assert link.end([sleep._replace(started=sleep.started - 60)]) == []
    assert link.living([sleep.pid]) == {sleep.pid}
    assert link.end([shell, sleep]) == []
    assert link.processes([shell.pid, sleep.pid]) == []


def test_a_zombie_is_not_living(link):
    with subprocess.Popen(["sleep", "600"]) as child:
        child.send_signal(signal.SIGKILL)
        until("a zombie", lambda: psutil.Process(child.pid).status() == psutil.STATUS_ZOMBIE)
        assert link.living([child.pid, os.getpid(), 0, -1, 2**40]) == {os.getpid()}
        assert link.processes([child.pid]) == []


def test_sockets_under_a_long_path_are_reached(link, scratch):
    path = f"{scratch}/{'deep' * 40}/s"
    data = os.urandom(2_000_000)
    with sockets.listen(path) as listener:
        link.send(path, b"one line\n")
        with listener.accept()[0] as far, far.makefile("rb") as sent:
            assert sent.read() == b"one line\n"

        with link.connect(path) as near, listener.accept()[0] as far:
            for sender, receiver in ((near, far), (far, near)):
                threading.Thread(target=sender.sendall, args=(data,)).start()
                assert receiver.recv(len(data), socket.MSG_WAITALL) == data
            near.close()
            assert far.recv(1) == b""


def test_a_connection_closes_with_the_link(env, scratch):
    with sockets.listen(f"{scratch}/s"):
        with local_link(env) as link:
            near = link.connect(f"{scratch}/s")
        with near:
            assert near.recv(1) == b""


def test_damaged_programs_are_mended_and_old_versions_pruned(env, scratch):
    with local_link(env) as link:
        todo = Path(link.facts.todo)
    (current,) = (scratch / ".coop/lib").iterdir()
    (current / "fleet/host/calls.py").write_text("")
    todo.write_text("old")
    for age, name in enumerate(["previous", "ancient"]):
        (current.parent / name).mkdir()
        os.utime(current.parent / name, (0, 1000 - age))

    with local_link(env) as link:
        assert "todo enroll MARKER" in link.run([str(todo), "help"]).out
    assert {path.name for path in current.parent.iterdir()} == {current.name, "previous"}
