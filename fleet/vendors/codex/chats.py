"""Which threads are open, and whose an id is."""

from fleet.links.link import Link
from fleet.links.shapes import FileInfo
from fleet.vendors.codex import files
from fleet.vendors.codex.rollout import USER_MESSAGES, newest_turn, user_message
from fleet.vendors.codex.server import is_waiting, running_daemon, status
from fleet.vendors.interface import Chat, Identity
from fleet.vendors.values import pick, text

ACTIVITIES = {"active": "working", "idle": "idle", "systemError": "idle"}
DEEPEST_SUBAGENT = 20


def chats(link: Link) -> list[Chat]:
    with running_daemon(link) as server:
        loaded = server.loaded_threads() if server else {}
    own = [_loaded_chat(key, thread) for key, thread in loaded.items() if _is_chat(thread)]
    unloaded = [key for key in files.with_lock_files(link) if key not in loaded]
    elsewhere = files.rollouts(link, [key for key in unloaded if files.is_owned(link, key)])
    others = (_chat_elsewhere(link, key, found) for key, found in elsewhere.items() if found)
    return own + [chat for chat in others if chat]


def _is_chat(thread: object) -> bool:
    return not (pick(thread, "ephemeral") or pick(thread, "source", "subAgent"))


def _loaded_chat(native_id: str, thread: object) -> Chat:
    activity = "needs_input" if is_waiting(thread) else ACTIVITIES.get(status(thread), "unknown")
    title = text(thread, "name") or _first_line(text(thread, "preview"))
    return Chat(native_id, text(thread, "cwd"), title, activity)


def _chat_elsewhere(link: Link, native_id: str, rollouts: list[FileInfo]) -> Chat | None:
    record = files.thread_record(link, rollouts[0])
    # `codex exec` exits after its one turn, and drops what is queued for it.
    if pick(record, "source", "subagent") or text(record, "source") == "exec":
        return None
    turn = newest_turn(files.recent_rows(link, rollouts[-1], whole_turn=True))
    title = _title(link, native_id, _first_prompt(link, rollouts[0]))
    activity = {"open": "working", "": "unknown"}.get(turn.outcome, "idle")
    return Chat(native_id, text(record, "cwd"), title, activity)


def identify(link: Link, native_id: str) -> Identity | None:
    for _ in range(DEEPEST_SUBAGENT):
        if not (rollouts := files.rollouts(link, [native_id])[native_id]):
            break
        record = files.thread_record(link, rollouts[0])
        if parent := text(record, "parent_thread_id"):
            native_id = parent
            continue
        prompt = "" if text(record, "forked_from_id") else _first_prompt(link, rollouts[0])
        return Identity(native_id, text(record, "cwd"), _title(link, native_id, prompt), prompt)
    return None


def _first_prompt(link: Link, file: FileInfo) -> str:
    found = (row for kind in USER_MESSAGES for row in files.search(link, file, kind, first=1))
    return next((message.words for row in found if (message := user_message(row))), "")


def _title(link: Link, native_id: str, first_prompt: str) -> str:
    return files.thread_name(link, native_id) or _first_line(first_prompt)


def _first_line(words: str) -> str:
    return words.strip().partition("\n")[0]
