"""A day in a realistic ledger, made by the real commands. Its hosts and chats do not exist.

`python -m tests.support.browser` serves it from a throwaway home and prints a sign-in link.
"""

import uuid
from datetime import UTC, datetime, timedelta
from unittest import mock

from ledger.commands import assignments, bindings, messages, notifications, overrides, places, todos
from ledger.commands.core import Origin
from ledger.commands.readings import Observation, observe
from ledger.models import Host, Notification
from tests.support import ledger

PROGRAMS = {
    "claude": {"version": "2.1.358", "problem": ""},
    "codex": {"version": "0.177.4", "problem": ""},
}
BODY = """\
With more than twelve tabs open, the strip pushes the **new tab** button out of the window.

## What should happen

1. Tabs shrink to 72 px, and then the strip scrolls.
2. The active tab always stays in view, also after `restoreSession()`.

> 탭이 많아져도 새 탭 버튼은 항상 보여야 합니다."""
REPORT = """\
Search now folds case and composes Hangul before it compares, so `검색` matches however it was \
typed. Added 14 tests; all 212 pass."""
OPEN = [
    ("Rotate the staging database password", "infra", "urgent"),
    ("결제 화면에서 쿠폰이 두 번 적용되는 문제 고치기", "shop", "high"),
    ("Restore pinned tabs after a crash", "browser", "high"),
    ("Write release notes for 2.4", "writing", "normal"),
    ("Show delivery dates in the customer's time zone", "shop", "normal"),
    ("블로그 글 영어로 번역하기", "writing", "normal"),
    ("Add a keyboard shortcut for reader mode", "browser", "normal"),
    ("Remove the old image resizer", "shop", "low"),
]


class Day:
    """Plays the ledger's clock, so that each step happens some minutes ago."""

    def __init__(self):
        self.end = self.now = datetime.now(UTC)
        self.owner = Origin("Dad", "workspace")
        asked = {"conversation_id": "c-17", "message_id": "m-204", "quote": "탭 줄 좀 고쳐 줘"}
        self.pippa = Origin("pippa-claude", "pippa", asked)

    def ago(self, minutes):
        self.now = self.end - timedelta(minutes=minutes)

    def tick(self):
        self.now += timedelta(seconds=0.3)
        return self.now

    def add(self, title, scope, priority="normal", origin=None, **more):
        return todos.add(origin or self.owner, title, scope=scope, priority=priority, **more)

    def plan(self, host, vendor, project):
        folder = f"/Users/dad/code/{project}"
        return {"host": host, "vendor": vendor, "project": project, "folder": folder}

    def start(self, minutes, todo, host="office", vendor="claude", project="shop"):
        self.ago(minutes)
        dispatch = ledger.accepted(todo, **self.plan(host, vendor, project))
        self.read(minutes - 0.2, dispatch, "working")
        return dispatch

    def read(self, minutes, dispatch, activity, waiting_on="", **details):
        self.ago(minutes)
        seen = Observation(activity, waiting_on, uuid.uuid4().hex, details=details)
        observe({ledger.fresh(dispatch.session): seen})

    def says(self, minutes, dispatch, verb, words):
        self.ago(minutes)
        worker = Origin(f"{dispatch.session.vendor}@{dispatch.session.host}", "worker")
        if verb == "done":
            bindings.resolve(worker, bindings.keep_report(worker, dispatch.pk, words), words)
        else:
            getattr(bindings, verb)(worker, dispatch.pk, words)


def fill():
    """Gives the numbers of the todos that tests look at, by what is special about each."""
    day = Day()
    with mock.patch("ledger.clock.now", day.tick):
        day.ago(3000)
        _places(day)
        opened = [day.add(*fields) for fields in OPEN]
        named = {"open": opened[0], **_finished(day), **_under_way(day), **_stuck(day)}
    return {name: todo.pk for name, todo in named.items()}


def _places(day):
    for host in (Host.objects.get(name="office"), *map(ledger.a_host, ("mini", "studio"))):
        places.observe_host(host.pk, reachable=True, vendors=PROGRAMS)
    asleep = "air does not answer ssh. It may be asleep; Coop keeps trying."
    places.observe_host(ledger.a_host("air").pk, reachable=False, problem=asleep, vendors=PROGRAMS)
    for project in ("shop", "browser"):
        places.add_checkout(day.owner, project, "office", f"/Users/dad/code/{project}")
        places.configure_project(day.owner, project, {"claude": "commit", "codex": "push"})


def _finished(day):
    day.ago(400)
    dropped = day.add("Try the new bundler", "browser", "low")
    overrides.close(day.owner, dropped.pk, "Not worth the churn.", dropped=True)
    backup = day.start(330, day.add("Move nightly backups to the new disk", "infra"), "mini")
    day.read(300, backup, "needs_input", "Permission for Bash: diskutil list")
    day.read(278, backup, "working")
    day.says(236, backup, "done", "Backups now go to the new disk, and a restore works.")
    notifications.mark_seen(day.owner, Notification.objects.filter(type="result"))
    search = day.start(
        250, day.add("상품 검색이 한글 두 글자를 찾지 못함", "shop"), "studio", "codex"
    )
    day.read(190, search, "idle")
    day.read(172, search, "working")
    day.says(96, search, "done", REPORT)
    return {"dropped": dropped, "done": search.todo}


def _under_way(day):
    day.ago(150)
    title = "Keep the tab strip inside the window"
    todo = day.add(title, "browser", "high", day.pippa, body=BODY, project="browser")
    tabs = day.start(140, todo, project="browser")
    day.says(110, tabs, "ask", "Should pinned tabs scroll with the rest, or stay fixed?")
    day.read(109, tabs, "idle")
    day.ago(84)
    messages.mark_delivered(todos.reply(day.owner, todo.pk, "Fixed, on the left.")[1].pk)
    recent = [
        {"kind": "said", "words": "Pinned tabs stay put now. Next is the restored session."},
        {"kind": "called", "words": "Edit src/tabs/strip.ts"},
        {"kind": "called", "words": "Bash npm test -- tabs"},
    ]
    day.read(83, tabs, "working", recent=recent, link="https://claude.ai/code/session_sample")
    day.start(48, day.add("Upgrade the shop to Django 5.2", "shop"), "studio")
    day.ago(0.3)
    icons = day.add("Make favicons sharp on Retina screens", "browser")
    ledger.awaiting(icons, **day.plan("mini", "codex", "browser"))
    return {"working": todo, "starting": icons}


def _stuck(day):
    orders = day.start(75, day.add("Add an index to the orders table", "shop", "high"), "mini")
    asked = "Permission for Bash: python manage.py migrate orders --database staging"
    day.read(18, orders, "needs_input", asked)
    refund = day.start(60, day.add("부분 환불 이메일 문구 다듬기", "shop"), vendor="codex")
    day.says(
        7, refund, "ask", "환불 금액에 **배송비**도 포함할까요? The old template leaves it out."
    )
    day.read(6.5, refund, "idle")
    day.ago(32)
    docs = day.add("Check the manual for dead links", "writing")
    failed = ledger.prepared(docs, **day.plan("studio", "claude", "browser"))
    reason = (
        "Claude Code does not trust this folder on studio. Run `claude` there once, and accept."
    )
    assignments.fail(failed.pk, reason, assignments.State.PREPARED)
    return {"waiting": orders.todo, "asking": refund.todo, "failed": docs}
