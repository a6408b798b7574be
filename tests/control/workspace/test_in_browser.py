"""The workspace in Chromium, on the sample ledger."""

import re
import socket

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    DESK,
    PHONE,
    Showroom,
    chromium,
    go,
    second_tab,
    serious_violations,
    signed_in,
)

pytestmark = pytest.mark.live

HOSTILE = (
    "<script>window.ran=1</script><img src=http://images.test/a.png onerror=window.ran=1> "
    "![x](http://images.test/b.png) [y](javascript:window.ran=1) "
    '"><button hx-post=/do/add hx-trigger=load>'
)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Showroom(tmp_path_factory.mktemp("showroom")) as server:
        server.todos = server.furnish()
        yield server
        assert "Traceback" not in server.log()


@pytest.fixture
def page(browser, server):
    with signed_in(browser, server, timezone_id="Asia/Seoul") as page:
        yield page


def add(server, title="A todo", **fields):
    return server.command("add", title=title, **fields).json()["todo"]["id"]


def shown(server, todo_id):
    return server.get(f"/api/todos/{todo_id}").json()


def titled(server, words):
    return server.get("/api/todos", params={"q": words}).json()["items"]


def after_a_live_update(page, server):
    before = page.locator("body").get_attribute("data-event")
    add(server, "Something else", priority="urgent")
    expect(page.locator("body")).not_to_have_attribute("data-event", before)


def a_worker(server, then=""):
    made = "from tests.support.ledger import *; dispatch = accepted(); print(dispatch.todo_id)"
    return int(server.django(f"{made}\n{then}"))


@pytest.mark.parametrize(
    "look", [DESK, {**PHONE, "color_scheme": "dark"}], ids=["light desk", "dark phone"]
)
def test_axe_finds_nothing_serious_and_nothing_overflows(browser, server, look):
    todos = [f"/todos/{server.todos[name]}" for name in ("working", "waiting", "failed")]
    with signed_in(browser, server, reduced_motion="reduce", **look) as page:
        for path in ("/", "/board", "/timeline", "/fleet", "/todos", *todos):
            assert serious_violations(go(page, path)) == [], path
            assert (
                page.evaluate("document.documentElement.scrollWidth") == look["viewport"]["width"]
            )
        for key in ("r", "c", "?", "Control+k"):
            page.keyboard.press(key)
            page.locator("dialog[open] .button").first.wait_for()
            assert serious_violations(page) == [], key
            page.keyboard.press("Escape")


def test_a_change_from_any_door_shows_in_two_tabs(page, server):
    tabs = [go(page, "/todos"), go(second_tab(page), "/board")]
    server.control("add", {"title": "From Pippa", "priority": "urgent"})
    server.coop("add", "From the command", "--priority", "urgent")
    page.get_by_label("Add a todo").fill("From a tab !urgent")
    page.keyboard.press("Enter")
    for tab in tabs:
        for title in ("From Pippa", "From the command", "From a tab"):
            expect(tab.get_by_role("link", name=title)).to_be_visible()


def test_a_live_update_takes_nothing_that_you_are_doing(page, server):
    todo = add(server, body="Select these words.\n\n" + "A line.\n\n" * 60)
    go(page, f"/todos/{todo}")
    reply = page.get_by_label("Reply to")
    reply.fill("half a thought")
    page.keyboard.press("ArrowLeft")
    where = "[scrollY, document.activeElement.name, document.activeElement.selectionStart]"
    before = page.evaluate(where)
    server.command("edit", id=todo, title="Renamed elsewhere")
    expect(page.get_by_role("heading", level=1)).to_have_text("Renamed elsewhere")
    assert page.evaluate(where) == before
    assert before[0] > 0

    page.get_by_text("Select these words.").select_text()
    after_a_live_update(page, server)
    assert page.evaluate("getSelection().toString()") == "Select these words."

    page.get_by_role("button", name="Run").click()
    page.get_by_label("Effort").select_option("low")
    after_a_live_update(page, server)
    expect(page.get_by_label("Effort")).to_have_value("low")
    page.keyboard.press("Escape")

    page.get_by_role("link", name="Board").click()
    expect(page).to_have_title(re.compile("Board"))
    page.go_back()
    expect(reply).to_have_value("half a thought")


def test_focus_and_selection_follow_a_row_that_moves(page, server):
    todo = add(server, "Moving", scope="rows", priority="low")
    add(server, scope="rows")
    go(page, "/todos?scope=rows")
    for key in "jjx":
        page.keyboard.press(key)
    server.command("edit", id=todo, priority="urgent")
    expect(page.locator(".row").first).to_contain_text("Moving")
    expect(page.get_by_role("link", name="Moving")).to_be_focused()
    expect(page.get_by_label(f"Select #{todo}")).to_be_checked()


