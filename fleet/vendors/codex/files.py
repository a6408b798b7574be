"""A thread's files on its host: rollouts, and the lock that its owner holds."""

import glob
from collections.abc import Iterator, Sequence

from fleet.links.link import Link
from fleet.links.shapes import FileInfo
from fleet.vendors.codex.rollout import TURN_EDGE, USER_MESSAGES, Row, patterns, rows
from fleet.vendors.values import chat_id, parsed, text
from ledger.wire.vendors import CODEX

TAIL = 256 * 1024
LONG_TURN = 32 * 1024 * 1024  # how far back a turn's question is looked for
EXCHANGES = 20  # how many questions, and how many messages that may have answered them


def rollouts(link: Link, native_ids: Sequence[str]) -> dict[str, list[FileInfo]]:
    """Each thread's rollouts, oldest first."""
    wanted = [each for key in native_ids for each in patterns(link.facts.homes[CODEX.name], key)]
    found = sorted(link.glob(*wanted), key=lambda file: file.modified) if wanted else []
    return {key: [file for file in found if key and f"-{key}" in _name(file)] for key in native_ids}


def _name(file: FileInfo) -> str:
    return file.path.rpartition("/")[2]


def is_archived(file: FileInfo) -> bool:
    return file.path.endswith(f"/archived_sessions/{_name(file)}")


def lock_path(link: Link, native_id: str) -> str:
    return f"{link.facts.homes[CODEX.name]}/thread-writer-locks/{native_id}.lock"


def is_owned(link: Link, native_id: str) -> bool:
    """Whether some living process, the daemon or another, has the thread open."""
    return bool(chat_id(native_id)) and link.is_locked(lock_path(link, native_id))


def with_lock_files(link: Link) -> list[str]:
    locks = link.glob(f"{glob.escape(link.facts.homes[CODEX.name])}/thread-writer-locks/*.lock")
    return [_name(lock).removesuffix(".lock") for lock in locks]


def search(link: Link, file: FileInfo, *needles: bytes, first: int | None = None) -> list[Row]:
    return rows(link.lines_with(file.path, needles, first=first))


def scan(link: Link, file: FileInfo, *needles: str) -> Iterator[Row]:
    """For a search that may find much."""
    for line in link.scan(file.path, needles):
        yield from rows([line])


def thread_record(link: Link, file: FileInfo) -> object:
    found = search(link, file, b'"type":"session_meta"', first=1)
    return found[0].body if found else None


def recent_rows(link: Link, file: FileInfo, whole_turn: bool) -> list[Row]:
    """The end of a rollout. For a `whole_turn`, also the telling rows that lie further back."""
    tail = link.read(file.path, -TAIL).split(b"\n")
    found = rows(tail)
    if file.size <= TAIL or any(row.kind == "task_started" for row in found):
        return found
    if found and not whole_turn:
        return found
    earlier = rows(line for line in _landmarks(link, file) if line not in tail)
    return sorted(earlier, key=lambda row: row.at) + found


def _landmarks(link: Link, file: FileInfo) -> list[bytes]:
    offset = max(file.size - LONG_TURN, 0)
    kinds = dict.fromkeys((*USER_MESSAGES, b'"delivery":"async"'), EXCHANGES)
    kinds[b'"type":"AgentMessage"'] = 1
    said = [link.lines_with(file.path, [k], offset=offset, last=n) for k, n in kinds.items()]
    edges = link.lines_with(file.path, [b'"type":"event_msg"', TURN_EDGE], last=3)
    return list(dict.fromkeys(line for lines in (*said, edges) for line in lines))


def thread_name(link: Link, native_id: str) -> str:
    index = f"{link.facts.homes[CODEX.name]}/session_index.jsonl"
    try:
        lines = link.lines_with(index, [f'"id":"{native_id}"'.encode()], last=1)
    except FileNotFoundError:
        return ""
    return text(parsed(lines[0]), "thread_name") if lines else ""
