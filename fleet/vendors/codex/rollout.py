"""The rollout: a thread's transcript, one JSON row to a line."""

import glob
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from fleet.vendors.snapshot import Question, Step, Window, known
from fleet.vendors.values import chat_id, joined, listed, moment, number, parsed, pick, text

# Coop's own messages carry this before their id, which is how they are told from a person's.
FROM_COOP = "coop:"
# Bytes to search for. Inside a JSON string the quotes would be escaped, so prose cannot match.
USER_MESSAGES = (b'"type":"UserMessage"', b'"type":"user_message"')
TURN_EDGE = b'"started_at":'
SHELL_CALL = re.compile(r"""\bcmd"?\s*:\s*("(?:[^"\\]|\\.)*")""")


class Row(NamedTuple):
    kind: str  # the innermost type: of the item, else the payload, else the row
    body: object
    at: float


class Message(NamedTuple):
    id: str
    client_id: str
    words: str


@dataclass
class Turn:
    """The newest turn, as far as the rows tell."""

    outcome: Literal["", "open", "completed", "interrupted", "failed"] = ""
    error: object = None
    moved_at: float | None = None
    last_words: str = ""
    model: str = ""
    answered: bool = False  # a message has come since the last words
    questions: list[Question] = field(default_factory=list)  # those that do not block
    blocking: dict[str, str] = field(default_factory=dict)  # unanswered questions, by call
    limit_ends_at: float = 0
    windows: tuple[Window, ...] = ()
    windows_at: float = 0
    steps: list[Step] = field(default_factory=list)


def patterns(codex_home: str, native_id: str) -> list[str]:
    """Where a thread's rollouts lie. Going back to an earlier turn begins a further file."""
    if not chat_id(native_id):
        return []
    home, name = glob.escape(codex_home), f"rollout-*-{native_id}*.jsonl"
    return [f"{home}/sessions/*/*/*/{name}", f"{home}/archived_sessions/{name}"]


def rows(lines: Iterable[bytes]) -> list[Row]:
    return [row for line in lines if (row := row_of(parsed(line))).kind]


def row_of(record: object) -> Row:
    body = pick(record, "payload")
    if text(body, "type") == "item_completed":
        body = pick(body, "item")
    return Row(text(body, "type") or text(record, "type"), body, moment(record, "timestamp"))


def user_message(row: Row) -> Message | None:
    """Threads begun by older versions keep their older row, `user_message`."""
    if row.kind not in ("UserMessage", "user_message"):
        return None
    words = _content(row.body) or text(row.body, "message")
    return Message(text(row.body, "id"), text(row.body, "client_id"), words)


def questions(asked: object) -> str:
    return joined(map(_question, listed(asked, "questions")))


def _question(question: object) -> str:
    options = (text(option) or text(option, "label") for option in listed(question, "options"))
    words, choices = text(question, "question") or text(question, "title"), joined(options, " / ")
    return f"{words} ({choices})" if choices else words


def _content(body: object) -> str:
    return joined(text(part, "text") for part in listed(body, "content"))


def newest_turn(history: Iterable[Row]) -> Turn:
    turn = Turn()
    for row in history:
        _follow_outcome(turn, row)
        _follow_questions(turn, row)
        _follow_words(turn, row)
        if row.kind == "token_count":
            _follow_limits(turn, row)
        elif row.kind == "token_usage_record":
            turn.model = text(row.body, "model")
        turn.moved_at = row.at or turn.moved_at
    return turn


def _follow_outcome(turn: Turn, row: Row) -> None:
    if row.kind == "task_started":
        turn.outcome, turn.error = "open", None
    elif row.kind == "turn_aborted":
        turn.outcome = "interrupted"
    elif row.kind == "task_complete":
        turn.error = pick(row.body, "error")
        turn.outcome = "failed" if turn.error else "completed"


def _follow_words(turn: Turn, row: Row) -> None:
    if user_message(row):
        turn.answered = True
    elif step := step_of(row):
        turn.steps.append(step)
        if step.kind == "said":
            turn.last_words, turn.answered = step.words, False
    elif row.kind == "task_complete" and (words := text(row.body, "last_agent_message")):
        turn.last_words, turn.answered = words, False
    elif row.kind == "task_complete" and turn.answered and not turn.error:
        turn.last_words = ""  # or a question that has had its answer would seem to be open


def _follow_questions(turn: Turn, row: Row) -> None:
    if message := user_message(row):
        turn.questions = _after(message, turn.questions)
    elif row.kind == "task_started":
        turn.blocking.clear()
    elif row.kind == "AgentMessage" and (words := questions(row.body)):
        turn.questions.append(Question(words))
    elif row.kind == "function_call" and text(row.body, "name") == "request_user_input":
        turn.blocking[text(row.body, "call_id")] = questions(parsed(text(row.body, "arguments")))
    elif row.kind == "function_call_output":
        turn.blocking.pop(text(row.body, "call_id"), None)


def _after(message: Message, asked: list[Question]) -> list[Question]:
    """A person's message answers them. One of Coop's may be only a reminder."""
    if not message.client_id.startswith(FROM_COOP):
        return []
    message_id = message.client_id.removeprefix(FROM_COOP)
    return [Question(each.words, (*each.messages_since, message_id)) for each in asked]


def step_of(row: Row) -> Step | None:
    # Not the model's raw messages, among which is the summary written for a compaction.
    if row.kind == "AgentMessage":
        return Step("said", _content(row.body))
    if row.kind == "agent_message" and (words := text(row.body, "message")):
        return Step("said", words)
    if row.kind in ("custom_tool_call", "function_call"):
        given = text(row.body, "input") or text(row.body, "arguments")
        commands = joined(text(parsed(quoted)) for quoted in SHELL_CALL.findall(given))
        return Step("called", commands or f"{text(row.body, 'name')} {given}")
    return None


def _follow_limits(turn: Turn, row: Row) -> None:
    limits = pick(row.body, "rate_limits")
    windows = [_window(pick(limits, name)) for name in ("primary", "secondary")]
    turn.limit_ends_at = max((each.resets_at for each in windows if each.percent >= 100), default=0)
    # Any other id is the allowance of one model.
    if known(*windows) and text(limits, "limit_id") in ("", "codex"):
        turn.windows, turn.windows_at = known(*windows), row.at


def _window(record: object) -> Window:
    return Window(*(number(record, key) for key in ("window_minutes", "used_percent", "resets_at")))
