"""What `gh issue list --json` writes, and what GitHub's REST API answers."""

import re

from ledger.transfer.reading.drafts import Draft, Reading
from ledger.transfer.reading.rows import Row, key
from ledger.wire.terms import PRIORITIES

FIELDS = "number,url,title,body,state,stateReason,createdAt,closedAt,labels,comments"
WORTH_ASKING_FOR = ("body", "state", "createdAt", "comments", "blockedBy")
GIVEN_UP = ("notplanned", "duplicate")
# `gh issue list` stops here unless it is given --limit.
DEFAULT_LIMIT = 30
# And it lists no more of an issue's comments than this.
MOST_COMMENTS = 100
GH_FIELDS = (
    "assignees author blockedBy blocking body closed closedAt closedByPullRequestsReferences "
    "comments createdAt id isPinned issueType labels milestone number parent projectCards "
    "projectItems reactionGroups state stateReason subIssues subIssuesSummary title updatedAt url"
)
# What the REST API calls some of those.
REST_NAMES = {"html_url": "url", "user": "author", "type": "issueType"}
BOOKKEEPING = (
    *("id", "blocking", "subIssues", "subIssuesSummary", "node_id", "author_association", "score"),
    *("repository_url", "labels_url", "comments_url", "events_url", "timeline_url", "assignee"),
)

_ADDRESS = re.compile(r"/(issues|pulls?)/\d+$")


def recognises(row: Row) -> bool:
    is_addressed = row.has("title") and _ADDRESS.search(_address(row))
    return bool(is_addressed) or (row.has("number", "url", "title") and row.has_only(GH_FIELDS))


def _address(row: Row) -> str:
    return str(row.peek("html_url") or row.peek("url") or "").strip()


def read(rows: list[Row], reading: Reading) -> None:
    reading.format = "github"
    is_rest = any(row.has("html_url") for row in rows)
    for row in rows:
        url = _address(row)
        if row.peek("pull_request") or re.search(r"/pulls?/\d+$", url):
            reading.lose("a pull request", f"#{row.text('number')}")
            continue
        if is_rest:
            row.rename(REST_NAMES)
        else:
            for name in WORTH_ASKING_FOR:
                if not row.has(name):
                    reading.lose(f"{name}, which `gh --json` was not asked for")
        draft = _draft(row, url, reading)
        _set_state(draft, reading)
        _set_labels(draft, reading)
        draft.after = [_id(node, url) for node in _blockers(draft, reading)]
        draft.thread = [_comment(comment, reading) for comment in _comments(draft, reading)]
        reading.lose("a reaction", draft.id, row.row("reactions").number("total_count"))
        row.ignore("url", *BOOKKEEPING)
        reading.add(draft, unique_id=url)
    if len(rows) == DEFAULT_LIMIT:
        way = "--paginate" if is_rest else "--limit"
        reading.lose(f"any issue after the first {DEFAULT_LIMIT}, unless `gh` was given {way}")


def _comments(draft: Draft, reading: Reading) -> list[Row]:
    if not isinstance(draft.row.peek("comments"), list):
        count = draft.row.number("comments")
        reading.lose("a comment, which the REST API only counts", draft.id, count)
    if draft.row.count("comments") == MOST_COMMENTS:
        reading.lose(f"any comment after the {MOST_COMMENTS} that `gh` lists", draft.id)
    return draft.row.rows("comments")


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
    count = draft.row.row("issue_dependencies_summary").number("total_blocked_by")
    reading.lose("a dependency, which the REST API only counts", draft.id, count)
    return nodes


def _id(node: Row, own_url: str) -> str:
    """An issue of another repository is not this one's issue of the same number."""
    url, number = node.text("url"), node.text("number")
    elsewhere = url and own_url and url.rpartition("/")[0] != own_url.rpartition("/")[0]
    return url if elsewhere else f"#{number}"


def _comment(row: Row, reading: Reading) -> dict[str, object]:
    author = row.row("author").text("login")
    return reading.comment(author, row.text("body"), reading.moment(row, "createdAt"))
