"""The undocumented formats that Coop relies on. A failure names the ones that have moved."""

import pytest

from fleet.vendors.codex import VENDOR, files
from fleet.vendors.codex.rollout import rows
from fleet.vendors.values import pick
from tests.support.codex.home import daemon
from tests.support.processes import until

pytestmark = pytest.mark.live

ROLLOUT_FIELDS = """
    session_meta.id session_meta.cwd session_meta.source session_meta.thread_source
    task_started.started_at task_started.turn_id task_started.turn_attribution.turn_trigger
    task_complete.started_at task_complete.last_agent_message
    task_complete.error.message task_complete.error.codex_error_info
    turn_aborted.started_at
    UserMessage.id UserMessage.client_id UserMessage.content
    AgentMessage.content AgentMessage.delivery AgentMessage.questions
    CommandExecution.id CommandExecution.command CommandExecution.aggregated_output
    SubAgentActivity.agent_thread_id
    custom_tool_call.input function_call.arguments function_call_output.call_id
    token_count.rate_limits
    token_usage_record.session_id token_usage_record.thread_id token_usage_record.response_id
    token_usage_record.usage.input_tokens token_usage_record.usage.cached_input_tokens
    token_usage_record.usage.output_tokens
"""
THREAD_FIELDS = "path cwd name preview sessionId threadSource status.type status.activeFlags"


def has(record, field):
    return pick(record, *field.split(".")) is not None


def test_no_format_has_moved(host):
    thread = host.worker()
    host.chat(thread, "run: echo hi")
    host.chat(thread, "ask: Euros")
    host.send(thread, "fail: 429")
    host.reading(thread, "error")
    host.chat(thread, "delegate: hello")
    host.send(thread, "escalate: touch ~/outside")
    until("the prompt", lambda: host.snapshot(thread).prompt)
    described = host.call("thread/read", threadId=thread)["thread"]
    host.interrupt(thread)

    written = rows(host.link.read(described["path"]).splitlines())
    records = [{row.kind: row.body} for row in written]
    found = {name: any(has(each, name) for each in records) for name in ROLLOUT_FIELDS.split()}
    found |= {f"thread.{name}": has(described, name) for name in THREAD_FIELDS.split()}
    rollouts = files.rollouts(host.link, [thread])[thread]
    found["the rollout's path"] = [file.path for file in rollouts] == [described["path"]]
    found["the writer's lock"] = files.is_owned(host.link, thread)
    found["session_index.jsonl"] = files.thread_name(host.link, thread) == described["name"]
    found["daemon.pid"] = "app-server" in daemon(host.home).cmdline()
    assert [name for name, in_place in found.items() if not in_place] == []


def test_inspect_names_the_formats_that_have_moved_and_leaves_no_chat(host, monkeypatch):
    thread = host.worker()
    until("the listing", lambda: host.call("thread/list")["data"])
    (rollout,) = host.home.glob(f".codex/sessions/*/*/*/*{thread}.jsonl")
    rollout.write_text(rollout.read_text().replace("task_complete", "turn_finished"))
    older = {"trusted_hash": "sha256:older"}
    monkeypatch.setattr("fleet.vendors.codex.permissions._trust", lambda event, guard: older)

    problem = VENDOR.inspect(host.link).problem

    assert "does not understand the trust in hooks or the rollout" in problem
    assert [chat.native_id for chat in VENDOR.chats(host.link)] == [thread]
    assert len(host.model.requests) == 1
