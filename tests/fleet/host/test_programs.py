import os
import sys

from fleet.host.environment import Environment
from fleet.host.processes import living
from fleet.host.programs import Programs
from tests.support.links import script
from tests.support.processes import SYSTEM_PATH, until


def test_a_mac_is_kept_awake_by_one_caffeinate_that_watches_the_helper(scratch, monkeypatch):
    log = scratch / "log"
    log.touch()
    script(scratch / "caffeinate", f'echo $$ "$@" >> {log}; exec sleep 600')
    monkeypatch.setenv("HOME", str(scratch))
    monkeypatch.setenv("PATH", f"{scratch}:{SYSTEM_PATH}")
    monkeypatch.setenv("SHELL", "/bin/sh")
    programs = Programs(Environment(True, str(scratch)), str(scratch))
    monkeypatch.setattr(sys, "platform", "darwin")

    programs.keep_awake(True)
    programs.keep_awake(True)
    pid = int(until("caffeinate", log.read_text).split()[0])
    programs.keep_awake(False)

    assert log.read_text() == f"{pid} -i -s -w {os.getpid()}\n"
    assert living([pid]) == []


def test_what_a_macs_python_stub_sets_reaches_no_worker(scratch, monkeypatch):
    (scratch / ".profile").write_text("export CPATH=$CPATH/own")
    monkeypatch.setenv("HOME", str(scratch))
    monkeypatch.setenv("SHELL", "/bin/sh")
    monkeypatch.setenv("SDKROOT", "/Library/Developer/CommandLineTools/SDKs/MacOSX.sdk")
    monkeypatch.setenv("CPATH", "/usr/local/include")
    monkeypatch.setattr(sys, "platform", "darwin")

    variables = Environment(False, str(scratch)).variables

    assert (variables.get("SDKROOT"), variables["CPATH"]) == (None, "/own")


def test_under_a_service_programs_get_what_the_login_shell_exports(scratch, monkeypatch):
    (scratch / ".profile").write_text("export JAVA_HOME=/opt/jdk SSH_AUTH_SOCK=/own/agent")
    monkeypatch.setenv("HOME", str(scratch))
    monkeypatch.setenv("SHELL", "/bin/sh")
    monkeypatch.setenv("SSH_AUTH_SOCK", "/given/agent")
    monkeypatch.delenv("JAVA_HOME", raising=False)

    def seen():
        programs = Programs(Environment(True, str(scratch)), str(scratch))
        return programs.run(["sh", "-c", "echo $JAVA_HOME $SSH_AUTH_SOCK"], None, "", {}, 30)[1]

    monkeypatch.delenv("TERM", raising=False)
    assert seen() == "/opt/jdk /own/agent\n"
    monkeypatch.setenv("TERM", "xterm")
    assert seen() == "/opt/jdk /given/agent\n"
