"""What each page and dialog draws, and what it costs."""

import re
from collections import defaultdict
from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import resolve
from django.utils.html import strip_tags

from control.workspace.urls import urlpatterns
from fleet.vendors import vendor_named
from ledger.commands import assignments, bindings, messages, overrides, places, todos
from ledger.commands.core import Origin
from ledger.commands.readings import Observation, observe
from ledger.models import Dispatch, Host, Message, Project, Session, Todo
from tests.support import ledger, pages, queue, sample, sample_results
from tests.support.ledger import OWNER, WORKER
from tests.support.signin import signed_in_client

MOST_QUERIES = 30
UNBOUNDED = re.compile(r'COUNT\(.*FROM "ledger_(todo|event|entry|assignment)"')


@pytest.fixture
def browser(db):
    return signed_in_client()


def html(browser, path):
    response = browser.get(path)
    assert response.status_code == 200, path
    return response.content.decode()


def listed(browser, path):
    return [int(n) for n in re.findall(r'id="(?:row|card)-(\d+)"', html(browser, path))]


def reads(dispatch, activity, words="", **more):
    observe({ledger.fresh(dispatch.session): Observation(activity, words, words, **more)})


def addresses(named):
    return [page.format_map(named | {"word": "the"}) for page in pages.PAGES + pages.SEARCHES]


def test_the_pages_that_are_counted_and_timed_are_all_but_those_that_call_a_host():
    paths = addresses(defaultdict(lambda: 1))
    drawn = {resolve(path.partition("?")[0]).func for path in paths}
    left_out = [str(each.pattern) for each in urlpatterns if each.callback not in drawn]
    of_a_chat = [f"todos/<int:todo_id>/{page}" for page in ("terminal", "conversation", "newest")]
    assert left_out == [*of_a_chat, "fleet/allow", "fleet/chats", "fleet/codex", "do/<str:name>"]


def test_no_page_takes_more_queries_in_a_larger_ledger(browser):
    paths = addresses(pages.fill())

    def costs():
        for path in paths:
            with CaptureQueriesContext(connection) as queries:
                html(browser, path)
            assert not [q["sql"] for q in queries if UNBOUNDED.search(q["sql"])], path
            yield path, len(queries)

    small = dict(costs())
    for number in range(4):
        ledger.a_todo(f"the {number}", scope="shop"), ledger.awaiting(), ledger.resolved()
        reads(ledger.accepted(folder=f"/{number}"), "needs_input", "May I?")

    assert dict(costs()) == small
    assert max(small.values()) <= MOST_QUERIES, small


@pytest.mark.skipif(connection.vendor != "sqlite", reason="it counts SQLite's steps")
def test_no_page_reads_more_for_more_open_todos(browser):
    paths = [page.format(**named) for named in [pages.fill()] for page in pages.PAGES]
    values = {**Todo.objects.values().get(pk=ledger.a_todo(scope="shop").pk), "id": None}

    def steps(path):
        counted = []
        connection.connection.set_progress_handler(lambda: counted.append(1), 100)
        html(browser, path)
        connection.connection.set_progress_handler(None, 0)
        return len(counted)

    def steps_with(more):
        Todo.objects.bulk_create(Todo(**values) for _ in range(more))
        return {path: steps(path) for path in paths}

    small, large = steps_with(50), steps_with(1000)
    assert [path for path in paths if large[path] > 1.2 * small[path] + 5] == []


