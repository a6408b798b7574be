import pytest

from control.client.assistant import (
    Conversation,
    Household,
    Message,
    Refused,
    Turn,
    source_context,
    with_appendix,
)
from tests.support.assistant import Store

REFUSALS = {
    1: "Coop control needs a conversation.",
    2: "Scheduled and Council turns cannot use conversation control.",
    3: "Coop control belongs to Dad's Pippa conversations.",
    4: "Coop control requires Dad's own conversation, not a Sidekick.",
    5: "The source user turn must be saved first.",
}
UNSAVED = (Message("m-1", "user"), Message("m-2", "assistant"), Message(None, "user"))


def refusal(store, turn, *household):
    with pytest.raises(Refused) as refused:
        source_context(store, turn, *household)
    return refused.value.message


def keep(store, id, faults, **traits):
    path = UNSAVED if 5 in faults else ()
    owner = "mum" if 3 in faults else "dad"
    store.keep(id, *path, owner=owner, council=2 in faults, sidekick=4 in faults, **traits)


def subsets(checks):
    return [{c for i, c in enumerate(checks) if n >> i & 1} for n in range(1, 2 ** len(checks))]


@pytest.mark.parametrize("faults", subsets([1, 2, 3, 4, 5]), ids=str)
def test_the_first_check_that_fails_gives_the_refusal(faults):
    keep(store := Store(), "c", faults)
    assert refusal(store, Turn(None if 1 in faults else "c")) == REFUSALS[min(faults)]


@pytest.mark.parametrize(
    ("traits", "turn", "check"),
    [
        ({"scheduled": True}, Turn("c"), 2),
        ({}, Turn("c", scheduled=True), 2),
        ({}, Turn("never-saved", council=True), 2),
        ({}, Turn("never-saved"), 3),
        ({"assistant": "another"}, Turn("c"), 3),
    ],
)
def test_each_way_to_fail_a_check(traits, turn, check):
    (store := Store()).keep("c", **traits)
    assert refusal(store, turn) == REFUSALS[check]


def test_the_source_is_the_newest_user_message_on_the_active_path():
    path = [Message("m-1", "user", "old"), Message("m-2", "user", "new"), Message("m-3", "tool")]
    (store := Store()).keep("c", *path)
    source = {"surface": "pippa", "conversation_id": "c", "message_id": "m-2", "quote": "new"}
    assert source_context(store, Turn("c")) == source


def through_a_panel(faults=(), external_id="master-chief", id="chief"):
    store = Store()
    store.keep("app", sidekick=True)
    keep(store, id, faults, external_id=external_id)
    return store, Turn(None if 1 in faults else "app", panel_for=id)


@pytest.mark.parametrize("faults", [(), (4,)])
def test_master_chief_through_a_panel_passes_with_its_own_message(faults):
    source = source_context(*through_a_panel(faults))
    assert (source["conversation_id"], source["message_id"]) == ("chief", "chief-m1")


@pytest.mark.parametrize("faults", subsets([1, 2, 3, 5]), ids=str)
def test_master_chief_still_fails_the_other_checks(faults):
    assert refusal(*through_a_panel({*faults, 4})) == REFUSALS[min(faults)]


@pytest.mark.parametrize(("traits", "check"), [({"owner": "mum"}, 3), ({"scheduled": True}, 2)])
def test_a_panel_lends_master_chief_no_turn_that_it_could_not_make(traits, check):
    store, turn = through_a_panel()
    store.keep("app", sidekick=True, **traits)
    assert refusal(store, turn) == REFUSALS[check]


@pytest.mark.parametrize("external_id", ["", "Master Chief", "master-chief-2", "MASTER-CHIEF"])
def test_a_conversation_merely_named_like_master_chief_does_not_pass(external_id):
    store, turn = through_a_panel((4,), external_id, id="master-chief")
    assert refusal(store, turn) == REFUSALS[4]
    assert refusal(store, Turn("master-chief")) == REFUSALS[4]


def test_without_an_external_id_nothing_is_master_chief():
    assert refusal(*through_a_panel(external_id=""), Household(master_chief="")) == REFUSALS[4]


def test_only_master_chiefs_prompts_end_with_the_appendix():
    chief = Conversation("c", "dad", "pippa", external_id="master-chief")
    assert with_appendix("Hello.", chief).startswith("Hello.\n\nYou are in Master Chief")
    assert with_appendix("Hello.", Conversation("master-chief", "dad", "pippa")) == "Hello."
