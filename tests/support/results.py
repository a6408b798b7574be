"""Results with commits, and plans with parts."""

import re
from types import SimpleNamespace

from fleet.worker import results
from ledger.commands import bindings
from tests.support.ledger import WORKER, accepted
from tests.support.sample_results import spend


def a_result(commits, dispatch=None, report="Fixed it."):
    """`commits` has the file that each changed. Gives the dispatch."""
    dispatch = bindings.keep_report(WORKER, (dispatch or accepted()).pk, report)
    bindings.resolve(WORKER, dispatch, report)
    made, diff = [], []
    for commit, path in commits.items():
        file = {"path": path, "added": 1, "removed": 0, "binary": False}
        about = {"subject": f"Change {path}", "own": True, "pushed": False}
        made.append({"id": commit, **about, "files": [file]})
        diff.append({"commit": commit, **file, "text": f"@@ -0,0 +1 @@\n+{commit}", "cut": False})
    spend(dispatch, 1, commits=made, diff=diff)
    return dispatch


def a_planner(todo=None, **plan):
    return accepted(todo, plan=True, changes=False, **plan)


def file_part(dispatch, title, *after, body=""):
    """As `todo add` does. Gives the new todo's number."""
    caller = SimpleNamespace(origin=WORKER, session=dispatch.session)
    return int(re.search(r"#(\d+)", results.add(caller, title, body, after)["text"])[1])