def test_signed_out_no_address_gives_anything(db):
    ledger.a_todo("Private words")
    for pattern in urlpatterns:
        path = "/" + re.sub(
            r"\(\?P<\w+>(\w+).*?\)|<.*?>|[$^]",
            lambda m: m[1] or "1" * ("<" in m[0]),
            str(pattern.pattern),
        )
        page, fragment = Client().get(path), Client().get(path, headers={"HX-Request": "true"})
        assert (page.status_code, fragment.status_code) == (302, 401), path
        assert Client().post(path).status_code == 401
        assert b"Private" not in page.content + fragment.content


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/todos/99", 404, "There is no todo #99"),
        ("/todos/99999999999999999999", 400, "whole number"),
        ("/todos?status=soon", 400, "status must be one of"),
        ("/todos?cursor=x", 400, "cursor must be"),
        ("/todos?q=%00", 400, "not text"),
        ("/timeline?day=0001-01-01", 400, "day must be a date"),
        ("/run", 400, "Select a todo"),
    ],
)
def test_a_bad_address_says_what_is_wrong(browser, path, status, words):
    response = browser.get(path)
    assert (response.status_code, words in response.content.decode()) == (status, True)


def test_each_todo_is_in_one_column_and_the_filters_agree(browser):
    stages = {
        "open": ledger.a_todo("한글 검색", scope="Shop").pk,
        "starting": ledger.invited().todo_id,
        "working": ledger.accepted().todo_id,
        "done": ledger.resolved().todo_id,
    }
    assert listed(browser, "/board") == list(stages.values())
    for stage, todo_id in stages.items():
        assert listed(browser, f"/todos?status={stage}") == [todo_id]
    assert (
        listed(browser, "/board?scope=SHOP") == listed(browser, "/todos?q=검색") == [stages["open"]]
    )


def test_more_leads_through_every_todo_once(browser):
    every = [ledger.a_todo().pk for _ in range(60)]
    path, seen = "/board", []
    while path:
        seen += listed(browser, path)
        more = re.search(r'href="(/todos\?[^"]*cursor[^"]*)">More', html(browser, path))
        path = more and more[1].replace("&amp;", "&")
    assert seen == every[::-1]


def test_the_inbox_quotes_each_need_and_the_title_counts_them(browser):
    named = sample.fill()
    page = html(browser, "/")
    session = Session.objects.get(dispatches__todo=named["waiting"])
    assert "<title>(4) Needs you" in page
    assert "python manage.py migrate orders" in page
    assert f"claude attach {session.native_id[:8]}" in page
    assert f'aria-label="Reply to #{named["asking"]}"' in page
    assert f'aria-label="Reply to #{named["waiting"]}"' not in page  # no reply answers a prompt
    assert re.search(rf'/run\?id={named["failed"]}"[^>]*>.*?Retry', page)
    assert "<title>(4) Fleet" in html(browser, "/fleet")


def test_a_notice_of_the_queue_is_not_its_todos_failure(browser):
    first = ledger.a_todo()
    follower = ledger.a_todo(after=[first.pk])
    queue.queued(follower)
    overrides.close(OWNER, first.pk, "No.", dropped=True)
    queue.beat()
    ledger.accepted()
    page = html(browser, "/")
    assert ("Open the queue" in page, "Retry" in page) == (True, False)


def test_the_queues_summary_leads_to_the_queue_and_names_no_todo(browser):
    queue.set_reachable()
    todo = queue.queued()
    queue.beat()
    queue.finish(queue.accept(todo))
    queue.beat()
    page = html(browser, "/")
    assert '<a href="/queue" data-lead>The queue<' in re.sub(r'<a id="[^"]*"', "<a", page)
    assert page.count(f"#{todo.pk} on office") == 1  # its own result


def test_a_chats_secrets_are_masked_on_every_page(browser):
    secret = "ghp_" + "a1" * 18
    dispatch = ledger.accepted(todos.add(WORKER, f"Use {secret}", f"Also {secret}"))
    bindings.ask(WORKER, dispatch.pk, f"Is {secret} right?")
    reads(dispatch, "needs_input", f"Bash: curl {secret}")
    number = dispatch.todo_id
    for path in (
        "/",
        "/board",
        "/fleet",
        "/timeline",
        f"/todos/{number}",
        f"/handover?id={number}",
    ):
        page = html(browser, path)
        assert ("[secret]" in page, secret in page) == (True, False), path


