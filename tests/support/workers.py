"""Scripted workers: what the model behind a real Claude Code or Codex chat does, step by step.

A step is a function of the chat that gives the model's next reply, or a list of further steps,
or None to go straight on. A string ends the turn with those words, and the steps after it wait
for the next message. A vendor's own Call or Reply is sent as it is.
"""

import json
import re
import shlex
import threading
from collections import deque

from tests.support.claude import model as claude
from tests.support.codex import model as codex
from tests.support.processes import until


class Chat:
    def __init__(self, crew, vendor, native_id):
        self.crew, self.vendor, self.native_id = crew, vendor, native_id
        self.steps = deque()
        self.heard = []  # what was new in each request to the model
        self.efforts = set()
        self.tools = ()
        self.todo_id = None
        self.resting = False  # its last reply ended the turn
        self._last_step = None  # what its newest request was given from the script

    @property
    def text(self):
        return "\n".join(self.heard)

    def latest(self, pattern):
        return re.findall(pattern, self.text, re.MULTILINE)[-1]

    def hears(self, words):
        until(f"the chat to hear {words!r}", lambda: words in self.text)

    def rests(self):
        until("the chat's turn to end", lambda: self.resting)

    def then(self, *steps):
        """Add steps. A chat at rest takes them when it next hears something."""
        self.steps.extend(steps)

    def take_back_call(self):
        """Codex never runs a call that answers a request which it has given up."""
        if isinstance(self._last_step, codex.Call):
            self.steps.appendleft(self._last_step)

    def respond(self, heard):
        self.resting, self._last_step = False, None
        self.heard.append(heard)
        if running := re.search(r"Script running with cell ID (\w+)", heard):
            # A message that joins Codex's turn cuts its wait for a tool short.
            return codex.Call(
                "wait", {"cell_id": running[1], "yield_time_ms": 120_000}, direct=True
            )
        if more := re.search(r"Read page (\d+) before you act:\n.*?/bin/todo'? (\w+) (\S+)", heard):
            page, name, subject = more.groups()
            arguments = {"marker": subject} if name == "enroll" else {"id": int(subject)}
            return verb(name, **arguments, page=int(page))(self)
        if not self.steps and "Enroll to see the invitation" in heard:
            self.then(*self.crew.next_opening(self))
        reply = self._next_reply()
        self.resting = self.resting or (isinstance(reply, str) and bool(reply))
        return reply

    def _next_reply(self):
        request = len(self.heard)
        while self.steps:
            if isinstance(gate := self.steps[0], Gate):
                gate(self)
                if len(self.heard) > request:
                    return ""  # the chat gave this request up, and a newer one takes its steps
            step = self.steps.popleft()
            reply = step(self) if callable(step) else step
            if isinstance(reply, list):
                self.steps.extendleft(reversed(reply))
            elif reply is not None:
                self._last_step = reply
                return reply
        return "That is all for now."


def sh(command):
    def step(chat):
        if chat.vendor == "codex":
            return codex.shell(command)
        return claude.Call("Bash", {"command": command})

    return step


def write(name, line):
    """Add a file to the checkout, with the vendor's editing tool."""

    def step(chat):
        if chat.vendor == "codex":
            return codex.add_file(name, line)
        path = f"{chat.latest(r'^checkout: (.+)$')}/{name}"
        return claude.Call("Write", {"file_path": path, "content": f"{line}\n"})

    return step


def verb(name, **arguments):
    """A worker's verb, as an MCP tool where the chat has that, or else as the `todo` command."""

    def step(chat):
        if chat.vendor == "codex":
            return codex.mcp("coop", name, **arguments)
        if (tool := f"mcp__coop__{name}") in chat.tools or "mcp__coop__" in chat.heard[0]:
            return claude.Call(tool, arguments)
        words = [name]
        for field, value in arguments.items():
            words += [f"--{field}"] * (field in ("page", "unpushed", "uncommitted", "body")) + [
                str(value)
            ]
        told = re.findall(r"^('.+/bin/todo'|/\S+/bin/todo) ", chat.text, re.MULTILINE)
        return sh(f"{told[-1] if told else chat.crew.office_todo} {shlex.join(words)}")(chat)

    return step


def enroll(chat):
    return verb("enroll", marker=chat.latest(r"/bin/todo'? enroll (\w+)"))(chat)