def test_keys_cross_the_board_close_a_card_and_lead_back_from_a_todo(page, server):
    done, ready = (add(server, title, scope="keys") for title in ("Right", "Left"))
    server.command("close", id=done, reason="Enough.")
    go(page, "/board?scope=keys")
    for key, title in (("j", "Left"), ("l", "Right"), ("l", "Right"), ("ArrowLeft", "Left")):
        page.keyboard.press(key)
        expect(page.get_by_role("link", name=title)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Left")
    page.keyboard.press("Escape")
    expect(page).to_have_url(re.compile(r"/board\?scope=keys$"))
    expect(page.get_by_role("link", name="Left")).to_be_focused()
    page.keyboard.press("d")
    page.get_by_role("button", name="Close it").click()
    expect(page.locator(f"#column-done #card-{ready}")).to_be_visible()

    go(page, f"/todos/{ready}").keyboard.press("Escape")
    expect(page).to_have_url(re.compile("/todos$"))
    go(page, "/fleet").keyboard.press("/")
    expect(page.get_by_role("dialog", name="Search and commands")).to_be_visible()


def test_on_a_phone_a_row_has_its_number_and_a_question_is_above_a_long_text(page, server):
    todo = a_worker(server, "bindings.ask(WORKER, dispatch.pk, 'Round or square?')")
    server.command("edit", id=todo, body="A line.\n\n" * 60)
    page.set_viewport_size(PHONE["viewport"])
    expect(go(page, "/todos").get_by_text(f"#{todo}", exact=True)).to_be_visible()
    expect(go(page, f"/todos/{todo}").get_by_text("Round or square?").first).to_be_in_viewport()
    page.get_by_role("button", name="Answer").click()
    expect(page.get_by_label("Reply to")).to_be_focused()


def test_a_draft_outlives_a_question_that_was_answered_elsewhere(page, server):
    todo = a_worker(server, "bindings.ask(WORKER, dispatch.pk, 'Red or blue?')")
    reply = page.get_by_label(f"Reply to #{todo}")
    reply.fill("Blue, beca")
    server.command("reply", id=todo, body="Red.")
    after_a_live_update(page, server)
    expect(reply).to_have_value("Blue, beca")
    expect(reply).to_be_focused()
    page.keyboard.press("Control+Enter")
    expect(reply).to_have_count(0)
    assert shown(server, todo)["thread"][-1]["body"] == "Blue, beca"


def test_after_a_restart_or_a_sleep_the_page_says_so_and_catches_up(page, server):
    page.clock.install()
    offline = go(page, "/todos").get_by_text("Offline")
    server.stop()
    expect(offline).to_be_visible()
    server.django("from tests.support import ledger; ledger.a_todo('While it was down')")
    server.start()
    expect(page.get_by_role("link", name="While it was down")).to_be_visible()
    expect(offline).to_be_hidden()

    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 8 * 3600)  # the lid opens
    expect(offline).to_be_visible()
    add(server, "While you slept")
    page.clock.resume()
    expect(page.get_by_role("link", name="While you slept")).to_be_visible()
    expect(offline).to_be_hidden()


def test_a_double_click_or_a_lost_answer_makes_one_change(page, server):
    todo = add(server)
    reply, send = page.get_by_label("Reply to"), page.get_by_role("button", name="Send")
    go(page, f"/todos/{todo}")
    reply.fill("Once.")
    send.dblclick()
    expect(reply).to_have_value("")

    page.route("**/do/reply", lambda route: (route.fetch(), route.abort()), times=1)
    reply.fill("Once.")
    send.click()
    expect(page.get_by_role("alert").first).to_contain_text("did not answer")
    after_a_live_update(page, server)
    send.click()
    expect(reply).to_have_value("")

    assert [entry["body"] for entry in shown(server, todo)["thread"]] == ["Once.", "Once."]


def test_two_tabs_that_edit_one_todo_get_a_conflict_with_both_texts(page, server):
    todo = add(server, body="\nThe first text.")
    first = go(page, f"/todos/{todo}")
    tabs = {first: "Mine.", second_tab(first): "<b>Theirs.</b>"}
    for tab, words in tabs.items():
        tab.get_by_role("button", name="Edit").click()
        expect(tab.locator(".editor textarea")).to_have_value("\nThe first text.")
        tab.locator(".editor textarea").fill(words)
    for tab in reversed(tabs):
        with tab.expect_response("**/do/edit"):
            tab.get_by_role("button", name="Save").click()

    expect(first.locator(".editor")).to_contain_text("Nothing was saved")
    expect(first.locator("[data-theirs]")).to_contain_text("<b>Theirs.</b>")
    expect(first.locator(".editor textarea")).to_have_value("Mine.")
    first.get_by_role("button", name="Save").click()
    for tab in tabs:
        expect(tab.locator("#body")).to_have_text("Mine.")


