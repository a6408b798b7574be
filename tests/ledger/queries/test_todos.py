import pytest

from ledger.commands import bindings, overrides, todos
from ledger.models import Session
from ledger.queries.todos import detail, listing
from tests.support import ledger
from tests.support.ledger import OWNER, WORKER, a_todo

pytestmark = pytest.mark.django_db


def ids(**filters):
    return [item["id"] for item in listing(**filters)["items"]]


def test_unfinished_todos_come_by_priority_and_done_ones_by_closing_time(clock):
    low, old, new, urgent = (a_todo(priority=p).pk for p in ("low", "normal", "normal", "urgent"))
    assert ids() == [urgent, new, old, low]
    for todo_id in (urgent, old):
        clock.advance(1)
        overrides.close(OWNER, todo_id, "Done")
    assert (ids(), ids(status="done")) == ([new, low], [old, urgent])


@pytest.mark.parametrize(
    ("q", "found"),
    [
        ("TAB strip", True),
        ("ab", True),
        ("b", True),
        ("닭장", True),
        ("장문", True),
        ("\u1106\u116e\u11ab", True),
        ("STRASSE été", True),
        ("100%", True),
        ('"quoted"', True),
        ("🐔", True),
        ("1%0", False),
        ("t_b", False),
        ("tab missing", False),
        ("stripDie", False),
    ],
)
def test_search_matches_every_word_anywhere(q, found):
    todo = a_todo("Fix the tab strip", body='Die Straße, ÉTÉ: 닭장문을 100% "quoted" 🐔')
    assert ids(q=q) == [todo.pk] * found


def test_search_follows_an_edit():
    todos.edit(OWNER, (todo := a_todo("Before")).pk, title="After")
    assert (ids(q="before"), ids(q="after")) == ([], [todo.pk])


@pytest.mark.parametrize("status", ["active", "done"])
def test_cursors_walk_every_todo_once(status, clock):
    for n in range(11):
        todo = a_todo(priority=("low", "high")[n % 2])
        if status == "done":
            clock.advance(n % 2)
            overrides.close(OWNER, todo.pk, "Done")
    walked, page = [], {"next": None, "more": True}
    while page["more"]:
        page = listing(page["next"], limit=3, status=status)
        walked += [item["id"] for item in page["items"]]
    assert walked == ids(status=status)


def test_show_gives_the_newest_twenty_entries_and_masks_a_chats_secrets():
    dispatch, secret = ledger.accepted(), "sk-ant-" + "a1" * 20
    for n in range(25):
        bindings.note(WORKER, dispatch.pk, f"{n} {secret}")
    Session.objects.update(activity_waiting=f"approve Bash: curl -u {secret}")

    shown = detail(dispatch.todo_id)

    assert [entry["body"] for entry in shown["thread"]] == [f"{n} [secret]" for n in range(5, 25)]
    assert secret not in str(shown) + str(listing())


def test_show_tells_of_an_invitation_back_until_it_is_taken_back():
    todo_id = ledger.resolved().todo_id
    assert not detail(todo_id)["invited_back"]
    todos.reply(OWNER, todo_id, "Why that way?")
    assert detail(todo_id)["invited_back"]
    overrides.steal(OWNER, todo_id, "Never mind.")
    assert not detail(todo_id)["invited_back"]
    assert not detail(ledger.invited().todo_id)["invited_back"]
