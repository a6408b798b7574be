"""Coop's answers as messages for a phone. All are plain text."""

from collections.abc import Callable, Sequence

from control.client.evidence import facts
from control.telegram import buttons
from control.telegram.commands import VERBS, Command, usage
from control.telegram.screens import ROW_WIDTH, Button, Screen
from control.telegram.text import (
    MESSAGE,
    cut,
    inviting_reply,
    inviting_verdict,
    one_line,
    pages,
    units,
)
from ledger.wire.fields import Json
from ledger.wire.refusals import Refused
from ledger.wire.terms import ACTIVE_STATES
from ledger.wire.wording import other_matches

HELP = "\n".join(
    [
        *map(usage, VERBS),
        f"/coop {'|'.join(verb for verb in buttons.ACTIONS if verb not in VERBS)} ID",
        "A reply to a notification goes to that todo.",
    ]
)
TITLE_LIMIT = 120
WAITING_LIMIT = 200
MOST_COMMITS, MOST_FILES, MOST_LINKS = 5, 12, 15
# These are for a desk.
LESSER_FACTS = ("Model", "Time", "Tokens", "Review")
OUTCOMES = {"ok": "✓", "failed": "✗", "running": "…", "unknown": "?"}


def reply_to(command: Command, answer: Json) -> Screen | None:
    """None for a change to one todo, which is told with its card."""
    if command.action == "show":
        return _show(answer, command.page)
    if command.action == "tail":
        return _tail(int(command.params["id"]), answer)
    return _REPLIES[command.action](answer) if command.action in _REPLIES else None


def about(card: Json, text: str, keys: Sequence[Button] = ()) -> Screen:
    return Screen(cut(f"{_heading(card['todo'])}\n\n{text}"), keys)


def receipt(answer: Json, card: Json | None = None) -> str:
    said = answer.get("message") or (f"{card['standing']['label']}." if card else "Done.")
    return "\n\n".join([said, *answer.get("problems", [])])


def added(card: Json) -> Screen:
    todo = card["todo"]
    project = f", project {todo['project']}" if todo["project"] else ""
    text = f"Added {_heading(todo)}\nScope {todo['scope']}, priority {todo['priority']}{project}."
    return Screen(f"{text} To start it: /coop run {todo['id']}", buttons.for_todo(card))


def what_is_to_change(card: Json) -> Screen:
    text = about(card, "What is to change?").text
    return Screen(inviting_verdict(card["result"]["id"], text), form="prompt")


def evidence(result: Json) -> list[str]:
    lines = []
    for label, value, _ in facts(result):
        lines += [] if label in LESSER_FACTS else [f"{label}: {one_line(value, 200)}"]
        if label == "Commits":
            commits = result["commits"][:MOST_COMMITS]
            lines += [f"  {each['id'][:7]} {one_line(each['subject'], 70)}" for each in commits]
    return [*lines, f"Check: {result['check']['state'] if result['check'] else 'none'}"]


def in_full(options: list[str]) -> list[str]:
    """A phone cuts a long button short, and a tap must not send words that were not seen."""
    fit = all(len(option) <= ROW_WIDTH for option in options)
    return [] if fit else [f"• {option}" for option in options]


def _fitting(lines: list[str], ending: str = "") -> str:
    """As many whole lines as one message holds, and how many were left out."""
    room = MESSAGE - units(ending) - 30
    for count, line in enumerate(lines):
        if (room := room - units(line) - 1) < 0:
            lines = [*lines[:count], f"… and {len(lines) - count} more."]
            break
    return "\n".join([*lines, "", ending]).strip()


def _inbox(answer: Json) -> Screen:
    if not (items := answer["items"]):
        return Screen("Nothing needs you now.")
    todo_ids = [item["todo_id"] for item in items if item["about"] == "todo"]
    text = _fitting(["Needs you now:", *map(_need, items)])
    return Screen(text, buttons.to_show(todo_ids)[:MOST_LINKS])


def _need(item: Json) -> str:
    number = "" if item["about"] == "queue" else f"#{item['todo_id']} "
    held = f"\n{item['holds_up']['text']}" if item["holds_up"] else ""
    heading = f"{number}{one_line(item['title'], 60)} · {item['type']}"
    return f"\n{heading}\n{one_line(item['text'], 300)}{held}"


def _list(answer: Json) -> Screen:
    if not (todos := answer["items"]):
        counts = answer["elsewhere"]
        hint = f"{other_matches(counts)}. Put any after /coop list to see every match."
        return Screen(hint if counts else "No todo matches.")
    lines = [
        f"{_heading(todo, 60)} · {_standing(todo['standing'], todo)}{', queued' * todo['queued']}"
        + (f"\n↳ {one_line(todo['match'], 160)}" if todo["match"] else "")
        for todo in todos
    ]
    text = _fitting(["Todos:", *lines], "There are more; add words to narrow it." * answer["more"])
    return Screen(text, buttons.to_show(todo["id"] for todo in todos[:MOST_LINKS]))


def the_queue(answer: Json) -> Screen:
    entries, paused = answer["items"], answer["paused"]
    lines = [f"The queue is paused. {one_line(paused, 300)}" if paused else "The queue is on."]
    for entry in entries:
        state = entry["waits_for"]["text"] if entry["waits_for"] else entry["standing"]["label"]
        lines.append(f"#{entry['todo_id']} {one_line(entry['title'], 60)} · {one_line(state, 160)}")
    todos = buttons.to_show(entry["todo_id"] for entry in entries[:MOST_LINKS])
    text = _fitting(lines, "" if entries else "Nothing is queued.")
    return Screen(text, [*buttons.for_queue(bool(paused)), *todos])


