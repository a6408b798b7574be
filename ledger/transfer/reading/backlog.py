"""A Backlog.md folder: one Markdown file for each task, with YAML in front."""

import os
import re
from collections.abc import Iterator
from datetime import UTC
from typing import Any, NamedTuple

from ledger.transfer.reading import files
from ledger.transfer.reading.drafts import Draft, Reading
from ledger.transfer.reading.rows import Row, key
from ledger.transfer.shape import check_limit
from ledger.wire.fields import Json
from ledger.wire.refusals import Refused

# The archive comes last, because Backlog.md gives an archived task's id out again.
TASK_FOLDERS = ("tasks", "completed", "drafts", "archive/tasks", "archive/drafts")
OTHER_FOLDERS = ("milestones", "docs", "decisions")
# libyaml recurses without a limit of its own.
FRONT_LIMIT = 20_000
LISTS = {
    "labels": "Labels",
    "assignee": "Assignee",
    "type": "Type",
    "milestone": "Milestone",
    "parent_task_id": "Parent",
    "references": "References",
    "documentation": "Documentation",
    "modified_files": "Files",
}

_FENCE = re.compile(r"^---[ \t]*(?:\n|\Z)", re.MULTILINE)
_SCAFFOLD = re.compile(
    r"\A## Description[ \t]*$|^<!-- (?:SECTION:\w+|AC|DOD):(?:BEGIN|END) -->[ \t]*\n?", re.MULTILINE
)
# Backlog.md takes `assignee: @ana`, which is not YAML.
_PEOPLE = re.compile(r"^(?:assignee|reporter):.*", re.MULTILINE)
_BARE_HANDLE = re.compile(r"(?<=[\[,:]) ?(@[^,\]'\"]*)")
# It writes its settings without escaping them, so only those that are needed are taken as YAML.
_SETTING = re.compile(r"(?im)^(?:project_?name|task_?prefix|statuses) *:.*(?:\n(?!\w).*)*")
_COMMENT_HEAD = re.compile(r"\s*(?:(?:author|created):.*(?:\n\s*|\Z))*")


class Project(NamedTuple):
    name: str
    prefix: str
    statuses: list[str]


def folders_in(folder: str) -> list[str]:
    for paths in ([folder], [os.path.join(folder, name) for name in ("backlog", ".backlog")]):
        if found := [path for path in paths if _is_backlog(path)]:
            return found
    return []


def _is_backlog(folder: str) -> bool:
    return any(_may_be_task(path) for name in TASK_FOLDERS for path in _files_in(folder, name))


def _may_be_task(path: str) -> bool:
    return path.lower().endswith(".md") and os.path.basename(path).lower() != "readme.md"


def _files_in(folder: str, name: str) -> list[str]:
    """In the order of their numbers, so that task-2 comes before task-10."""
    found = [
        os.path.relpath(os.path.join(parent, file), folder)
        for parent, _, names in os.walk(os.path.join(folder, name))
        for file in names
        if not file.startswith(".")
    ]
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(12), path))


def read(folder: str, reading: Reading) -> None:
    reading.format, reading.zone = "backlog", reading.zone or UTC
    project = _project(folder)
    tasks = [(kind, path) for kind in TASK_FOLDERS for path in _files_in(folder, kind)]
    check_limit("todos", len(tasks))
    for kind, path in tasks:
        if not (task := _task(folder, path, reading)):
            continue
        draft = _draft(*task, project, reading)
        _set_status(draft, kind, project, reading)
        reading.add(draft, project.name)
        if kind.startswith("archive"):
            reading.order.retire(draft.id, draft.other_id)
    for kind in OTHER_FOLDERS:
        for path in _files_in(folder, kind):
            reading.skip(f"a file in {kind}/", os.path.basename(path))


def _task(folder: str, path: str, reading: Reading) -> tuple[Row, str] | None:
    """Its fields and its text. A file that has none is named, and does not stop the others."""
    try:
        parts = _FENCE.split(_text(folder, path), 2) if _may_be_task(path) else []
        if len(parts) < 3 or parts[0].strip():
            reading.skip("a file that is not a task", path)
            return None
        row = _yaml(path, f"{parts[0]}\n{parts[1]}")
        if not row.peek("title"):
            raise row.refusal("it has no title.")
    except Refused as refusal:
        reading.skip("a file that cannot be read as a task", refusal.message.rstrip("."))
        return None
    return row, parts[2]


def _text(folder: str, path: str) -> str:
    if not os.path.isfile(os.path.join(folder, path)):
        raise Refused(f"{path} is not a file.")
    try:
        with files.lines_of(os.path.join(folder, path)) as lines:
            return re.sub(r"\r\n?", "\n", "".join(files.bounded(lines)))
    except Refused as refusal:
        raise Refused(f"{path}: {refusal}") from None


