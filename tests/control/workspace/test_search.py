from ledger.commands import overrides, todos
from tests.support.ledger import OWNER, a_todo
from tests.support.signin import signed_in_client


def test_a_search_shows_its_line_and_counts_the_rest(db):
    owner = signed_in_client()

    def page(path):
        return owner.get(path).content.decode()

    found = [a_todo("Oil the gate", scope=f"yard {n:02}") for n in range(14)]
    todos.reply(OWNER, found[0].pk, "Use <b>linseed</b>")
    for todo in found[1:3]:
        overrides.close(OWNER, todo.pk, "Done")
    for path in ("/todos", "/board", "/palette"):
        assert "Reply: Use &lt;b&gt;linseed" in page(f"{path}?q=linseed")
    assert "2 done todos match" in page("/todos?q=gate")
    assert f'id="row-{found[1].pk}"' in page(f"/todos?status=any&q=%23{found[1].pk}")
    assert "More matches" in page("/palette?q=gate")
    assert "Scope: yard 13" in page("/palette?q=yard+13")
    assert 'id="row-' not in page("/todos?project=:none")
