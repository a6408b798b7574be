"""What `gh issue list --json` writes."""

import re
from collections.abc import Iterable

from ledger.transfer.reading.drafts import Draft, Reading
from ledger.transfer.reading.rows import Row, key
from ledger.wire.terms import PRIORITIES

FIELDS = "number,url,title,body,state,stateReason,createdAt,closedAt,labels,comments"
WORTH_ASKING_FOR = ("body", "state", "createdAt", "comments", "blockedBy")
GIVEN_UP = ("notplanned", "duplicate")
# `gh issue list` stops here unless it is given --limit.
DEFAULT_LIMIT = 30


def recognises(row: Row) -> bool:
    return row.has("number", "url", "title") and not row.has("html_url")


def read(rows: Iterable[Row], reading: Reading) -> None:
    reading.format = "github"
    for row in rows:
        for name in WORTH_ASKING_FOR:
            if not row.has(name):
                reading.lose(f"{name}, which `gh --json` was not asked for")
        url = row.text("url")
        draft = _draft(row, url, reading)
        _set_state(draft, reading)
        _set_labels(draft, reading)
        draft.after = [_id(node, url) for node in _blockers(draft, reading)]
        draft.thread = [_comment(comment, reading) for comment in row.rows("comments")]
        row.ignore("id", "blocking", "subIssues", "subIssuesSummary")
        reading.add(draft, unique_id=url)
    if len(reading.todos) == DEFAULT_LIMIT:
        reading.lose(f"any issue after the first {DEFAULT_LIMIT}, unless `gh` was given --limit")


def _draft(row: Row, url: str, reading: Reading) -> Draft:
    number = row.text("number") or url.rpartition("/")[2]
    return Draft(
        row,
        f"#{number}" if number else "",
        title=" ".join(row.text("title").split()),
        body=row.text("body"),
        created_at=reading.moment(row, "createdAt"),
        closed_at=reading.moment(row, "closedAt"),
        updated_at=reading.moment(row, "updatedAt"),
        details={
            "Link": url,
            "Author": row.row("author").text("login"),
            "Type": row.row("issueType").text("name"),
            "Assignee": ", ".join(person.text("login") for person in row.rows("assignees")),
            "Milestone": row.row("milestone").text("title"),
            "Parent": row.row("parent").text("url"),
        },
    )


def _set_state(draft: Draft, reading: Reading) -> None:
    closed, reason = draft.row.flag("closed"), key(draft.row.text("stateReason"))
    if not draft.row.has("state"):
        closed = closed or reason in (*GIVEN_UP, "completed")
    reading.set_status(draft, draft.row.text("state") or ("closed" if closed else "open"))
    if draft.status == "done" and reason in GIVEN_UP:
        draft.status = "dropped"


def _set_labels(draft: Draft, reading: Reading) -> None:
    """GitHub has no priority, but labels such as P1 and "priority: high" stand for one."""
    labels = [label.text("name") for label in draft.row.rows("labels")]
    draft.details["Labels"] = ", ".join(labels)
    meant = [
        reading.priority_meant(word) for label in labels if (word := _priority(label, reading))
    ]
    draft.priority = max(filter(None, meant), key=PRIORITIES.index, default="normal")


def _priority(label: str, reading: Reading) -> str:
    if key(label) in reading.options.meanings or re.fullmatch(r"p\d|urgent|critical", key(label)):
        return label
    word, said = re.subn("priority|prio", "", key(label))
    return word if said else ""


def _blockers(draft: Draft, reading: Reading) -> list[Row]:
    connection = draft.row.row("blockedBy")
    nodes, total = connection.rows("nodes"), connection.text("totalCount")
    if total not in ("", str(len(nodes))):
        reading.lose("the dependencies that `gh` left out of a long list", draft.id)
    return nodes


def _id(node: Row, own_url: str) -> str:
    """An issue of another repository is not this one's issue of the same number."""
    url, number = node.text("url"), node.text("number")
    elsewhere = url and own_url and url.rpartition("/")[0] != own_url.rpartition("/")[0]
    return url if elsewhere else f"#{number}"


def _comment(row: Row, reading: Reading) -> dict[str, object]:
    author = row.row("author").text("login")
    return reading.comment(author, row.text("body"), reading.moment(row, "createdAt"))
