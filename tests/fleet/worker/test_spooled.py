import pytest

from fleet.worker.verbs import answer_call
from ledger.commands import recovery
from ledger.models import Notification, Todo
from tests.support import ledger


@pytest.mark.parametrize("params", [{}, {"id": 9}], ids=["held", "numbered"])
def test_a_live_report_on_work_that_a_restore_forgot_is_kept_once(db, params):
    chat = {"vendor": "claude", "native_id": ledger.invited().session.native_id}
    call = {"verb": "done", "params": {"report": "Fixed the tabs.", **params}, **chat}
    assert not answer_call("office", call)["ok"]
    assert Todo.objects.count() == 1

    recovery.after_restore({})
    answer = answer_call("office", call)
    assert answer_call("office", call) == answer
    kept = Todo.objects.get(body__contains="Fixed the tabs.")
    assert answer["ok"]
    assert f"kept for the owner as #{kept.pk}" in answer["text"]
    assert "Fixed the tabs." in Notification.objects.get(todo=kept).text
