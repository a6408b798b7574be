"""What each tool calls its columns. Names are written as their `key`, with spaces between."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

# What each column may be called. Of several, the earliest in its list counts.
USUAL = {
    "id": "issuekey key id number taskid issueid 번호",
    "title": "title summary task todo taskname name subject 제목 할일",
    "body": "body description details notes content 내용 설명",
    "status": "status state 상태",
    "done": "done completed complete closed isdone iscompleted 완료",
    "outcome": "outcome resolution",
    "priority": "priority 우선순위",
    "scope": "scope",
    "created_at": "createdat created createddate createdon datecreated creationdate 생성일 작성일",
    "closed_at": "closedat completedat closeddate completeddate completedon resolved 완료일",
    "due": "due duedate dueat deadline 마감일 기한",
    "after": "after dependson dependencies blockedby predecessors",
    "comment": "comment comments 댓글",
}


class Source(NamedTuple):
    format: str
    # It is known by having all of these columns.
    marks: str
    columns: Mapping[str, str]
    # Its own words for a status or a priority.
    words: Mapping[str, str] = {}
    # People name its statuses and write its titles as they please, so neither stops an import.
    is_free: bool = False
    # No two of its todos anywhere have one id.
    has_unique_ids: bool = False
    reference: re.Pattern[str] = re.compile(r"[^\s,;|]+")
    # A comment that names its time and its author.
    signed: re.Pattern[str] | None = None
    # Columns of dates, for the body.
    days: str = ""
    # Columns that only count what the file lacks.
    counts: Mapping[str, str] = {}
    bookkeeping: str = ""

    def fits(self, keys: Collection[str]) -> bool:
        return all(mark in keys for mark in self.marks.split())


SPREADSHEET = Source("csv", "", USUAL)
JIRA = Source(
    "csv",
    "issuekey summary",
    {
        **USUAL,
        "title": "summary",
        "other_id": "issueid",
        "category": "statuscategory",
        "closed_at": f"resolved {USUAL['closed_at']}",
        "after": f"inwardissuelinkblocks {USUAL['after']}",
        "before": "outwardissuelinkblocks",
    },
    signed=re.compile(
        r"(?s)(?P<entry>[^;\n]{6,30}\d:\d\d[^;\n]{0,15});(?P<author>[^;\n]*);(?P<description>.*)"
    ),
)
ASANA = Source(
    "csv",
    "taskid name completedat sectioncolumn",
    {
        **USUAL,
        "id": "taskid",
        "title": "name",
        "other_id": "name",
        "body": "notes",
        "status": "",
        "done": "",
        "closed_at": "completedat",
        "after": f"blockedbydependencies {USUAL['after']}",
        "before": "blockingdependencies",
    },
    reference=re.compile(r"[^\s,][^,]*"),
)
LINEAR = Source(
    "csv", "id team title completed canceled", {**USUAL, "dropped": "canceled"}, is_free=True
)
TRELLO = Source(
    "trello",
    "cardname listname",
    {
        "id": "cardid",
        "title": "cardname",
        "body": "carddescription",
        "status": "listname",
        "done": "duecomplete",
        "dropped": "archived",
        "due": "duedate",
        "comment": "comments",
    },
    is_free=True,
    has_unique_ids=True,
    days="startdate lastactivitydate",
    counts={
        "commentcount": "a comment",
        "attachmentcount": "an attachment",
        "checklistitemtotalcount": "a checklist's item",
    },
    bookkeeping="listid boardid votecount checklistitemcompletedcount duereminder",
)
TODOIST = Source(
    "todoist",
    "type content indent",
    {
        "kind": "type",
        "title": "content",
        "body": "description",
        "priority": "priority",
        "indent": "indent",
        "due": "date",
    },
    # A task that was given no priority has 4.
    words={"1": "urgent", "2": "high", "3": "normal", "4": "normal"},
    is_free=True,
    bookkeeping="datelang deadlinelang timezone iscollapsed",
)
TASKWARRIOR = Source(
    "taskwarrior",
    "uuid description status entry",
    {
        "id": "uuid",
        "title": "description",
        "status": "status",
        "priority": "priority",
        "created_at": "entry",
        "closed_at": "end",
        "updated_at": "modified",
        "due": "due",
        "after": "depends",
        "comment": "annotations",
    },
    words={"h": "high", "m": "normal", "l": "low", "deleted": "dropped", "recurring": "template"},
    is_free=True,
    has_unique_ids=True,
    days="start wait scheduled until",
    bookkeeping="id urgency mask imask parent rtype",
)
CHECKLIST = Source(
    "checklist",
    "",
    {name: name for name in ("kind", "title", "body", "status", "indent")},
    words={**dict.fromkeys("x✓✔", "done"), **dict.fromkeys("-~", "dropped"), "/": "in progress"},
    is_free=True,
)

OF_CSV = (JIRA, ASANA, LINEAR, TRELLO, TODOIST, SPREADSHEET)