def _tail(todo_id: int, answer: Json) -> Screen:
    """Where they do not all fit, the newest steps stay."""
    files = answer["files"] or []
    more = f" and {len(files) - MOST_FILES} more" if len(files) > MOST_FILES else ""
    changed = [cut(f"Changed so far: {', '.join(files[:MOST_FILES])}", 500) + more] * bool(files)
    steps = [_step(part) for part in answer["parts"] if part["kind"] != "coop"]
    room, shown = MESSAGE - 700, list[str]()
    while steps and (room := room - units(steps[-1]) - 2) >= 0:
        shown.insert(0, steps.pop())
    left_out = [f"… {len(steps)} steps before these are in the workspace."] * bool(steps)
    heading = f"#{todo_id} {answer['vendor']} on {answer['host']}"
    text = "\n\n".join([heading, *left_out, *(shown or ["Nothing to show here."]), *changed])
    keys = [Button("Earlier", "tail", str(todo_id), answer["earlier"])] if answer["earlier"] else []
    return Screen(inviting_reply(todo_id, text), [*keys, Button("Newest", "tail", str(todo_id))])


def _step(part: Json) -> str:
    if part["kind"] != "called":
        lead = {"heard": "It was told: ", "error": "Error: "}.get(part["kind"], "")
        return lead + cut(part["words"].strip(), 200 if part["kind"] == "heard" else 600)
    call = (
        f"{OUTCOMES[part['outcome'] or 'unknown']} {part['tool']}: {one_line(part['words'], 160)}"
    )
    why = part["output"] if part["outcome"] == "failed" else ""
    return f"{call}\n{one_line(why[-200:], 200)}" if why else call


def _heading(todo: Json, limit: int = TITLE_LIMIT) -> str:
    return f"#{todo['id']} {one_line(todo['title'], limit)}"


def _standing(standing: Json, todo: Json) -> str:
    priority = "" if todo["priority"] == "normal" else f", {todo['priority']}"
    return f"{standing['label'].lower()}{priority}"


def _show(answer: Json, page: int) -> Screen:
    todo = answer["todo"]
    texts = pages("\n\n".join(_sections(answer)))
    if page > len(texts):
        raise Refused(f"#{todo['id']} has no page {page}. Its last is page {len(texts)}.")
    top = "\n".join([_heading(todo), *(_state(answer) if page == 1 else [])])
    turn = f" Next: /coop show {todo['id']} {page + 1}" if page < len(texts) else ""
    bottom = f"Page {page} of {len(texts)}.{turn}" if len(texts) > 1 else ""
    text = inviting_reply(todo["id"], "\n\n".join(filter(None, [top, texts[page - 1], bottom])))
    # The options are offered beneath their question, which is on the last page.
    asked = answer["questions"][-1]["id"] if answer["questions"] and not turn else None
    is_paused = answer["queue_paused"] and answer["queue_entry"]
    resume = buttons.for_queue(is_paused=True) if is_paused else []
    return Screen(text, [*buttons.for_todo(answer, asked), *resume])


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
    if wait := (answer["queue_entry"] or {}).get("waits_for"):
        lines.append(f"Queued. {one_line(wait['text'], WAITING_LIMIT)}")
    if answer["holds_up"]:
        lines.append(answer["holds_up"]["text"])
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
        *map(_entry, answer["thread"]),
        "\n".join(evidence(answer["result"])) if answer["result"] else "",
        answer["standing"]["note"],
        *answer["warnings"],
        f"The assignment ended: {reason}" if reason else "",
        f"Waiting on:\n{waiting_on}" if units(waiting_on) > WAITING_LIMIT else "",
        f"Where to answer: {runtime['answer_at']}" if waiting_on and runtime["answer_at"] else "",
    ]
    return list(filter(None, sections))


def _entry(entry: Json) -> str:
    lead = f"{entry['author']} ({entry['type']}):"
    return "\n".join([lead, entry["body"], *in_full(entry.get("options", []))])


def _options(answer: Json) -> Screen:
    lines = ["Projects:"]
    lines += [f"{each['name']} on {', '.join(each['hosts'])}" for each in answer["projects"]]
    lines += ["", "Hosts:", *map(_host, answer["hosts"])]
    if answer["candidates"]:
        lines += ["", "Open chats:", *map(_candidate, answer["candidates"])]
    return Screen(_fitting(lines, usage("run")))


def _host(host: Json) -> str:
    vendors = ", ".join(host["vendors"]) or "no vendor's program"
    return f"{host['name']}: {vendors if host['reachable'] else 'away'}"


def _candidate(chat: Json) -> str:
    where = f"{chat['vendor']} on {chat['host']} in {chat['folder']}"
    return f"{one_line(chat['title'], 60)} · {where}, {chat['activity']}\ncandidate={chat['key']}"


def _cancelled(answer: Json) -> Screen:
    ended = answer["assignment"]
    return Screen(f"Assignment {ended['id']} of #{ended['todo_id']} is {ended['state']}.")


_REPLIES: dict[str, Callable[[Json], Screen]] = {
    "inbox": _inbox,
    "list": _list,
    "options": _options,
    "cancel": _cancelled,
    "pause": the_queue,
    "resume": the_queue,
}
