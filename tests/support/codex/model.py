"""A scripted Responses API for the real Codex program.

with Model(lambda c: "done" if c.after_tool else shell("ls")) as model: ...
"""

import contextlib
import json
import uuid
from dataclasses import dataclass
from http.server import ThreadingHTTPServer

from tests.support.serving import InBackground, QuietHandler

USAGE = {
    "input_tokens": 100,
    "input_tokens_details": {"cached_tokens": 40},
    "output_tokens": 10,
    "total_tokens": 110,
}
# Recent models reach most tools through JavaScript. This runs one and waits for it to finish.
SCRIPT = """// @exec: {"yield_time_ms": 3600000}
let r = await tools.%s(%s); text(r);
while (r?.session_id) { r = await tools.write_stdin({session_id: r.session_id}); text(r); }"""


@dataclass(frozen=True)
class Conversation:
    thread_id: str
    last: str  # the newest message or tool output
    after_tool: bool  # whether `last` is tool output
    prompt: str  # the newest message
    text: str  # every message, tool call and tool output so far
    news: str  # every message and tool output since the model last spoke
    model: str
    effort: str | None
    tools: list[str]  # offered up front; MCP tools are callable but never listed


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict | str
    namespace: str | None = None
    direct: bool = False  # never called from JavaScript


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[Call, ...] = ()
    status: int = 200  # anything else is an HTTP error whose message is `text`
    error: dict | None = None  # more of that error's fields
    headers: dict | None = None


def shell(command, escalate=None):
    """Run a command. `escalate` is the reason given for asking to leave the sandbox."""
    asking = {"sandbox_permissions": "require_escalated", "justification": escalate}
    return Call("exec_command", {"cmd": command, **(asking if escalate else {})})


def javascript(source):
    return Call("exec", source, direct=True)


def add_file(path, line):
    return Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch")


def mcp(server, tool, /, **arguments):
    return Call(tool, arguments, f"mcp__{server}")


def ask(question, *options):
    asked = {"title": question, **({"options": options} if options else {})}
    return Call("request_user_input_async", {"questions": [asked]}, direct=True)


def subagent(task):
    arguments = {"task_name": "helper", "message": task, "fork_turns": "all"}
    return Call("spawn_agent", arguments, "collaboration", direct=True)


def obey(conversation):
    """A policy that does what the newest message says, as in `run: ls`."""
    if conversation.after_tool:
        return f"Tool said: {conversation.last}"
    match conversation.last.splitlines()[-1].split(": ", 1):
        case ["run", command]:
            return shell(command)
        case ["escalate", command]:
            return shell(command, escalate="May I leave the sandbox?")
        case ["script", source]:
            return javascript(source)
        case ["coop", call]:
            tool, _, arguments = call.partition(" ")
            return mcp("coop", tool, **json.loads(arguments or "{}"))
        case ["write", path]:
            return add_file(path, "a line")
        case ["ask", question]:
            return ask(question, "Yes", "No")
        case ["delegate", task]:
            return subagent(task)
        case ["fail", status]:
            return Reply("The scripted model refuses.", status=int(status))
    return f"Heard: {conversation.last}"


class Model(InBackground, ThreadingHTTPServer):
    """Serves on loopback inside a `with` block. The policy gives text, a Call or a Reply."""

    def __init__(self, policy=obey):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.policy = policy
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []

    def answer(self, conversation):
        self.requests.append(conversation)
        reply = self.policy(conversation)
        if isinstance(reply, Call):
            return Reply(calls=(reply,))
        return Reply(reply) if isinstance(reply, str) else reply


class _Handler(QuietHandler):
    def do_POST(self):
        body = json.loads(self.body())
        conversation = _conversation(body, self.headers.get("thread-id", ""))
        reply = self.server.answer(conversation)
        error = {"message": reply.text, **(reply.error or {})}
        kind, payload = "application/json", json.dumps({"error": error})
        if reply.status == 200:
            kind, payload = "text/event-stream", _stream(reply, "exec" in conversation.tools)
        with contextlib.suppress(ConnectionError):  # the turn was interrupted meanwhile
            self.send_response(reply.status)
            for name, value in {"Content-Type": kind, **(reply.headers or {})}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(payload.encode())


def _conversation(body, thread_id):
    items = body["input"]
    heard = [item for item in items if _is_message(item) or item["type"].endswith("_output")]
    offered = [tool for holder in (body, *items) for tool in holder.get("tools") or []]
    spoke = max((i for i, item in enumerate(items) if _is_models(item)), default=-1)
    return Conversation(
        thread_id=thread_id,
        last=_text(heard[-1]),
        after_tool=not _is_message(heard[-1]),
        prompt=_text([item for item in heard if _is_message(item)][-1]),
        text="\n".join(map(_text, items)),
        news="\n".join(_text(item) for item in items[spoke + 1 :] if item in heard),
        model=body["model"],
        effort=(body.get("reasoning") or {}).get("effort"),
        tools=[t.get("name", t["type"]) for group in offered for t in group.get("tools", [group])],
    )


def _is_models(item):
    return item.get("role") == "assistant" or item["type"].endswith("_call")


def _is_message(item):
    return item.get("role") == "user" or item["type"] == "agent_message"


def _text(item):
    value = next((item[k] for k in ("content", "output", "arguments", "input") if item.get(k)), "")
    if not isinstance(value, list):
        return str(value)
    return "\n".join(part.get("text") or part.get("encrypted_content", "") for part in value)


def _item(call, scripted):
    name, arguments = call.name, call.arguments
    item = {"call_id": f"call_{uuid.uuid4().hex[:12]}"}
    if scripted and not call.direct:
        nested = "__".join(filter(None, (call.namespace, name)))
        name, arguments = "exec", SCRIPT % (nested, json.dumps(arguments))
    elif call.namespace:
        item["namespace"] = call.namespace
    if isinstance(arguments, str):
        return {**item, "type": "custom_tool_call", "name": name, "input": arguments}
    return {**item, "type": "function_call", "name": name, "arguments": json.dumps(arguments)}


def _stream(reply, scripted):
    items = [_item(call, scripted) for call in reply.calls]
    if reply.text:
        phase = "commentary" if items else "final_answer"
        parts = [{"type": "output_text", "text": reply.text}]
        items.insert(0, {"type": "message", "role": "assistant", "phase": phase, "content": parts})
    response = {"id": f"resp_{uuid.uuid4().hex[:12]}"}
    events = [
        {"type": "response.created", "response": response},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": "response.completed", "response": {**response, "usage": USAGE}},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
