from html.parser import HTMLParser

import pytest

from control.admin.cells import url_of
from ledger.commands import todos
from ledger.models import Dispatch, Event, Obligation, Project, Todo
from tests.support.ledger import OWNER, a_host, a_todo, accepted, fresh, prepared, resolved
from tests.support.signin import signed_in_client


class Form(HTMLParser):
    """What a browser would send from a page's correction form."""

    def __init__(self, page):
        super().__init__()
        self.values, self._open = {}, None
        self.feed(page.text.partition('class="ledger-form"')[2].partition("</form>")[0])

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag in ("textarea", "select"):
            self._open = (tag, given["name"])
        elif tag == "input" and given["type"] != "checkbox":
            self.values[given["name"]] = given.get("value", "")
        elif tag == "option" and "selected" in given:
            self.values[self._open[1]] = given["value"]

    def handle_data(self, text):
        if self._open and self._open[0] == "textarea":
            self.values[self._open[1]] = text.removeprefix("\n")

    def handle_endtag(self, tag):
        if tag == "textarea":
            self._open = None


@pytest.fixture
def owner(db):
    return signed_in_client()


def opened(client, row, command):
    """Gives a function that submits the form, with some fields filled in."""
    url = url_of(type(row), "correct", row.pk, command)
    assert url in client.get(url_of(type(row), "change", row.pk)).text

    def submit(page=client.get(url), **typed):  # noqa: B008
        values = {**Form(page).values, "reason": "A mistake of mine", **typed}
        return client.post(url, {name: str(v).replace("\n", "\r\n") for name, v in values.items()})

    return submit


def a_project():
    accepted_before = resolved()
    return Project.objects.get(pk=accepted_before.project_id)


def held_todo():
    return accepted().todo


CASES = [
    (a_todo, "edit", {"title": "새 제목", "body": "a\nb"}, {"title": "새 제목", "body": "a\nb"}),
    (
        lambda: a_todo(body="Gone"),
        "edit",
        {"body": "", "priority": "low"},
        {"body": "", "priority": 0},
    ),
    (held_todo, "close", {"dropped": "on"}, {"outcome": "dropped"}),
    (a_todo, "close", {}, {"outcome": "completed"}),
    (lambda: resolved().todo, "reopen", {}, {"status": "open"}),
    (held_todo, "steal", {}, {"status": "open"}),
    (accepted, "steal", {}, {"state": "stolen"}),
    (prepared, "cancel", {}, {"state": "cancelled"}),
    (lambda: a_todo().scope, "scope.rename", {"new_name": "Home"}, {"name": "Home"}),
    (a_project, "project.archive", {}, {"archived": True}),
    (a_host, "host.rename", {"new_name": "studio"}, {"name": "studio"}),
]


@pytest.mark.parametrize(("make", "command", "typed", "wanted"), CASES)
def test_a_correction_needs_a_reason_keeps_it_and_happens_once(owner, make, command, typed, wanted):
    row = make()
    submit = opened(owner, row, command)
    assert submit(**typed, reason=" ").status_code == 400
    assert not Event.objects.filter(door="admin").exists()
    assert submit(**typed).status_code == 302
    events = Event.objects.count()
    assert submit(**typed).status_code == 302
    assert Event.objects.count() == events
    assert {name: getattr(fresh(row), name) for name in wanted} == wanted
    history = owner.get(url_of(type(row), "change", row.pk)).text.partition('id="history"')[2]
    assert "A mistake of mine" in history


def test_an_edit_from_an_older_revision_shows_both_texts_and_can_then_be_saved(owner):
    todo = a_todo(body="First")
    submit = opened(owner, todo, "edit")
    todos.edit(OWNER, todo.pk, body="Theirs")
    conflict = submit(body="Mine")
    assert (conflict.status_code, fresh(todo).body) == (409, "Theirs")
    assert "Theirs" in conflict.text
    assert submit(conflict).status_code == 302
    assert fresh(todo).body == "Mine"


@pytest.mark.parametrize(("name", "blank"), [("title", ""), ("title", "  "), ("scope", "")])
def test_an_edit_that_empties_a_title_or_scope_is_refused_whole(owner, name, blank):
    todo = a_todo(body="First")
    refused = opened(owner, todo, "edit")(**{name: blank}, body="Second")
    assert (refused.status_code, fresh(todo).body) == (400, "First")
    assert f"{name.capitalize()} cannot be empty." in refused.text
    assert "Second</textarea>" in refused.text


@pytest.mark.parametrize(
    ("page", "command"),
    [
        ("todo", "steal"),
        ("todo", "close"),
        ("todo", "bind"),
        ("assignment", "steal"),
        ("", "steal"),
    ],
)
def test_a_form_left_open_spares_the_chat_that_holds_the_todo_by_then(owner, api, page, command):
    first = accepted()
    submit = opened(owner, fresh(getattr(first, page, first)), command)
    typed = {"session_id": resolved().session_id} if command == "bind" else {}
    assert api.command("steal", id=first.todo_id, reason="Too slow").status_code == 200
    second = accepted(first.todo)

    refused = submit(**typed)

    assert (refused.status_code, submit(refused, **typed).status_code) == (409, 409)
    assert fresh(second).holds


def test_no_form_is_drawn_for_a_binding_that_has_ended(owner):
    page = owner.get(url_of(Dispatch, "correct", resolved().pk, "steal"), follow=True)
    assert "Steal no longer applies" in page.text
    assert "ledger-form" not in page.text


def test_what_was_left_alone_does_not_undo_anothers_change(owner):
    todo = a_todo(body="\nTwo\nlines")
    submit = opened(owner, todo, "edit")
    todos.edit(OWNER, todo.pk, priority="urgent", body="Newer")
    assert submit(scope="Garden").status_code == 302
    todo = fresh(todo)
    assert (todo.scope.name, todo.priority_name, todo.body) == ("Garden", "urgent", "Newer")


def test_a_todo_is_bound_to_the_right_chat_from_either_page(owner):
    wrong, right = accepted(), resolved().session
    opened(owner, wrong.todo, "bind")(session_id=right.pk)
    assert Dispatch.objects.get(state="accepted").session == right
    opened(owner, wrong.session, "bind")(id=f"#{wrong.todo_id}")
    assert Dispatch.objects.get(state="accepted").session == wrong.session


@pytest.mark.parametrize(("outcome", "status"), [("open", "open"), ("dropped", "done")])
def test_discharging_an_obligation_ends_its_binding(owner, api, outcome, status):
    obligation = accepted().obligation
    opened(owner, obligation, "discharge")(todo=outcome)
    assert fresh(obligation).discharged_at
    assert Todo.objects.get().status == status
    assert api.command("discharge", obligation_id=obligation.pk, reason="Again").status_code == 409


def test_a_correction_of_another_row_names_the_todo_that_it_bears_on(owner):
    obligation = accepted(a_todo("Mend the gate")).obligation
    page = owner.get(url_of(Obligation, "correct", obligation.pk, "discharge"))
    assert "Mend the gate</b>" in page.text


def test_discharging_mends_an_obligation_that_has_lost_its_binding(owner):
    obligation = resolved().obligation
    Obligation.objects.update(discharged_at=None)
    opened(owner, fresh(obligation), "discharge")()
    assert fresh(obligation).discharged_at
    assert Todo.objects.get().outcome == "completed"