def _project(folder: str) -> Project:
    names = ("config.yml", "config.yaml", "../backlog.config.yml")
    path = next((name for name in names if os.path.isfile(os.path.join(folder, name))), None)
    row = _yaml(path, "\n".join(_SETTING.findall(_text(folder, path)))) if path else Row("", {})
    return Project(
        row.text("project_name"), row.text("task_prefix") or "task", row.texts("statuses")
    )


def _yaml(path: str, text: str) -> Row:
    import yaml

    if len(text) > FRONT_LIMIT:
        raise Refused(f"{path}: its YAML is over the limit of {FRONT_LIMIT:,} characters.")
    text = _PEOPLE.sub(lambda line: _BARE_HANDLE.sub(r' "\1"', line[0]), text)
    try:
        # This loader leaves every value as text, so that a title of "No" or "1.10" stays so.
        fields = yaml.load(text, yaml.CBaseLoader) or {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        problem = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise Refused(f"{path}: this is not valid YAML: {problem[:300]}") from None
    if not isinstance(fields, dict):
        raise Refused(f"{path}: its YAML must be a list of `name: value` lines.")
    return Row(path, {name: _unless_null(name, value) for name, value in fields.items()})


def _unless_null(name: str, value: Any) -> Any:
    return None if value in ("null", "~") and name != "title" else value


def _draft(row: Row, text: str, project: Project, reading: Reading) -> Draft:
    body, comments = _without_comments(text)
    draft = Draft(
        row,
        _id(row.text("id"), project),
        title=" ".join(row.text("title").split()),
        body=_SCAFFOLD.sub("", body.strip()).strip(),
        created_at=reading.moment(row, "created_date"),
        updated_at=reading.moment(row, "updated_date"),
        thread=list(_thread(row.where, comments, reading)),
        after=[_id(other, project) for other in row.texts("dependencies")],
        details={heading: ", ".join(row.texts(name)) for name, heading in LISTS.items()},
    )
    # A project that has changed its prefix still has references with the usual one.
    if draft.id.startswith(prefix := f"{project.prefix.upper()}-"):
        draft.other_id = f"TASK-{draft.id.removeprefix(prefix)}"
    draft.details["Due"] = reading.day(row, "due_date")
    reading.set_priority(draft, row.text("priority"))
    row.ignore("subtasks")
    return draft


def _id(written: str, project: Project) -> str:
    """task-007, TASK-7 and 7 are one task."""
    prefixed = f"{project.prefix}-{written}" if written[:1].isdigit() else written
    return re.sub(r"(?<=[-.])0+(?=\d)", "", prefixed).upper()


def _set_status(draft: Draft, kind: str, project: Project, reading: Reading) -> None:
    """A task keeps its old status when it is put away, so its folder comes first."""
    word = draft.row.text("status")
    meaning = reading.status_meant(word) or _meaning_by_place(word, project.statuses, reading)
    if meaning in ("done", "dropped"):
        draft.status = meaning
    elif kind.startswith("archive"):
        draft.status = "dropped"
    elif kind == "completed":
        draft.status = "done"
    else:
        reading.set_status(draft, word, otherwise="held")


def _meaning_by_place(word: str, statuses: list[str], reading: Reading) -> str | None:
    """The last column is for finished work, unless another says so: people add columns after it."""
    is_last = bool(statuses) and key(word) == key(statuses[-1])
    return "done" if is_last and "done" not in map(reading.status_meant, statuses) else None


def _without_comments(body: str) -> tuple[str, str]:
    before, _, rest = body.partition("<!-- COMMENTS:BEGIN -->")
    comments, closed, after = rest.partition("<!-- COMMENTS:END -->")
    if not closed:
        return body, ""
    return before.rstrip().removesuffix("## Comments").rstrip() + after, comments


def _thread(path: str, comments: str, reading: Reading) -> Iterator[Json]:
    """A comment is a head of `author:` and `created:`, then its text. A --- ends each."""
    found: list[tuple[str, list[str]]] = []
    for part in _FENCE.split(comments):
        if _COMMENT_HEAD.fullmatch(part) and (not found or found[-1][1]):
            check_limit("comments", len(found))
            found.append((part, []))
        elif found:
            found[-1][1].append(part)
        else:
            found.append(("", [part]))
    for count, (head, parts) in enumerate(found, 1):
        row = Row(f"{path}, comment {count}", dict(re.findall(r"(author|created):(.*)", head)))
        if text := "---\n".join(parts).strip():
            yield reading.comment(row.text("author"), text, reading.moment(row, "created"))
