import subprocess
import sys

import pytest

from tests.support.server import IN_CHECKOUT


def test_the_entry_point_imports_nothing():
    code = "before = {*sys.modules}; import coopsite.entry; print(*sorted({*sys.modules} - before))"
    imported = subprocess.check_output([sys.executable, "-c", IN_CHECKOUT + code], text=True)
    assert imported.split() == ["coopsite", "coopsite.entry"]


@pytest.mark.parametrize("words", [["add", "Fix it"], ["list"], ["show", "1"]])
def test_an_everyday_command_imports_nothing_slow(words, tmp_path):
    code = "from coopsite.entry import main; main(); print(*sys.modules)"
    command = [sys.executable, "-S", "-c", IN_CHECKOUT + code, *words]
    ran = subprocess.run(command, env={"HOME": tmp_path}, capture_output=True, text=True)
    assert "Coop is not running" in ran.stderr
    assert {"typing", "socket", "shutil", "pathlib"} & {*ran.stdout.split()} == set()
