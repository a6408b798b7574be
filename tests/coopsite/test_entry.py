import subprocess
import sys

import pytest

from tests.support.server import IN_CHECKOUT, Server


@pytest.mark.parametrize(
    "words", [["add", "Fix it", "-b", "Why", "--after", "2"], ["list", "-q", "x"], ["show", "1"]]
)
def test_an_everyday_command_imports_nothing_slow(words, tmp_path):
    code = "from coopsite.entry import main; main(); import control.client.cli.review"
    code += "; print(*sys.modules)"
    command = [sys.executable, "-S", "-c", IN_CHECKOUT + code, *words]
    ran = subprocess.run(command, env={"HOME": tmp_path}, capture_output=True, text=True)
    assert "Coop is not running" in ran.stderr
    assert {"typing", "socket", "re", "collections"} & {*ran.stdout.split()} == set()


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["help", "run"], 0, "usage: coop run "),
        (["help", "backup"], 0, "usage: coop backup "),
        (["Serve", "--port", "x"], 2, "must be a number from 0 to 65535"),
        (["--version"], 0, "coop "),
        (["lst"], 2, "coop: there is no command 'lst'. Did you mean list? `coop help` lists"),
        (["search", "tabs"], 2, "Did you mean list?"),
        (["queue", "limit", "2"], 2, "--host office or --project NAME"),
        (["show", "twelve"], 2, "'twelve' is not a number such as 12"),
    ],
)
def test_the_command_helps_without_a_server(words, status, said, tmp_path):
    ran = Server(tmp_path).coop(*words)
    assert ran.returncode == status
    assert said in ran.stdout + ran.stderr
