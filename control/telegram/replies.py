"""The facade's answers as messages for a phone. All are plain text."""

from collections.abc import Callable

from control.telegram.commands import USAGE, Command
from control.telegram.text import MESSAGE, inviting_reply, one_line, pages, units
from ledger.wire.fields import Json
from ledger.wire.refusals import Refused
from ledger.wire.terms import ACTIVE_STATES

HELP = "\n".join([*USAGE.values(), "A reply to a notification goes to that todo."])
TITLE_LIMIT = 120
WAITING_LIMIT = 200


def reply_to(command: Command, answer: Json) -> str:
    if command.action == "show":
        return _show(answer, command.page)
    return _REPLIES[command.action](answer)


def _fitting(lines: list[str], ending: str = "") -> str:
    """As many whole lines as one message holds, and how many were left out."""
    room = MESSAGE - units(ending) - 30
    for count, line in enumerate(lines):
        if (room := room - units(line) - 1) < 0:
            lines = [*lines[:count], f"… and {len(lines) - count} more."]
            break
    return "\n".join([*lines, "", ending]).strip()


def _inbox(answer: Json) -> str:
    lines = list(map(_need, answer["items"]))
    return _fitting(["Needs you now:", *lines] if lines else ["Nothing needs you now."], HELP)


def _need(item: Json) -> str:
    number = "" if item.get("about") == "queue" else f"#{item['todo_id']} "
    return f"{number}{one_line(item['title'], 60)} · {item['type']}\n{one_line(item['text'], 300)}"


def _list(answer: Json) -> str:
    if not answer["items"]:
        return "No todo matches."
    lines = [
        f"{_heading(todo, 60)} · {_standing(todo['standing'], todo)}" for todo in answer["items"]
    ]
    return _fitting(["Todos:", *lines], "There are more; add words to narrow it." * answer["more"])


def _heading(todo: Json, limit: int = TITLE_LIMIT) -> str:
    return f"#{todo['id']} {one_line(todo['title'], limit)}"


def _standing(standing: Json, todo: Json) -> str:
    priority = "" if todo["priority"] == "normal" else f", {todo['priority']}"
    return f"{standing['label'].lower()}{priority}"


def _show(answer: Json, page: int) -> str:
    todo = answer["todo"]
    texts = pages("\n\n".join(_sections(answer)))
    if page > len(texts):
        raise Refused(f"#{todo['id']} has no page {page}. Its last is page {len(texts)}.")
    top = "\n".join([_heading(todo), *(_state(answer) if page == 1 else [])])
    turn = f" Next: /coop show {todo['id']} {page + 1}" if page < len(texts) else ""
    bottom = f"Page {page} of {len(texts)}.{turn}" if len(texts) > 1 else ""
    return inviting_reply(todo["id"], "\n\n".join(filter(None, [top, texts[page - 1], bottom])))


def _state(answer: Json) -> list[str]:
    todo, assignment, session = answer["todo"], answer["assignment"], answer["session"]
    runtime = _runtime(answer)
    lines = [f"{_standing(answer['standing'], todo)} · {one_line(todo['scope'], 40)}"]
    if assignment:
        lines.append(one_line(_assignment(assignment), 120))
    if session and session["link"]:
        lines.append(one_line(session["link"], 200))
    if runtime.get("waiting_on"):
        lines.append(f"Waiting on: {one_line(runtime['waiting_on'], WAITING_LIMIT)}")
    return lines


def _runtime(answer: Json) -> Json:
    is_watched = answer["session"] and "attach" in answer["standing"]["actions"]
    return dict(answer["session"]["runtime"]) if is_watched else {}


def _assignment(assignment: Json) -> str:
    state = assignment["state"]
    if state in ACTIVE_STATES:
        state = "accepted" if assignment["accepted_at"] else "not accepted yet"
    where = f"{assignment['vendor']} on {assignment['host']}, in {assignment['project']}"
    where += f", branch {assignment['branch']}" if assignment.get("branch") else ""
    where += ", sandboxed" if assignment["sandboxed"] else ", not sandboxed"
    return f"Assignment {assignment['id']}: {state} ({where})"


def _sections(answer: Json) -> list[str]:
    """What changes comes last, so that the pages of a body stay where they are."""
    todo, runtime = answer["todo"], _runtime(answer)
    waiting_on, reason = runtime.get("waiting_on") or "", (answer["assignment"] or {}).get("reason")
    sections = [
        todo["title"] if units(todo["title"]) > TITLE_LIMIT else "",
        todo["body"],
        *(f"{each['author']} ({each['type']}):\n{each['body']}" for each in answer["thread"]),
        answer["standing"]["note"],
        *answer["warnings"],
        f"The assignment ended: {reason}" if reason else "",
        f"Waiting on:\n{waiting_on}" if units(waiting_on) > WAITING_LIMIT else "",
        f"Where to answer: {runtime['answer_at']}" if waiting_on and runtime["answer_at"] else "",
    ]
    return list(filter(None, sections))


def _options(answer: Json) -> str:
    lines = ["Projects:"]
    lines += [f"{each['name']} on {', '.join(each['hosts'])}" for each in answer["projects"]]
    lines += ["", "Hosts:", *map(_host, answer["hosts"])]
    if answer["candidates"]:
        lines += ["", "Open chats:", *map(_candidate, answer["candidates"])]
    return _fitting(lines, USAGE["run"])


def _host(host: Json) -> str:
    vendors = ", ".join(host["vendors"]) or "no vendor's program"
    return f"{host['name']}: {vendors if host['reachable'] else 'away'}"


def _candidate(chat: Json) -> str:
    where = f"{chat['vendor']} on {chat['host']} in {chat['folder']}"
    return f"{one_line(chat['title'], 60)} · {where}, {chat['activity']}\ncandidate={chat['key']}"


def _added(answer: Json) -> str:
    todo = answer["todo"]
    return (
        f"Added {_heading(todo)}\nScope {todo['scope']}, priority {todo['priority']}. "
        f"To start it: /coop run {todo['id']} PROJECT"
    )


def _cancelled(answer: Json) -> str:
    assignment = answer["assignment"]
    return f"Assignment {assignment['id']} of #{assignment['todo_id']} is {assignment['state']}."


_REPLIES: dict[str, Callable[[Json], str]] = {
    "inbox": _inbox,
    "list": _list,
    "options": _options,
    "add": _added,
    "run": lambda answer: answer["message"],
    "reply": lambda answer: answer["message"],
    "cancel": _cancelled,
}
