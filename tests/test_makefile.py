import subprocess

import pytest

from tests.support.links import script
from tests.support.processes import SYSTEM_PATH, program
from tests.support.server import CHECKOUT


@pytest.mark.parametrize(("cpath", "kept"), [("/usr/local/include", []), ("/own", ["CPATH"])])
def test_make_run_leaves_workers_none_of_its_own_variables(tmp_path, cpath, kept):
    script(tmp_path / ".venv/bin/coop", 'echo "$@" > arguments; env > variables')
    argv = [program("make"), "-f", CHECKOUT / "Makefile", "-o", ".venv/.run", "run"]
    env = {"PATH": SYSTEM_PATH, "CPATH": cpath}
    subprocess.run([*argv, "ARGS=--port 9000", "PYTHON=python3"], cwd=tmp_path, env=env, check=True)

    names = {line.partition("=")[0] for line in (tmp_path / "variables").read_text().splitlines()}
    assert sorted(names - {"PATH", "PWD", "SHLVL", "_"}) == kept
    assert (tmp_path / "arguments").read_text() == "serve --port 9000\n"
