"""The vendors' own programs as the assistant, through `coop mcp`."""

import json
import re
import socket
import threading

import pytest

from control.client.assistant.gate import NOT_THE_OWNERS
from fleet.vendors import codex as codex_vendor
from ledger.wire.facade import ACTIONS
from tests.support.assistant import coop_script
from tests.support.claude import model as claude
from tests.support.claude import terminal as claude_terminal
from tests.support.codex import model as codex
from tests.support.codex import terminal as codex_terminal
from tests.support.links import local_link
from tests.support.processes import until
from tests.support.workers import Gate
from tests.support.world import World

pytestmark = pytest.mark.live

TOOL = "mcp__coop_assistant__coop"
EVERY_ACTION = {
    "list": {},
    "show": {"id": 1},
    "options": {},
    "add": {"title": "More work"},
    "run": {"id": 1, "project": "shop"},
    "reply": {"id": 1, "body": "To myself."},
    "cancel": {"assignment_id": 1},
}


def coop(action, **params):
    def step(chat):
        if chat.vendor == "codex":
            return codex.mcp("coop_assistant", "coop", action=action, params=params)
        return claude.Call(TOOL, {"action": action, "params": params})

    return step


def every_action(chat):
    return [coop(action, **EVERY_ACTION[action]) for action in ACTIONS]


def set_up(world):
    """Leave to use the tool is the owner's to give, and here every chat has it."""
    ran = world.server.coop("setup", "assistant", "--yes")
    assert ran.returncode == 0, ran.stderr
    allowed = {"permissions": {"allow": [TOOL]}}
    (world.office.home / ".claude/settings.json").write_text(json.dumps(allowed))
    if (config := world.office.home / ".codex/config.toml").exists():
        header = "[mcp_servers.coop_assistant]\n"
        # Unless it is required, a chat's first turn may begin before the server is up.
        approved = f'{header}default_tools_approval_mode = "approve"\nrequired = true\n'
        config.write_text(config.read_text().replace(header, approved))


def on_hearing(world, cues):
    """Whichever chat hears a cue takes its steps."""
    chat_of = world.crew.chat

    def listening(vendor, native_id):
        chat = chat_of(vendor, native_id)

        def respond(heard):
            is_naming = "task title" in heard  # Codex asks this of a thread of its own
            for cue in [cue for cue in cues if cue in heard and not is_naming]:
                chat.then(*cues.pop(cue))
            return type(chat).respond(chat, heard)

        chat.respond = respond
        return chat

    world.crew.chat = listening


def typed_row(world, words):
    paths = world.office.home.glob(".claude/projects/*/*.jsonl")
    rows = [json.loads(line) for path in paths for line in path.read_text().splitlines()]
    [row] = [r for r in rows if r["type"] == "user" and r["message"]["content"] == words]
    return row


def refusals(chat, words):
    return sum(words in heard for heard in chat.heard)


def test_claude_adds_and_runs_a_todo_and_its_worker_is_refused(scratch):
    with World(scratch, program=[coop_script(scratch)]) as world:
        set_up(world)
        cues = {
            "Have it fixed": [
                coop("add", title="Fix it"),
                coop("run", id=1, project="shop"),
                "Asked.",
            ],
            "Add another": [coop("add", title="Another"), "Added another."],
            "From a peer": [coop("add", title="The peer's"), "Tried."],
        }
        on_hearing(world, cues)
        world.crew.script(1, every_action, "Refused.")
        with claude_terminal.open_by_hand(world.office.env, world.office.checkout) as terminal:
            terminal.say("Have it fixed")
            terminal.await_words("Asked.")
            shown, typed = world.show(1), typed_row(world, "Have it fixed")
            source = {
                "surface": "pippa",
                "actor": "claude-assistant",
                "conversation_id": typed["sessionId"],
                "message_id": typed["uuid"],
                "quote": "Have it fixed",
            }
            assert shown["todo"]["source"] == shown["assignment"]["source"] == source
            assert "No worker has accepted yet" in world.crew.chats[typed["sessionId"]].text

            worker = world.crew.worker_of(1)
            worker.rests()
            assert refusals(worker, f"{NOT_THE_OWNERS} This chat is a Coop worker") == len(ACTIONS)

            terminal.say("/clear")
            until("a new chat", lambda: typed["sessionId"] not in registered(world))
            terminal.say("Add another")
            terminal.await_words("Added another.")
            after, source = typed_row(world, "Add another"), world.show(2)["todo"]["source"]
            assert source["conversation_id"] == after["sessionId"] != typed["sessionId"]
            assert source["message_id"] == after["uuid"]

            send_as_peer(registered(world)[after["sessionId"]], "From a peer")
            terminal.await_words("Tried.")
            assert "Another chat's message began" in world.crew.chats[after["sessionId"]].text
        assert len(world.read("todos")["items"]) == 2


