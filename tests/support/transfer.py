"""The samples of other tools' files, and large made-up ones."""

import json
from pathlib import Path

SAMPLES = Path(__file__).parent / "imports"


def bead(id, title=None, after=(), **fields):
    links = [{"issue_id": id, "depends_on_id": other, "type": "blocks"} for other in after]
    row = {"id": id, "title": title or f"Todo {id}", "created_at": "2026-01-02T08:00:00Z"}
    return {**row, "dependencies": links, **fields}


def as_lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def many_beads(count):
    """Each has a body of 300 characters and a comment, and comes after the one before."""
    body = "The door sticks when it rains, so plane its lower edge. 문. " * 5
    comments = [{"author": "bo", "text": "Which wood?", "created_at": "2026-01-03T08:00:00Z"}]
    for n in range(count):
        yield bead(
            f"hen-{n}",
            after=[f"hen-{n - 1}"] if n else [],
            description=body,
            status="closed" if n % 2 else "open",
            priority=n % 5,
            created_at=f"2026-01-02T08:00:00.{n:06}Z",
            comments=comments,
        )


def columns(reading, *names):
    return [tuple(todo.get(name) for name in names) for todo in reading.shown()]


def losses(reading):
    return {what: loss["examples"] for what, loss in reading.not_carried.items()}


def comments(todo):
    return [(e["type"], e["author"], e["body"], e["created_at"]) for e in todo["thread"]]