def test_korean_is_composed_in_peace_and_breaks_between_words(page, server):
    line, ime = page.get_by_label("Add a todo"), page.context.new_cdp_session(page)
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request))
    line.fill("조합하")
    ime.send("Input.imeSetComposition", {"text": "기", "selectionStart": 1, "selectionEnd": 1})
    page.keyboard.press("Enter")
    after_a_live_update(page, server)
    assert posts == []
    ime.send("Input.insertText", {"text": "기"})
    page.keyboard.press("Enter")
    expect(line).to_have_value("")
    assert [todo["title"] for todo in titled(server, "조합")] == ["조합하기"]

    page.set_viewport_size(PHONE["viewport"])
    go(page, f"/todos/{add(server, '가나다라마바사 ' * 9)}")
    lines_of_each_word = """title => [...title.textContent.matchAll(/\\S+/g)].map(word => {
        const range = new Range();
        range.setStart(title.firstChild, word.index);
        range.setEnd(title.firstChild, word.index + word[0].length);
        return range.getClientRects().length;
    })"""
    assert page.get_by_role("heading", level=1).evaluate(lines_of_each_word) == [1] * 9

    ime.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": "ㅊ", "code": "KeyC"})
    expect(page.get_by_role("dialog", name="New todo")).to_be_visible()


def test_hostile_text_stays_inert_wherever_it_shows(page, server):
    requests = []
    page.on("request", lambda request: requests.append((request.method, request.url)))
    script = f"""
from ledger.commands.readings import Observation, observe
from tests.support.ledger import *
text = {HOSTILE!r}
resolved(a_todo(text, body=text), report=text)
dispatch = accepted(a_todo(text, body=text, scope=text[:90], priority="urgent"))
bindings.ask(WORKER, dispatch.pk, text)
steps = [dict(kind=kind, words=text) for kind in ("said", "called")]
observe({{dispatch.session: Observation("needs_input", text, details=dict(recent=steps))}})
print(dispatch.todo_id)"""
    todo = server.django(script)
    for path in ("/", "/todos", "/board", "/fleet", f"/todos/{todo}"):
        expect(go(page, path).locator("main")).to_contain_text("<script>window.ran=1</script>")
        assert (
            page.locator("main :is(script, img, [href^=javascript], [hx-trigger=load])").count()
            == 0
        )
        assert page.evaluate("window.ran") is None
    page.keyboard.press("Control+k")
    page.keyboard.type("onerror")
    expect(page.get_by_role("option", name="<img src").first).to_be_visible()
    assert [r for r in requests if r[0] != "GET" or not r[1].startswith(server.url)] == []


def test_filters_are_in_the_address_and_a_selection_changes_together(page, server):
    todos = [add(server, f"Bulk 묶음 {number}") for number in range(2)]
    go(page, "/todos")
    page.keyboard.press("/")
    page.keyboard.type("BULK 묶음")
    page.get_by_role("radio", name="Ready").check()
    expect(page.locator(".row")).to_have_count(2)
    expect(page).to_have_url(re.compile(r"\?status=open&q=BULK\+%EB"))
    page.reload()

    def select_both():
        for todo in todos:
            page.get_by_label(f"Select #{todo}").check()

    select_both()
    page.get_by_label("Priority of the selected").select_option("urgent")
    expect(page.locator(".row .urgent")).to_have_count(2)
    select_both()
    page.get_by_label("Scope of the selected").fill("묶음")
    page.keyboard.press("Enter")
    expect(page.locator(".row .scope")).to_have_text(["묶음"] * 2)
    select_both()
    page.keyboard.press("d")
    page.get_by_label("Dropped").check()
    page.get_by_role("button", name="Close them").click()
    expect(page.get_by_text("No todo here matches")).to_be_visible()
    assert [shown(server, todo)["todo"]["outcome"] for todo in todos] == ["dropped"] * 2


