import pytest

from fleet.vendors.claude import turn
from fleet.vendors.claude.turn import typed_turn
from tests.support.claude.records import called, prompt, result, update
from tests.support.processes import until


@pytest.mark.parametrize(
    ("origin", "by"),
    [
        ("human", "person"),
        ("sdk", "person"),
        ("scheduled", "schedule"),
        ("peer", "chat"),
        ("task_notification", "chat"),
        ("novel", "chat"),
    ],
)
def test_a_message_typed_meanwhile_is_the_source_only_in_a_persons_turn(captured, link, origin, by):
    chat = captured("idle-after-turn")
    update(chat.entry, status="busy")
    typed_meanwhile = {"type": "queued_command", "prompt": "Also", "origin": {"kind": "human"}}
    chat.append(1, prompt("안녕", origin, uuid="m-1"), called("one", command="ls"), result("one"))
    from_a_peer = {**typed_meanwhile, "prompt": "Psst", "origin": {"kind": "peer"}}
    chat.append(2, {"type": "attachment", "attachment": from_a_peer, "uuid": "m-2"})
    assert typed_turn(link.facts.homes["claude"], chat.id) == ("m-1", "안녕", by)
    chat.append(3, {"type": "attachment", "attachment": typed_meanwhile, "uuid": "m-3"})
    chat.append(4, prompt("Summary", None))
    expected = ("m-3", "Also", by) if by == "person" else ("m-1", "안녕", by)
    assert typed_turn(link.facts.homes["claude"], chat.id) == expected


def test_a_finished_turn_does_not_pass_for_one_whose_prompt_is_unsaved(captured, link, monkeypatch):
    monkeypatch.setattr(turn, "FLUSH_SECONDS", 0)
    chat = captured("idle-after-turn")
    assert typed_turn(link.facts.homes["claude"], chat.id).by == "person"
    update(chat.entry, status="busy")
    assert typed_turn(link.facts.homes["claude"], chat.id) is None


@pytest.mark.live
def test_the_origin_of_a_prompt_row_names_its_author(bench):
    turns = []

    def look(conversation):
        turns.append(typed_turn(bench.link.facts.homes["claude"], conversation.session_id))
        return "Done."

    words = bench.cue(look)
    chat = bench.start(words)
    bench.reads(chat, "idle", "Done.")
    bench.await_receipt(chat, bench.send(chat, words))
    until("the second turn", lambda: len(turns) == 2)
    assert [each.by for each in turns] == ["person", "chat"]
    assert turns[0].words == words
    assert turns[0].message_id != turns[1].message_id


def test_a_turn_whose_end_is_unsaved_does_not_pass_for_the_next(captured, link, monkeypatch):
    chat = captured("idle-after-turn")
    update(chat.entry, status="busy")
    chat.append(1, prompt("Add it", "human", uuid="m-1"), called("toolu_1", command="ls"))
    chat.append(1, {"type": "call-started", "toolUseId": "toolu_2"})
    late = (result("toolu_1"), prompt("Psst", "peer", uuid="m-2"), called("toolu_2", command="ls"))
    monkeypatch.setattr("time.sleep", lambda _: chat.append(2, *late))

    assert typed_turn(link.facts.homes["claude"], chat.id, "toolu_2") == ("m-2", "Psst", "chat")
