import re

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from control.admin import listing
from control.admin.site import site
from ledger.commands import todos
from ledger.models import Event
from ledger.search import index, words
from tests.support.ledger import OWNER, a_todo, accepted, resolved
from tests.support.signin import signed_in_client

HOSTILE = "<script>alert(1)</script><img src=//evil.test/x>"


@pytest.fixture
def owner(db):
    return signed_in_client()


def numbers(response):
    return [row.pk for row in response.context["listing"].result_list]


def fill(api):
    todos.reply(OWNER, accepted(a_todo(HOSTILE, body=HOSTILE, scope=HOSTILE)).todo_id, HOSTILE)
    resolved(report=HOSTILE)
    api.command("add", title=HOSTILE)


def test_every_table_of_the_ledger_is_here_and_no_other_apps(owner):
    assert set(apps.get_app_config("ledger").get_models()) <= set(site._registry)
    assert {model._meta.app_label for model in site._registry} == {"ledger", "control"}
    overview = owner.get("/admin/").text
    assert all(f'href="{table.url}"' in overview for table in site._registry.values())


def test_every_list_filter_search_row_and_link_works_and_text_stays_text(owner, api):
    fill(api)
    opened = set()
    for table in site._registry.values():
        page = owner.get(table.url, {"q": "script 한글"})
        assert page.context["filters"] or table.opts.model_name not in ("todo", "event")
        pages = [page, owner.get(table.url), owner.get(table.url, {"q": "1"})]
        pages += [
            owner.get(table.url + menu["choices"][-1]["query_string"])
            for menu in pages[1].context["filters"]
        ]
        for url in re.findall(r'<th class="field-number"><a href="(.+?)"', pages[1].text)[:1]:
            row = owner.get(url)
            links = row.context["related"] + row.context["corrections"]
            pages += [row, *(owner.get(link) for _, link in links)]
            opened.add(table.opts.model_name)
        for page in pages:
            assert page.status_code == 200, page.request
            assert not re.search("<script>alert|<img src=//|secret_hash", page.text)
    assert {"todo", "dispatch", "event"} <= opened


def test_no_page_adds_saves_or_deletes(owner):
    base = f"/admin/ledger/todo/{a_todo().pk}"
    paths = ["/admin/ledger/todo/", f"{base}/change/", "/admin/ledger/todo/add/", f"{base}/delete/"]
    assert [owner.post(path, {"title": "x"}).status_code for path in paths] == [405, 405, 404, 404]


def test_search_finds_words_in_any_case_or_script_and_numbers(owner):
    korean, other = a_todo("탭 Überlauf 고치기"), a_todo("Another", scope="Browser")
    todos.edit(OWNER, korean.pk, title="탭 Überlauf 수정")

    def found(table, words):
        return numbers(owner.get(f"/admin/ledger/{table}/", {"q": words}))

    assert found("todo", "üBERLAUF 수정") == [korean.pk]
    assert found("todo", "BROWSER") == found("todo", f"#{other.pk}") == [other.pk]
    assert found("todo", "%") == []
    assert found("event", "고치기") == [Event.objects.get(kind="todo.edited").pk]


@pytest.mark.parametrize("most_candidates", [1, 1000])
def test_search_through_the_index_finds_words_in_text_and_scope(
    owner, monkeypatch, most_candidates
):
    monkeypatch.setattr(words, "MOST_CANDIDATES", most_candidates)
    done, garden = resolved(a_todo("Mend the gate")).todo, a_todo("Gate", scope="Garden")
    a_todo("Weed", scope="Garden")
    if connection.vendor == "sqlite":
        index.catch_up()
    numbered = a_todo(f"Like gate {done.pk}")

    def found(typed):
        return numbers(owner.get("/admin/ledger/todo/", {"q": typed}))

    assert found("gate") == [numbered.pk, garden.pk, done.pk]
    assert found("gard gate") == [garden.pk]
    assert found(done.pk) == [numbered.pk, done.pk]


@pytest.mark.parametrize("table", ["dispatch", "obligation", "evidence", "session"])
def test_a_todos_number_finds_its_rows_in_other_tables(owner, table):
    wanted = [a_todo() for _ in range(7)][-1]
    resolved(wanted), resolved()
    its_own = apps.get_model("ledger", table).objects.earliest("pk").pk
    found = numbers(owner.get(f"/admin/ledger/{table}/", {"q": f"#{wanted.pk}"}))
    assert {its_own} <= set(found) <= {its_own, wanted.pk}  # row 7 is found too, if there is one


def test_the_taken_todos_can_be_listed(owner):
    _, taken, _ = a_todo(), accepted().todo_id, resolved()
    assert numbers(owner.get("/admin/ledger/todo/?status__exact=taken")) == [taken]


def test_paging_through_a_search_misses_nothing_beyond_one_window(owner, monkeypatch):
    monkeypatch.setattr(listing, "WINDOW", 5)
    monkeypatch.setattr(site.get_model_admin(type(a_todo())), "list_per_page", 2)
    made = [a_todo("wanted" if n % 9 < 3 else "other") for n in range(21)]
    query, seen = "?q=wanted", []
    while query:
        page = owner.get(f"/admin/ledger/todo/{query}")
        query, seen = page.context["older"], seen + numbers(page)
    assert seen == [todo.pk for todo in reversed(made) if todo.title == "wanted"]


@pytest.mark.parametrize(
    "query",
    ["id__lt=x", "id__lt=&q=a", "title__regex=(", "created_at__gte=x", "scope__id__exact=x"],
)
def test_a_filter_that_makes_no_sense_is_a_bad_request(owner, query):
    a_todo(scope="one"), a_todo(scope="two")
    assert owner.get(f"/admin/ledger/todo/?{query}").status_code == 400


def test_lists_count_nothing_and_ask_no_more_as_they_grow(owner, api):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            for table in site._registry.values():
                owner.get(table.url)
        return [query["sql"] for query in captured]

    fill(api)
    few = queries()
    fill(api)
    assert len(queries()) == len(few)
    assert not [sql for sql in few if re.search(r'COUNT\(\*\).* FROM "ledger_(todo|event)"', sql)]


def test_a_todos_page_has_its_history_and_a_way_to_the_workspace(owner):
    todo_id = resolved().todo_id
    page = owner.get(f"/admin/ledger/todo/{todo_id}/change/")
    assert {"todo.added", "todo.closed"} <= {event.kind for event, *_ in page.context["events"]}
    assert f'href="/todos/{todo_id}"' in page.text
