"""install-system-packages on a made-up Mac, whose programs only note how they are called."""

import os
import pty
import shutil
import subprocess

import pytest

from tests.support.links import script
from tests.support.server import CHECKOUT


@pytest.fixture
def mac(tmp_path):
    script(tmp_path / "bin/uname", "echo Darwin")
    script(tmp_path / "bin/id", "echo 501")
    script(tmp_path / "bin/brew", 'echo "$@" >> brewed')
    (tmp_path / "bin/mkdir").symlink_to(shutil.which("mkdir"))
    return tmp_path


def install(machine, *needs, answer=None, **env):
    ours, terminal = pty.openpty()
    os.write(ours, f"{answer}\n".encode())
    ran = subprocess.run(
        [CHECKOUT / "tools/install-system-packages", *needs],
        cwd=machine,
        env={"PATH": str(machine / "bin"), **env},
        stdin=terminal if answer else subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    os.close(ours)
    os.close(terminal)
    return ran


def test_only_what_is_missing_is_installed_and_only_after_a_yes(mac):
    needs = ("fonts", "uname", "absent")
    assert [install(mac, *needs, answer=answer).returncode for answer in (None, "n")] == [1, 1]
    assert not (mac / "brewed").exists()
    assert install(mac, *needs, answer="y").returncode == 0
    assert (mac / "brewed").read_text() == "install --formula absent\n"


def test_a_job_without_a_terminal_can_give_its_yes_beforehand(mac):
    assert install(mac, "absent", INSTALL_UNASKED="no").returncode == 1
    assert install(mac, "absent", INSTALL_UNASKED="yes").returncode == 0
    assert (mac / "brewed").read_text() == "install --formula absent\n"


def test_with_nothing_missing_nothing_is_asked(mac):
    ran = install(mac, "fonts", "uname")
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "", "")


def test_without_homebrew_it_names_what_to_install(mac):
    (mac / "bin/brew").unlink()
    assert "no brew here" in install(mac, "absent", answer="y").stderr