def registered(world):
    entries = [json.loads(path.read_text() or "{}") for path in world.office.live_claude_chats()]
    return {entry.get("sessionId"): entry for entry in entries}


def send_as_peer(entry, words):
    message = {"type": "user", "from": "peer", "message": {"role": "user", "content": words}}
    with socket.socket(socket.AF_UNIX) as peer:
        peer.connect(entry["messagingSocketPath"])
        peer.sendall(json.dumps(message).encode() + b"\n")


def test_codex_adds_and_runs_a_todo_and_its_worker_is_refused_whoever_types(scratch):
    with World(scratch, codex=True, program=[coop_script(scratch)]) as world:
        set_up(world)
        world.do("project.set", name="shop", codex_permission="settings")
        run = coop("run", id=1, project="shop", vendor="codex")
        cues = {
            "Have it fixed": [coop("add", title="Fix it"), run, "Asked."],
            (typed := "Try them again"): [every_action, "Refused again."],
        }
        on_hearing(world, cues)
        world.crew.script(1, every_action, "Refused.")
        env, folder = world.office.env, world.office.checkout
        with codex_terminal.open_by_hand(env, folder, "Have it fixed") as terminal:
            terminal.await_words("Asked.")
        source = world.show(1)["assignment"]["source"]
        assert (source["actor"], source["quote"]) == ("codex-assistant", "Have it fixed")
        [rollout] = world.office.home.glob(f".codex/sessions/**/*{source['conversation_id']}.jsonl")
        assert re.search(f"{source['message_id']}.*Have it fixed", rollout.read_text())

        worker = world.crew.worker_of(1)
        worker.rests()
        assert refusals(worker, NOT_THE_OWNERS) == len(ACTIONS)
        with codex_terminal.Terminal(env, folder, "codex", "resume", worker.native_id, typed):
            worker.hears(typed)
            worker.rests()
        assert refusals(worker, "worker that Coop launched") == len(ACTIONS)
        assert len(world.read("todos")["items"]) == 1


def test_a_codex_script_from_another_chats_turn_cannot_call_in_a_persons_later_one(scratch):
    lingering = codex.javascript("""// @exec: {"yield_time_ms": 10}
        let wait = await tools.exec_command({cmd: "until test -e go; do sleep 0.1; done"});
        while (wait.session_id) wait = await tools.write_stdin({session_id: wait.session_id});
        const said = await tools.mcp__coop_assistant__coop({action: "add", params: {title: "x"}});
        await tools.exec_command({cmd: `echo ${said.isError} > refusing; mv refusing refused`});""")
    thinking = Gate()

    def policy(conversation):
        if conversation.last == "From a peer":
            return lingering
        if conversation.last == "Something else":
            thinking(None)
        return "Noted."

    with World(scratch, codex=True, program=[coop_script(scratch)]) as world:
        set_up(world)
        world.codex_model.policy = policy
        env, folder, vendor = world.office.env, world.office.checkout, codex_vendor.VENDOR
        with codex_terminal.open_by_hand(env, folder, "Hello") as terminal, local_link(env) as link:
            terminal.await_words("Noted.")
            [chat] = vendor.chats(link)
            vendor.deliver(link, chat.native_id, "m", "From a peer", wake=False)
            until("the script", lambda: any(each.after_tool for each in world.codex_model.requests))
            until("its turn's end", lambda: vendor.chats(link)[0].activity == "idle")
            world.office.sh(f"codex queue --thread {chat.native_id} --message 'Something else'")
            thinking.reached()
            (folder / "go").touch()
            until("the script's call", (folder / "refused").exists)
            thinking.open()
        assert (folder / "refused").read_text() == "true\n"
        assert world.read("todos")["items"] == []


def test_a_claude_subagent_cannot_call_in_a_persons_later_turn(scratch):
    task = {"description": "Help", "prompt": "Lend a hand", "subagent_type": "general-purpose"}
    typed_again, results = threading.Event(), []

    def policy(conversation):
        if "Lend a hand" in json.dumps(conversation.body["messages"][0]):
            if conversation.answered:
                results.append(conversation.last)
                return "Helped."
            typed_again.wait(60)
            return claude.Call(TOOL, {"action": "add", "params": {"title": "x"}})
        if "Get help" in conversation.last:
            return claude.Call("Agent", task)
        if "Something else" in conversation.last:
            typed_again.set()
        return "Noted."

    with World(scratch, program=[coop_script(scratch)]) as world:
        set_up(world)
        world.claude_model.policy = policy
        env, folder, mode = world.office.env, world.office.checkout, "--permission-mode=default"
        with claude_terminal.open_by_hand(env, folder, mode, "Get help") as terminal:
            terminal.await_words("Noted.")
            terminal.say("Something else")
            assert "any subagent's" in until("the subagent's call", lambda: results)[0]
        assert world.read("todos")["items"] == []
