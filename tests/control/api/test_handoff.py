from tests.support import ledger


def test_a_handover_stays_in_the_project_that_the_todo_was_run_in(api):
    todo_id = ledger.accepted(project="garden").todo_id
    answer = api.command("handover", id=todo_id, vendor="codex").json()
    assert answer["assignment"]["project"] == "garden"


def test_stopping_before_acceptance_claims_no_result_is_owed(api):
    assignment = ledger.prepared()
    assert "owed" not in api.command("stop", id=assignment.todo_id).json()["message"]
    assert "owed" in api.command("stop", id=ledger.accepted().todo_id).json()["message"]
