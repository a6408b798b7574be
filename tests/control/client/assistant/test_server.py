"""`coop mcp` under the official SDK's client, on transcripts that are written here."""

import json
import os
import sys
import uuid

import anyio
import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from control.client.assistant import anthropic_tool, chats, gate
from ledger.models import Todo
from tests.support.assistant import Door
from tests.support.server import RUN_COOP

CHAT = str(uuid.UUID(int=1))
ADD = {"action": "add", "params": {"title": "Fix it"}}


def write_turns(home, *origins, chat=CHAT):
    rows = [
        {"type": "user", "uuid": f"m-{n}", "turnOrigin": origin, "message": {"content": "Add it."}}
        for n, origin in enumerate(origins, 1)
    ]
    path = home / f"projects/shop/{chat}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture
def home(api, tmp_path, monkeypatch):
    for name in ("COOP_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", CHAT)
    monkeypatch.delenv("COOP_WORKER", raising=False)
    for module in ("claude.turn", "codex.authors"):
        monkeypatch.setattr(f"fleet.vendors.{module}.FLUSH_SECONDS", 0)
    with Door(api, tmp_path):
        yield tmp_path


@pytest.mark.parametrize(
    ("origins", "variables", "refusal"),
    [
        (["human"], {"CLAUDE_CODE_SESSION_ID": ""}, gate.NO_CONVERSATION),
        (["human", "scheduled"], {}, gate.UNATTENDED),
        (["scheduled"], {"COOP_WORKER": "1"}, gate.UNATTENDED),
        (["human"], {"COOP_WORKER": "1"}, f"{gate.NOT_THE_OWNERS} {chats.A_WORKER}"),
        (["human", "peer"], {}, f"{gate.NOT_THE_OWNERS} {chats.ANOTHER_CHAT}"),
        ([], {}, gate.UNSAVED),
    ],
)
def test_only_a_turn_that_a_person_typed_passes(home, monkeypatch, origins, variables, refusal):
    write_turns(home, *origins)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert chats.execute(ADD, {}) == (refusal, True)
    assert not Todo.objects.exists()


def test_a_codex_thread_never_borrows_the_claude_chat_around_it(home):
    write_turns(home, "human")
    assert chats.execute(ADD, {"threadId": str(uuid.UUID(int=2))}) == (gate.UNSAVED, True)


def test_the_registry_outranks_a_stale_variable(home):
    present = str(uuid.UUID(int=2))
    write_turns(home, "human")
    write_turns(home, "human", "human", chat=present)
    (home / "sessions").mkdir()
    (home / f"sessions/{os.getppid()}.json").write_text(json.dumps({"sessionId": present}))
    chats.execute(ADD, {})
    source = Todo.objects.get().source
    assert (source["conversation_id"], source["message_id"]) == (present, "m-2")


@pytest.mark.live
def test_the_server_declares_the_one_tool_and_executes_it(home):
    write_turns(home, "human")
    program = StdioServerParameters(
        command=sys.executable, args=["-c", RUN_COOP, "mcp"], env=dict(os.environ)
    )

    async def converse():
        async with stdio_client(program, sys.__stderr__) as pipes, ClientSession(*pipes) as session:
            await session.initialize()
            calls = [("coop", ADD), ("coop", {"action": "steal"}), ("other", ADD)]
            return await session.list_tools(), [await session.call_tool(*call) for call in calls]

    listed, results = anyio.run(converse)
    assert [tool.input_schema for tool in listed.tools] == [anthropic_tool()["input_schema"]]
    assert [result.is_error for result in results] == [False, True, True]
    assert Todo.objects.get().source["actor"] == "claude-assistant"
