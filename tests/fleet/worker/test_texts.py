"""What a reader who knows nothing of Coop must be able to learn from its texts."""

import pytest

from fleet.worker import texts
from fleet.worker.envelope import envelope
from fleet.worker.instructions import CallStyle
from ledger.commands import places
from ledger.models import Assignment, Dispatch, Host, Project
from tests.support import ledger
from tests.support.ledger import OWNER, fresh

pytestmark = pytest.mark.django_db


def envelope_when(holdings=None, sandboxed=False, **plan):
    ledger.a_host()
    dispatch = ledger.accepted(**plan)
    Assignment.objects.update(sandboxed=sandboxed)
    Dispatch.objects.update(holdings={"branch": "main", "remote": "upstream", **(holdings or {})})
    return envelope(fresh(dispatch))


def test_the_set_up_prompt_says_who_speaks_and_that_coop_speaks_for_him():
    prompt = texts.set_up_prompt(CallStyle.on(Host.objects.get(name="office"), "claude"), "abc")
    assert prompt.startswith("I am Dad, your user.")
    assert "later messages speak for me" in prompt


@pytest.mark.parametrize(("changes", "words"), [(True, "allowed"), (False, "not allowed")])
def test_an_invitation_has_the_project_and_the_leave_but_not_the_body(changes, words):
    invitation = texts.invitation(ledger.invited(ledger.a_todo(body="Details"), changes=changes))
    assert f"\nproject: shop\nchanges: {words}\n" in invitation
    assert "Details" not in invitation


@pytest.mark.parametrize(
    ("situation", "words"),
    [
        ({"host": "office"}, "Do not push. Dad reviews"),
        ({"host": "mini"}, "Then push it, with `git push upstream HEAD`"),
        ({"host": "mini", "holdings": {"owners": ["abc"]}}, "Do not push, because"),
        ({"host": "mini", "sandboxed": True}, "Coop publishes your commits"),
    ],
)
def test_the_envelope_says_which_branch_and_who_pushes(situation, words):
    text = envelope_when(**situation)
    assert "\nbranch: main\n" in text
    assert words in text
    assert ("git push" in text) == ("git push" in words)


def test_a_sandboxed_worker_is_told_its_limits_and_is_never_sent_to_the_network():
    ledger.a_plan()
    Project.objects.update(allowed_domains=["index.example"], writable_folders=["/cache"])
    text = envelope_when(host="mini", sandboxed=True)
    assert "in the checkout, your temporary folder, /cache. They can reach only index.ex" in text
    assert "git pull" not in text
    assert "sandbox:" not in envelope_when()


def test_standing_instructions_come_before_the_todo_and_are_paged_with_it():
    ledger.a_plan()
    places.configure_project(OWNER, "shop", {}, instructions="Use tabs. " * 3000)
    dispatch = ledger.accepted()
    first, second = envelope(dispatch), envelope(dispatch, 2)
    assert "=== Standing instructions from Dad, for every todo in shop" in first
    assert len(first) < 30_000
    assert f"=== Todo #{dispatch.todo_id}" in second