def test_a_hosts_link_is_followed_only_in_a_vendors_scheme(browser):
    dispatch = ledger.accepted()
    reads(dispatch, "needs_input", "May I?", details={"link": "javascript:alert(1)"})
    assert "javascript:" not in html(browser, "/") + html(browser, f"/todos/{dispatch.todo_id}")


def test_a_reply_shows_how_far_it_has_got_and_where_it_came_from(browser):
    dispatch = ledger.accepted()
    said = {"conversation_id": "7", "message_id": "901", "quote": "/coop reply 1 go on"}

    def page():
        return html(browser, f"/todos/{dispatch.todo_id}")

    _, message = todos.reply(Origin("Dad", "telegram", said), dispatch.todo_id, "go on")
    assert all(words in page() for words in ("Queued", "on Telegram", "901", said["quote"]))
    messages.claim_for_sending(message)
    assert "Sent, not yet read" in page()
    messages.mark_delivered(message.pk)
    assert "Delivered" in page()
    todos.reply(OWNER, dispatch.todo_id, "and more")
    messages.drop(Message.objects.all(), "The chat was stopped.")
    assert "Not delivered. The chat was stopped." in page()
    overrides.steal(OWNER, dispatch.todo_id, "Mine.")
    todos.reply(OWNER, dispatch.todo_id, "anyone?")
    assert "Recorded only" in page()


def test_a_long_thread_comes_in_pages(browser):
    todo = ledger.a_todo()
    every = [todos.reply(OWNER, todo.pk, "word")[0].pk for _ in range(35)]
    newest = html(browser, f"/todos/{todo.pk}")
    earlier = html(browser, re.search(r'href="([^"]+)">Earlier', newest)[1])
    assert list(map(int, re.findall(r'id="entry-(\d+)"', earlier + newest))) == every


def test_steps_end_with_what_really_happened(browser):
    def steps(todo_id):
        return re.findall(r'class="reached">([\w ]+)<', html(browser, f"/todos/{todo_id}"))

    stolen, cancelled = ledger.accepted(), ledger.awaiting()
    overrides.steal(OWNER, stolen.todo_id, "Mine.")
    assignments.cancel(OWNER, cancelled.pk)
    assert steps(ledger.invited().todo_id) == ["Requested", "Launched", "Chat found", "Invited"]
    assert steps(ledger.resolved().todo_id)[-2:] == ["Accepted", "Resolved"]
    assert steps(stolen.todo_id)[-2:] == ["Accepted", "Taken back"]
    assert steps(cancelled.todo_id) == ["Requested", "Launched", "Cancelled"]


def chosen(browser, query):
    choices = browser.get(f"/run?{query}").context
    return [choices["project"], choices["host"]["name"], choices["vendor"], choices["effort"]]


def test_the_run_dialog_starts_from_the_project_s_defaults_and_from_no_other_todo(browser):
    ledger.a_host("mini")
    elsewhere = {"host": "mini", "vendor": "codex", "project": "site", "effort": "low"}
    ledger.prepared(ledger.a_todo(scope="web"), **elsewhere)
    ledger.prepared(ledger.a_todo(scope="other"))
    query = f"id={ledger.a_todo(scope='web').pk}"

    assert chosen(browser, query) == ["site", "mini", "claude", "high"]
    places.set_defaults(OWNER, "site", host="any", vendor="codex", effort="max", model="gpt-5.5")
    assert chosen(browser, query) == ["site", "any", "codex", "max"]
    assert browser.get(f"/run?{query}").context["when_ready"]
    assert 'name="model" value="gpt-5.5"' in html(browser, f"/run?{query}")
    query += "&defaults_of=site&vendor=any&effort=low"
    assert chosen(browser, query)[2:] == ["any", "low"]
    assert chosen(browser, f"{query}&project=shop") == ["shop", "office", "claude", "high"]


