"""Two weeks of results with their evidence, for the review page and the usage charts."""

import random
from unittest import mock

from ledger.commands import bindings, checks, evidence, places
from ledger.commands.core import writing
from ledger.models import Check, Evidence
from tests.support.ledger import WORKER
from tests.support.sample import REPORT, Day

PATCH = '''\
@@ -1,11 +1,14 @@
 """Finding products by the words of their names."""
 
+import unicodedata
+
 MOST_RESULTS = 40
 
 
 def matches(product, query):
-    return query in product.name  # <script>alert(1)</script>
+    # A phone's keyboard may send 검색 as separate letters, which only look the same.
+    return fold(query) in unicodedata.normalize("NFC", product.name).casefold()'''  # noqa: W293
FILES = [
    {"path": "shop/search.py", "added": 4, "removed": 1, "binary": False},
    {"path": "docs/search.png", "added": 0, "removed": 0, "binary": True},
    {"path": "tests/words.json", "added": 9000, "removed": 0, "binary": False},
    {"path": "tests/test_search.py", "added": 61, "removed": 0, "binary": False},
]
TEXTS = [PATCH, "", '@@ -0,0 +1,9000 @@\n+[\n+  {"word": "검색", "hits": 2},']


def fill():
    """Gives the numbers of the three todos that wait for review, and of one being checked."""
    day, dice = Day(), random.Random(7)
    with mock.patch("ledger.clock.now", day.tick):
        for n in range(30):
            minutes = (13 - n * 13 // 30) * 1440 - dice.randrange(600)
            where = {"vendor": dice.choice(["claude", "codex"])}
            where["project"] = dice.choice(["shop", "shop", "browser", "블로그"])
            dispatch = _finish(day, minutes, f"Chore {n}", dice.randrange(20, 150), **where)
            evidence.judge(day.owner, dispatch.todo_id, Evidence.Verdict.GOOD, None)
        places.set_check(day.owner, "shop", "make test")
        waiting = [_checked(day), _finish(day, 200, "Remove the old image resizer", 30)]
        away = day.start(100, day.add("Write release notes", "writing"))
        day.says(60, away, "done", "Written.")
        checking = day.start(30, day.add("Upgrade the shop to Django 5.2", "shop"))
        _check(day, checking, "Upgraded.", Check.State.FAILED)
    return {"waiting": [each.todo_id for each in (*waiting, away)], "checking": checking.todo_id}


def _finish(day, minutes, title, lasting, **where):
    dispatch = day.start(minutes, day.add(title, "shop"), **where)
    day.says(minutes - lasting, dispatch, "done", "Done, and pushed.")
    spend(dispatch, lasting)
    return dispatch


def spend(dispatch, lasting, uncommitted=(), **found):
    tokens = {"input_tokens": 900 * lasting, "cached_tokens": 21_000 * lasting}
    listed = {"uncommitted": list(uncommitted), "uncommitted_count": len(uncommitted)}
    seen = {"state": "recorded", "sighting": {"in_repository": True, **listed}}
    row = Evidence.objects.get(dispatch=dispatch)
    evidence.keep(row, None, **seen, **tokens, output_tokens=310 * lasting, **found)


def _check(day, dispatch, report, state):
    dispatch = bindings.keep_report(WORKER, dispatch.pk, report)
    check = checks.attempt(WORKER, dispatch, day.tick(), report, ("", ""), {})
    status = int(state == Check.State.FAILED)
    output = (
        "FAILED tests/test_cart.py::test_total\n1 failed, 211 passed" if status else "212 passed"
    )
    with writing():
        checks.end(check, state, f"It exited with status {status}.", output)
    checks.mark_cleared(check)


def _checked(day):
    dispatch = day.start(
        400, day.add("상품 검색이 한글 두 글자를 찾지 못함", "shop"), vendor="codex"
    )
    day.read(360, dispatch, "idle")
    day.ago(352)
    _check(day, dispatch, REPORT, Check.State.PASSED)
    day.says(351, dispatch, "done", REPORT)
    own = {"id": "3f9c21d" * 5, "subject": "Fold case and compose Hangul", "own": True}
    unsure = {"id": "b07e44a" * 5, "subject": "Bump the version", "own": False}
    commits = [{**own, "pushed": True, "files": FILES}, {**unsure, "pushed": False, "files": []}]
    diff = [
        {"commit": own["id"], "text": text, "cut": file["added"] > 600}
        | {"path": file["path"], "binary": file["binary"]}
        for file, text in zip(FILES, TEXTS, strict=False)
    ]
    spend(dispatch, 40, ["?? notes.txt"], commits=commits, diff=diff, other_commits=2)
    return dispatch
