"""A project's default vendor, model, effort and host."""

import pytest

from fleet.queue import readiness
from ledger.models import Assignment, QueueEntry
from tests.support.api import pippa
from tests.support.ledger import a_host, a_plan, a_todo
from tests.support.queue import beat, set_reachable

USUAL = {"vendor": "codex", "model": "gpt-5.5", "effort": "low", "default_host": "MINI"}


@pytest.fixture(autouse=True)
def shop(db, api, monkeypatch):
    monkeypatch.setattr(readiness, "foreseen", lambda *_: {})  # these hosts have no git
    a_host("mini")
    a_plan(), a_plan(host="mini")
    assert api.command("project.set", name="shop", **USUAL).status_code == 200


def ran():
    made = Assignment.objects.get()
    return made.vendor, made.model, made.effort, made.host.name


@pytest.mark.parametrize(
    ("asked", "got"),
    [
        ({}, ("codex", "gpt-5.5", "low", "mini")),
        (
            {"vendor": "claude", "effort": "high", "host": "office"},
            ("claude", "", "high", "office"),
        ),
        ({"vendor": "codex", "model": "o9"}, ("codex", "o9", "low", "mini")),
    ],
)
@pytest.mark.parametrize("door", ["api", "facade", "queue"])
def test_they_fill_in_what_a_request_leaves_out(api, door, asked, got):
    request = {"id": a_todo().pk, "project": "shop", **asked}
    if door == "api":
        api.command("run", **request)
    else:
        api.control("run", {**request, "when_ready": door == "queue"})
        api.command("project.set", name="shop", model="a-later-one")
        api.command("project.set", name="shop", default_host="office")
        set_reachable()
        beat()
    assert ran() == got


def test_a_retry_is_the_same_request_after_they_have_changed(api):
    request = {"id": a_todo().pk, "project": "shop"}
    api.command("run", key="k", **request)
    api.command("project.set", name="shop", vendor="claude", default_host="any")
    # As 0.2.0 read it, this is that request with its defaults written out.
    again = api.command("run", key="k", **request, host="office", vendor="claude", effort="high")
    assert again.json()["replayed"] is api.command("run", key="k", **request).json()["replayed"]
    assert (again.json()["replayed"], ran()) == (True, ("codex", "gpt-5.5", "low", "mini"))


def test_a_default_of_any_queues_a_run_and_leaves_other_modes_alone(api):
    api.command("project.set", name="shop", vendor="any", default_host="any")
    request = {"id": a_todo().pk, "project": "shop"}
    first, again = (api.control("run", request, source).json() for source in [pippa()] * 2)
    assert (first["entry"]["host"], first["entry"]["vendor"]) == ("any", "any")
    assert "Its entry in the queue is now waiting" in again["message"]
    assert QueueEntry.objects.count() == 1
    api.command("run", id=a_todo().pk, project="shop", mode="manual")
    assert ran() == ("claude", "", "low", "office")


def test_they_follow_their_host_and_their_vendor(api):
    def defaults(command, **fields):
        api.command(command, **fields)
        return api.get("projects").json()["items"][-1]["defaults"]

    assert defaults("host.rename", name="mini", new_name="attic")["host"] == "attic"
    assert "model" not in defaults("project.set", name="shop", vendor="claude")
    assert defaults("project.set", name="shop", model="opus")["model"] == "opus"
    assert "model" not in defaults("project.set", name="shop", model="")
    place = {"name": "shop", "host": "attic", "path": "/home/dad/shop"}
    assert defaults("project.remove_checkout", **place) == {"vendor": "claude", "effort": "low"}


@pytest.mark.parametrize(
    ("command", "fields", "words"),
    [
        ("project.set", {"name": "shop", "vendor": "any", "model": "opus"}, "one vendor's"),
        ("project.set", {"name": "shop", "default_host": "bare"}, "no checkout on bare"),
        ("run", {"id": 1, "vendor": "any", "model": "opus"}, "one vendor's"),
        ("run", {"id": 1, "host": "any", "mode": "manual"}, "new background chats"),
        ("run", {"id": 1, "when_ready": True, "mode": "manual"}, "Leave out mode"),
    ],
)
def test_what_cannot_be_followed_is_refused(api, command, fields, words):
    a_host("bare")
    todo = a_todo(project="shop")
    fields = {**fields, "id": todo.pk} if command == "run" else fields
    assert words in api.command(command, **fields).json()["error"]["message"]