def test_the_run_dialog_keeps_a_model_only_for_its_own_todo_and_vendor(browser):
    tried = ledger.prepared(own := ledger.a_todo(scope="web"), vendor="codex", model="gpt-5.5")
    assignments.cancel(OWNER, tried.pk)

    assert 'name="model" value="gpt-5.5"' in html(browser, f"/run?id={own.pk}")
    for query in (f"id={own.pk}&vendor=claude", f"id={ledger.a_todo(scope='web').pk}"):
        assert 'name="model" value=""' in html(browser, f"/run?{query}")


def test_the_run_dialog_offers_only_what_can_run(browser):
    only_codex = {
        "claude": {"version": "", "problem": "Missing."},
        "codex": sample.PROGRAMS["codex"],
    }
    places.observe_host(ledger.a_host("mini").pk, vendors=only_codex)
    for project in ("site", "old"):
        places.add_checkout(OWNER, project, "mini", "/code")
    places.archive(OWNER, type(ledger.a_plan().project), "old")
    query = f"id={ledger.a_todo().pk}&project=site&host=office&vendor=claude&mode=new"

    offered = browser.get(f"/run?{query}").context

    assert offered["projects"] == ["shop", "site", ":none"]
    assert [host["name"] for host in offered["hosts"]] == ["mini"]
    assert offered["vendors"] == ["codex"]
    assert [mode for mode, *_ in offered["modes"]] == ["remote", "existing", "manual"]
    places.archive(OWNER, Host, "mini")
    assert chosen(browser, query)[:2] == ["shop", "office"]


@pytest.mark.parametrize("starts_in_app", [True, False])
def test_effort_is_offered_for_a_desktop_app_that_coop_can_start(
    browser, monkeypatch, starts_in_app
):
    monkeypatch.setattr(vendor_named("claude"), "starts_in_app", starts_in_app)
    page = html(browser, f"/run?id={ledger.a_todo().pk}&vendor=claude&mode=new")
    assert ('id="run-effort"' in page) is starts_in_app


def test_work_without_a_repository_has_one_name_on_every_page(browser):
    dispatch = ledger.resolved()
    Dispatch.objects.update(project=Project.objects.get(name=":none"))
    sample_results.spend(dispatch, 10)
    todo = ledger.a_todo().pk
    for path in (
        "/usage",
        "/review",
        "/queue",
        "/queue/project?name=:none",
        f"/todos/{todo}",
        f"/run?id={todo}",
    ):
        words = strip_tags(html(browser, path))
        assert ("No repository" in words, ":none" in words) == (True, False), path


def test_rows_that_look_alike_keep_their_own_number_title_and_age(clock, browser):
    old = ledger.a_todo("<b>{id} & %s</b>")
    clock.advance(7200)
    new = ledger.a_todo("Newer")
    rows = re.findall(
        r'href="/todos/(\d+)" data-lead>(.*?)</a>.*?>(\w+)</time>', html(browser, "/todos"), re.S
    )
    assert rows == [
        (str(new.pk), "Newer", "now"),
        (str(old.pk), "&lt;b&gt;{id} &amp; %s&lt;/b&gt;", "2h"),
    ]


def test_a_day_begins_and_ends_in_the_browsers_zone(clock, browser):
    clock.now = datetime(2027, 1, 1, 14, tzinfo=UTC)  # 23:00 in Seoul
    dispatch = ledger.accepted()
    for activity in ("working", "needs_input", "idle"):
        reads(dispatch, activity)
        clock.advance(2400)

    def bars(query):
        return re.findall(r'x="([\d.]+)%" width="([\d.]+)%".*?<title>(.*?)<', html(browser, query))

    browser.cookies["coop_zone"] = "Asia/Seoul"
    assert bars("/timeline") == [
        ("0.00", "33.33", "Waiting for you, 00:00 to 00:20"),
        ("33.33", "66.67", "Idle, 00:20 to 01:00"),
    ]
    assert bars("/timeline?day=2027-01-01")[0][2] == "Working, 23:00 to 23:40"
    browser.cookies["coop_zone"] = "../nowhere"
    assert bars("/timeline")[0][2] == "Working, 14:00 to 14:40"