def test_a_new_todo_can_be_run_at_once_and_a_refusal_keeps_what_was_typed(page, server):
    go(page, "/todos?scope=infra").keyboard.press("c")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Title").fill("가" * 501)
    dialog.get_by_label("Details").fill("Line one\nline two")
    page.keyboard.press("Control+Enter")
    expect(dialog.get_by_role("alert")).to_contain_text("the limit is 500")
    dialog.get_by_label("Title").fill("Straight to work")
    dialog.get_by_role("button", name="Add and run").click()
    # The project's default, though the scope's last todo ran on mini.
    expect(dialog.get_by_role("combobox", name="Host")).to_have_value("office")
    page.keyboard.press("Enter")

    expect(page.locator(".row", has_text="Straight to work")).to_contain_text("Starting on office")
    todo = shown(server, titled(server, "Straight")[0]["id"])["todo"]
    assert (todo["scope"], todo["body"]) == ("infra", "Line one\nline two")


def test_every_action_on_a_todo(page, server):
    todo = a_worker(server)
    status, dialog = go(page, f"/todos/{todo}").locator("#status"), page.get_by_role("dialog")

    def act(button, confirm=None, reason=None):
        page.locator("main").get_by_role("button", name=button).click()
        if reason:
            dialog.get_by_label("Reason").fill(reason)
        if confirm:
            dialog.get_by_role("button", name=confirm).click()

    act("Stop the chat", "Stop it")
    expect(page.locator("#stop")).to_have_count(0)
    act("Hand over", "Hand over")
    expect(status).to_have_text("Starting")
    act("Cancel the start")
    expect(status).to_have_text("Open")
    act("Close", "Close it", "Not needed.")
    expect(status).to_have_text("Done")
    act("Reopen")
    page.get_by_label("Priority").first.select_option("high")
    act("Run")
    dialog.locator("#run-more summary").click()
    dialog.get_by_label("Paste a brief").check()
    dialog.get_by_role("button", name="Get the brief").click()
    expect(page.locator("#standing code")).to_contain_text("enroll")
    assert shown(server, todo)["todo"]["priority"] == "high"

    go(page, f"/todos/{a_worker(server)}")
    act("Steal it back", "Steal it back", "Wrong approach.")
    expect(page.locator("#thread")).to_contain_text("Taken back: Wrong approach.")


def test_the_palette_the_theme_and_the_zone(page, server):
    def palette(words):
        page.keyboard.press("Control+k")
        page.keyboard.type(words)
        page.keyboard.press("Enter")

    palette(f"#{server.todos['done']}")
    expect(page.get_by_role("heading", level=1)).to_contain_text("상품 검색")
    expect(page.locator("#properties time").first).to_have_attribute(
        "datetime", re.compile(r"\+09:00")
    )
    palette("light dark")
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    manifest = page.context.new_cdp_session(page).send("Page.getAppManifest")
    assert (manifest["errors"], manifest["manifest"]["display"]) == ([], "kStandalone")


def test_a_result_raises_the_count_and_a_notification_also_on_a_model_page(page, server):
    page.add_init_script("""document.hasFocus = () => false;
        window.Notification = class { static permission = "granted";
            constructor(heading, {body}) { window.told = body; } }""")
    count = int(go(page, "/admin/").locator(".badge").inner_text())
    server.django("from tests.support import ledger; ledger.resolved(report='All green.')")
    expect(page).to_have_title(re.compile(rf"^\({count + 1}\) "))
    assert "All green." in page.evaluate("window.told")


def test_a_command_is_copied_on_plain_http_too(browser, scratch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    public = {"public_url": f"http://office.tailnet.test:{port}"}
    with (
        Showroom(scratch, settings=public, arguments=["--port", str(port)]) as server,
        signed_in(browser, server) as page,
    ):
        assert page.evaluate("navigator.clipboard") is None
        server.command("run", id=add(server, "First"), project=":none", mode="manual")
        page.locator(".row", has_text="Starting, needs you").get_by_role("link").click()
        page.get_by_role("button", name="Copy").click()
        page.get_by_label("Reply to").press("ControlOrMeta+v")
        expect(page.get_by_label("Reply to")).to_have_value(re.compile("todo enroll"))


def test_a_signed_out_phone_says_so_and_keeps_its_draft(browser, server):
    with signed_in(browser, server, **PHONE) as page:
        reply = go(page, f"/todos/{add(server)}").get_by_label("Reply to")
        reply.fill("Half a thought")
        cookies = page.context.cookies()
        page.context.clear_cookies()
        page.evaluate("dispatchEvent(new Event('offline'))")
        expect(page.get_by_text("You are signed out")).to_be_visible()
        expect(page.get_by_text("Offline")).to_be_hidden()

        page.context.add_cookies(cookies)
        expect(page.get_by_text("You are signed out")).to_be_hidden()
        expect(reply).to_have_value("Half a thought")
