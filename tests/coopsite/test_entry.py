import sys

import pytest

from tests.support.server import RUN_COOP, Server


@pytest.mark.live
def test_an_everyday_command_does_its_job_on_the_standard_library_alone(scratch):
    with Server(scratch) as server:
        server.program = [sys.executable, "-S", "-c", RUN_COOP]  # which hides installed packages
        for words, said in [
            (["add", "Fix it", "-b", "It sticks."], "Added #1"),
            (["list", "-q", "sticks"], "Fix it"),
            (["show", "1"], "It sticks."),
            (["close", "1", "--reason", "Not needed."], "#1"),
        ]:
            ran = server.coop(*words)
            assert (ran.returncode, ran.stderr) == (0, ""), words
            assert said in ran.stdout
        assert server.get("/api/todos/1").json()["todo"]["status"] == "done"


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["help", "run"], 0, "usage: coop run "),
        (["help", "backup"], 0, "usage: coop backup "),
        (["Serve", "--port", "x"], 2, "must be a number from 0 to 65535"),
        (["--version"], 0, "coop "),
        (["lst"], 2, "coop: there is no command 'lst'. Did you mean list? `coop help` lists"),
        (["search", "tabs"], 2, "Did you mean list?"),
        (["queue", "limit", "2"], 2, "--host office, --project NAME or --vendor"),
        (["show", "twelve"], 2, "'twelve' is not a number such as 12"),
    ],
)
def test_the_command_helps_without_a_server(words, status, said, tmp_path):
    ran = Server(tmp_path).coop(*words)
    assert ran.returncode == status
    assert said in ran.stdout + ran.stderr
