"""What a waiting thread is asking a person, which only the daemon knows."""

import json
import time
from typing import NamedTuple

from fleet.vendors.codex.rollout import questions
from fleet.vendors.codex.server import Server
from fleet.vendors.values import joined, listed, pick, text

REPLAY_SECONDS = 1


class Dialog(NamedTuple):
    id: str
    words: str


def open_dialog(server: Server, native_id: str, with_paths: bool = True) -> Dialog | None:
    """Only for a thread that is loaded and waiting: joining it makes the daemon ask again."""
    server.requests.clear()
    page = {"initialTurnsPage": {"limit": 1, "itemsView": "full"}} if with_paths else {}
    joining = server.attempt("thread/resume", threadId=native_id, excludeTurns=True, **page)
    deadline = time.monotonic() + REPLAY_SECONDS
    while joining and not _asked(server, native_id) and time.monotonic() < deadline:
        server.listen(REPLAY_SECONDS)
    server.attempt("thread/unsubscribe", threadId=native_id)
    turns = listed(joining, "initialTurnsPage", "data")
    items = [item for turn in turns for item in listed(turn, "items")]
    return dialog(_asked(server, native_id), items)


def _asked(server: Server, native_id: str) -> list[object]:
    return [each for each in server.requests if text(each, "params", "threadId") == native_id]


def dialog(requests: list[object], items: list[object]) -> Dialog | None:
    """The oldest request, which is the one that Codex shows."""
    if not requests:
        return None
    request = min(requests, key=lambda each: str(pick(each, "id")).zfill(20))
    asked = pick(request, "params")
    item = next((each for each in items if text(each, "id") == text(asked, "itemId")), None)
    words = joined((_words(text(request, "method"), asked, item), text(asked, "reason")))
    return Dialog(f"{text(asked, 'turnId')}/{pick(request, 'id')}", words)


def _words(method: str, asked: object, item: object) -> str:
    match method:
        case "item/commandExecution/requestApproval":
            if host := text(asked, "networkApprovalContext", "host"):
                return f"Permission to reach {host}"
            return f"Permission to run: {text(asked, 'command') or text(item, 'command')}"
        case "item/fileChange/requestApproval":
            paths = joined((text(change, "path") for change in listed(item, "changes")), ", ")
            return f"Permission to change: {paths or 'files'}"
        case "item/permissions/requestApproval":
            return f"Wider permissions: {_quoted(pick(asked, 'permissions'))}"
        case "item/tool/requestUserInput":
            return questions(asked)
        case "mcpServer/elicitation/request":
            return joined((text(asked, "message"), _quoted(pick(asked, "_meta", "tool_params"))))
    return f"{method}: {_quoted(asked)}"


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if value else ""