def _token(chat):
    return chat.latest(r"/bin/todo'? accept (\w+)")


def accept(chat):
    if "/bin/todo" not in chat.heard[-1]:
        chat.steps.clear()  # it was turned away
        return None
    return [verb("accept", token=_token(chat)), _after_accepting]


def _after_accepting(chat):
    if "Not accepted yet" in chat.heard[-1]:
        return [accept]
    if held := re.findall(r"Todo #(\d+) is yours", chat.text):
        chat.todo_id = int(held[-1])
    else:
        chat.steps.clear()
    return None


def decline(reason):
    return lambda chat: verb("decline", token=_token(chat), reason=reason)(chat)


def done(report="Added the file, and committed it.", **more):
    return verb("done", report=report, **more)


def commit(chat):
    name = f"todo-{chat.todo_id}.txt"
    return [
        write(name, f"Made for todo {chat.todo_id}."),
        sh(f"git add {name} && git commit -m 'Add {name}'"),
    ]


def push(chat):
    return sh("git push origin HEAD")(chat) if "Then push it" in chat.text else None


def work(chat):
    """The todo's own script."""
    return list(chat.crew.scripts.pop(chat.todo_id, [commit, push, done()]))


class Gate:
    """A step at which the model thinks until the test opens it."""

    def __init__(self):
        self._reached, self._opened = threading.Event(), threading.Event()
        self.open = self._opened.set

    def __call__(self, chat):
        self._reached.set()
        self._opened.wait(240)

    def is_reached(self):
        return self._reached.is_set()

    def reached(self):
        until("a chat to reach the gate", self.is_reached)


class Crew:
    """The policies of both vendors' scripted models. Unless told otherwise, a chat that gets a
    set-up prompt enrolls, accepts, commits a file, pushes if it is asked to, and reports."""

    def __init__(self, office_todo):
        self._asked = {}  # each Codex thread's newest request
        self.office_todo = shlex.quote(str(office_todo))
        self.chats = {}
        self.scripts = {}
        self._openings = deque()
        self._lock = threading.Lock()

    def script(self, todo_id, *steps):
        """What the next chat to accept this todo does then."""
        self.scripts[todo_id] = steps

    def opening(self, *steps):
        """What the next chat does on its set-up prompt, in place of enroll, accept, work."""
        self._openings.append(steps)

    def next_opening(self, chat):
        with self._lock:
            return self._openings.popleft() if self._openings else (enroll, accept, work)

    def chat(self, vendor, native_id):
        with self._lock:
            return self.chats.setdefault(native_id, Chat(self, vendor, native_id))

    def worker_of(self, todo_id):
        """The newest chat to have accepted a todo."""
        holders = lambda: [chat for chat in list(self.chats.values()) if chat.todo_id == todo_id]  # noqa: E731
        return until(f"a worker for #{todo_id}", holders)[-1]

    def claude(self, conversation):
        return self._respond("claude", conversation.session_id, conversation, conversation.last)

    def codex(self, conversation):
        if "\nUser prompt:\n" in conversation.prompt:  # a side thread that names a new chat
            return "A title"
        heard = "\n".join(map(_tool_text, self._unheard(conversation).split("\n")))
        return self._respond("codex", conversation.thread_id, conversation, heard)

    def _unheard(self, conversation):
        """When a message joins its turn, Codex gives its request up and asks again with more."""
        before = self._asked.get(conversation.thread_id)
        self._asked[conversation.thread_id] = conversation
        if before and before.text.removesuffix(before.news) == conversation.text.removesuffix(
            conversation.news
        ):
            if conversation.news != before.news:
                self.chat("codex", conversation.thread_id).take_back_call()
            return conversation.news.removeprefix(before.news) or conversation.news
        return conversation.news

    def _respond(self, vendor, native_id, conversation, heard):
        chat = self.chat(vendor, native_id)
        chat.efforts.add(conversation.effort)
        chat.tools = conversation.tools
        return chat.respond(heard)


def _tool_text(line):
    """Codex hands a tool's result to the model as a line of JSON."""
    if not line.startswith("{"):
        return line
    try:
        result = json.loads(line)
    except ValueError:
        return line
    return result.get("output") or "\n".join(part["text"] for part in result.get("content", []))
