"""The modes other than remote, and chats that the owner opened himself."""

from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.claude import terminal as claude
from tests.support.codex import terminal as codex
from tests.support.links import script
from tests.support.processes import until
from tests.support.workers import done, verb
from tests.support.world import World

pytestmark = pytest.mark.live

BOTH = pytest.mark.parametrize("vendor", ["claude", "codex"])


@contextmanager
def opened(world, vendor, machine=None, first="Hello there", effort="low"):
    """A chat in a terminal that has had one turn. Gives the terminal and the chat."""
    machine = machine or world.office
    known = set(world.crew.chats)
    if vendor == "claude":
        allowed = ("--allowedTools", f"Bash({machine.home}/.coop/bin/todo *)")
        arguments = (*allowed, "--effort", effort, first)
        terminal = claude.open_by_hand(machine.env, machine.checkout, *arguments)
    else:
        option = ("-c", f"model_reasoning_effort={effort}")
        terminal = codex.open_by_hand(machine.env, machine.checkout, first, *option)
    with terminal:
        [native_id] = until("the chat's first turn", lambda: set(world.crew.chats) - known)
        (chat := world.crew.chats[native_id]).rests()
        yield terminal, chat


def key_of(world, chat):
    def keys():
        listed = world.read("options", project="shop")["candidates"]
        return [c["key"] for c in listed if chat.native_id in c["key"]]

    return until("the chat among the candidates", keys)[0]


@BOTH
def test_an_open_chat_on_a_fleet_host_gets_the_todo_and_keeps_its_effort(scratch, vendor):
    with World(scratch, codex=vendor == "codex") as world:
        laptop = world.add_host()
        with (
            opened(world, vendor, laptop) as (_, chat),
            opened(world, vendor, laptop) as (_, other),
        ):
            world.crew.script(todo := world.add(), done())
            request = {"id": todo, "project": "shop", "candidate": key_of(world, chat)}

            assignment = world.server.control("run", request).json()["assignment"]

            chosen = (assignment["mode"], assignment["vendor"], assignment["host"])
            assert chosen == ("existing", vendor, "laptop")
            shown = world.until_done(todo)
            assert shown["session"]["native_id"] == chat.native_id
            assert (shown["assignment"]["effort"], chat.efforts) == (None, {"low"})
            assert "because this chat was already open" in chat.text
            assert len(other.heard) == 1


def test_a_stale_key_is_refused_and_no_other_chat_is_chosen(scratch):
    with World(scratch) as world, opened(world, "claude") as (_, bystander):
        with opened(world, "claude") as (_, chat):
            key = key_of(world, chat)

        refused = world.server.command(
            "run", id=(todo := world.add()), project="shop", candidate=key
        )

        assert refused.status_code == 409
        assert "no longer open" in refused.json()["error"]["message"]
        assert (world.show(todo)["assignment"], len(bystander.heard)) == (None, 1)


@BOTH
def test_a_brief_pasted_into_two_chats_binds_one(scratch, vendor):
    with World(scratch, codex=vendor == "codex") as world:
        world.crew.script(todo := world.add(), "Working on it.")
        brief = world.run(todo, mode="manual", vendor=vendor)["brief"]

        with (
            opened(world, vendor, first=brief) as (_, first),
            opened(world, vendor, first=brief) as (_, second),
        ):
            shown = world.show(todo)

        assert (shown["todo"]["status"], shown["assignment"]["effort"]) == ("taken", None)
        assert shown["session"]["native_id"] == first.native_id
        assert "was not invited" in second.text


def test_a_chat_takes_a_todo_by_itself_unless_it_was_stolen_from_it(scratch):
    with World(scratch) as world, opened(world, "claude") as (terminal, chat):
        todo = world.add(body="The details.")
        chat.then(verb("list"), verb("take", id=todo), "Mine.")
        terminal.say("Take one")
        assert world.until_status(todo, "taken")["obligation"]
        chat.hears("The details.")
        chat.rests()

        chat.then(verb("take", id=todo), done("Too late."), verb("add", title="A follow-up"))
        world.do("steal", id=todo, reason="I need it elsewhere.")

        chat.hears("I need it elsewhere.")
        chat.hears("Filed as #2")
        assert "cannot take it again" in chat.text
        shown = world.show(todo)
        assert (shown["todo"]["status"], shown["thread"][-1]["body"]) == ("open", "Too late.")
        assert world.show(2)["assignment"] is None


def test_new_hands_claude_codes_link_to_the_opener_and_fails_when_that_does(scratch):
    with World(scratch) as world:
        opener, opened_link = world.office.home / "bin/xdg-open", scratch / "link"
        todo = world.add("A secret title")
        for failing in ("exit 3", "sleep 100"):
            script(opener, failing)
            world.run(todo, mode="new")
            assert "pen the" in world.until_assignment(todo, "failed")["assignment"]["reason"]

        script(opener, f'printf %s "$1" > {opened_link}.part; mv {opened_link}.part {opened_link}')
        world.run(todo, mode="new")
        until("the link", opened_link.exists)
        link = urlsplit(opened_link.read_text())
        query = parse_qs(link.query)
        assert (link.scheme, link.netloc, link.path) == ("claude", "code", "/new")
        assert (set(query), query["folder"]) == ({"q", "folder"}, [str(world.office.checkout)])
        assert "secret" not in link.query

        world.crew.script(todo, done())
        with opened(world, "claude", first=query["q"][0]):
            assert world.until_done(todo)["assignment"]["effort"] is None


def test_new_starts_a_codex_thread_though_there_is_no_app(scratch):
    with World(scratch, codex=True) as world:
        world.run(todo := world.add(), mode="new", vendor="codex", effort="low")
        assert world.until_done(todo)["assignment"]["effort"] == "low"
        assert world.crew.worker_of(todo).efforts == {"low"}
