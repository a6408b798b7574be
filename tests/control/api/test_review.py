from datetime import UTC, datetime

import pytest

from ledger.commands import bindings, evidence, invitations, overrides, sessions
from ledger.commands.core import COOP, record, writing
from ledger.models import Project
from tests.support.ledger import OWNER, WORKER, a_host, a_plan, accepted, fresh, resolved


def waiting(api):
    return [item["todo"]["id"] for item in api.get("review").json()["items"]]


def away(**plan):
    """A result on a host that does not answer, so that nothing here asks it."""
    dispatch = resolved(**plan)
    assert not dispatch.session.host.reachable
    return dispatch


def test_looks_good_is_kept_and_clears_the_inbox(api):
    first, second = away(), away()
    assert waiting(api) == [first.todo_id, second.todo_id]

    assert api.command("review.good", id=first.todo_id).status_code == 200

    assert waiting(api) == [second.todo_id]
    assert [item["todo_id"] for item in api.get("inbox").json()["items"]] == [second.todo_id]
    [result] = api.get(f"todos/{first.todo_id}/evidence").json()["items"]
    assert (result["review"]["verdict"], result["report"]["body"]) == ("good", "Fixed it.")
    assert (result["state"], result["tokens"]) == ("pending", None)
    assert "office is away" in result["problem"]


def test_sending_back_invites_the_worker_and_its_next_result_is_reviewed_anew(api):
    old = away()
    answer = api.command("review.back", id=old.todo_id, body="Add a test.").json()
    assert (answer["delivery"], waiting(api)) == ("queued", [])

    invitation = old.todo.dispatches.latest("id")
    again = invitations.accept(WORKER, invitation.token, old.session_id, {})
    bindings.resolve(WORKER, again, "Added it.")

    assert waiting(api) == [old.todo_id]
    stale = api.command("review.good", id=old.todo_id, result=old.evidence.pk)
    assert (stale.status_code, waiting(api)) == (409, [old.todo_id])


def test_sending_back_to_a_chat_that_is_gone_reopens_the_todo(api):
    dispatch = away()
    sessions.mark_gone(dispatch.session_id)

    answer = api.command("review.back", id=dispatch.todo_id, body="Add a test.").json()

    assert ("open again" in answer["message"], fresh(dispatch.todo).status) == (True, "open")


def test_only_a_todo_that_its_worker_closed_has_a_result(api):
    reopened, closed = away(), accepted()
    overrides.reopen(OWNER, reopened.todo_id)
    overrides.close(OWNER, closed.todo_id, "Enough.")

    assert waiting(api) == []
    for dispatch, why in ((reopened, "it is open"), (closed, "no worker closed it")):
        assert why in api.command("review.good", id=dispatch.todo_id).json()["error"]["message"]


@pytest.mark.parametrize("role", ["chief", "worker", "control"])
def test_only_the_operator_sets_a_check_or_judges(api, role):
    todo_id = away().todo_id
    assert api.command("project.check", role, name="shop", command="true").status_code == 403
    assert api.command("review.good", role, id=todo_id).status_code == 403
    assert Project.objects.get(name="shop").check_command == ""


def test_a_check_is_set_changed_and_removed(api):
    a_plan()

    def set_check(**given):
        answer = api.command("project.check", name="SHOP", **given).json()
        project = Project.objects.get(name="shop")
        return project.check_command, project.check_seconds, answer.get("error", answer)["message"]

    assert "no check yet" in set_check(seconds=5)[2]
    assert "with no prompt" in set_check(command="make test")[2]
    assert set_check(seconds=5)[:2] == ("make test", 5)
    assert "not both" in set_check(command="x", off=True)[2]
    assert set_check(off=True)[:2] == ("", 5)


def reads(dispatch, activity):
    with writing():
        record(COOP, "read", dispatch.session, activity=activity)


def test_time_and_tokens_fall_on_the_days_of_the_zone(api, clock):
    clock.now = datetime(2027, 1, 2, 14, tzinfo=UTC)  # 23:00 in Seoul
    a_host()
    dispatch = accepted(host="mini", vendor="codex")
    clock.advance(60)
    reads(dispatch, "working")
    clock.advance(7140)
    reads(dispatch, "needs_input")
    clock.advance(600)
    bindings.resolve(WORKER, dispatch, "Done.")
    evidence.keep(dispatch.evidence, None, input_tokens=1, cached_tokens=20, output_tokens=300)

    def days(zone):
        items = api.get("usage", zone=zone).json()["items"]
        assert {(item["project"], item["vendor"]) for item in items} == {("shop", "codex")}
        return [(i["day"], i["working_seconds"], i["waiting_seconds"], i["tokens"]) for i in items]

    assert days("asia/seoul") == [("2027-01-02", 3540, 0, 0), ("2027-01-03", 3600, 600, 321)]
    assert days("UTC") == [("2027-01-02", 7140, 600, 321)]
    assert "Asia/Seoul" in api.get("usage", zone="../KST").json()["error"]["message"]
    [result] = api.get(f"todos/{dispatch.todo_id}/evidence").json()["items"]
    assert result["seconds"] == {"working": 7140, "waiting": 600, "unknown": 60}
