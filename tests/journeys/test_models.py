"""Choosing the model, on both vendors' real programs."""

import json

import pytest

from tests.support.claude import model as claude
from tests.support.codex import model as codex
from tests.support.processes import until
from tests.support.world import World

pytestmark = pytest.mark.live

# As each vendor's API refuses a model that it does not have.
REFUSALS = {
    "claude": claude.Reply("model: opsu", status=404),
    "codex": codex.Reply("The model `opsu` does not exist.", status=400),
}


@pytest.mark.parametrize(
    ("vendor", "asked", "answers"),
    [("claude", "sonnet", "claude-sonnet-"), ("codex", "gpt-5.5", "gpt-5.5")],
)
def test_an_unknown_model_fails_at_once_and_a_known_one_is_shown(scratch, vendor, asked, answers):
    with World(scratch, codex=vendor == "codex") as world:
        todo, server = world.add(), getattr(world, f"{vendor}_model")
        run = ("run", todo, "--project", "shop", "--vendor", vendor, "--wait", "--json", "--model")

        usual, server.policy = server.policy, lambda _: REFUSALS[vendor]
        failed = json.loads(world.server.coop(*run, "opsu").stdout)["assignment"]
        assert (failed["state"], failed["model"]) == ("failed", None)
        assert "opsu" in failed["reason"]
        assert "not exist" in failed["reason"]

        server.policy = usual
        assert world.server.coop(*run, asked, "--when-ready").returncode == 0
        model = until(
            "the evidence", lambda: world.read(f"todos/{todo}/evidence")["items"][0]["model"]
        )
        assert model.startswith(answers)
        assert world.show(todo)["assignment"]["model"] == model
        spent = world.read("usage")["items"]
        assert [item["model"] for item in spent if item["tokens"]] == [model]
