"""A program in a pseudo-terminal, through the real helper."""

import os
import signal

import pytest

from fleet.host.terminals import resized, typed
from tests.support.links import helper_pid, local_link
from tests.support.processes import SYSTEM_PATH, until


@pytest.fixture
def link(tmp_path):
    with local_link({"HOME": tmp_path, "PATH": SYSTEM_PATH}) as link:
        yield link


def opened(link, script):
    """Gives the terminal, and the pid of its program."""
    terminal = link.terminal(["sh", "-c", f"echo $$; read go; {script}"], link.facts.home, 50, 20)
    terminal.settimeout(60)
    pid = int(read_until(terminal, "\n"))
    terminal.sendall(typed(b"\r"))
    return terminal, pid


def read_until(terminal, words):
    drawn = b""
    while words.encode() not in drawn:
        piece = terminal.recv(4096)
        assert piece, drawn
        drawn += piece
    return drawn.decode()


def test_keys_and_sizes_arrive_and_the_programs_end_closes_the_stream(link):
    terminal, _ = opened(link, 'stty size; read line; stty size; echo "got $line on $TERM"')
    with terminal:
        read_until(terminal, "20 50")
        terminal.sendall(resized(120, 40) + typed("좋아\r".encode()))
        assert "40 120" in read_until(terminal, "got 좋아 on xterm-256color\r\n")
        assert terminal.recv(1) == b""


@pytest.mark.parametrize("script", ["exec sleep 600", "trap '' HUP; echo deaf; sleep 600"])
def test_leaving_ends_the_program_though_it_reads_no_keys(link, script):
    terminal, pid = opened(link, f"stty raw -echo; echo ready; {script}")
    with terminal:
        read_until(terminal, "deaf" if "trap" in script else "ready")
        terminal.sendall(typed(b"x" * 200_000))
    until("the program to end", lambda: not link.living([pid]))


def test_a_flood_that_nobody_reads_waits_and_holds_up_no_call(link, tmp_path):
    terminal, pid = opened(link, "head -c 50000000 /dev/zero; touch drained")
    with terminal:
        read_until(terminal, "\0")
        assert all(link.now() for _ in range(200))
        assert link.living([pid])
        assert not (tmp_path / "drained").exists()
    until("the program to end", lambda: not link.living([pid]))


def test_the_program_ends_with_a_killed_helper(link, tmp_path):
    terminal, _ = opened(link, "trap 'touch hung-up; exit' HUP; echo ready; read never; sleep 5")
    with terminal:
        read_until(terminal, "ready")
        os.kill(helper_pid(link), signal.SIGKILL)
        until("the hang-up", (tmp_path / "hung-up").exists)
        assert terminal.recv(1) == b""


def test_a_missing_program_or_folder_is_named(link):
    with pytest.raises(FileNotFoundError, match="no-such-program"):
        link.terminal(["no-such-program"], link.facts.home, 80, 24)
    with pytest.raises(FileNotFoundError, match="/no/folder"):
        link.terminal(["sh"], "/no/folder", 80, 24)
