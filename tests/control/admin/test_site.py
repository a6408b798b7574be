"""The admin, Access and the signed-out pages in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import DESK, PHONE, Showroom, chromium, go, serious_violations, signed_in

pytestmark = pytest.mark.live
PAGES = (
    "/admin/",
    "/admin/ledger/todo/",
    "/admin/ledger/assignment/1/change/",
    "/admin/ledger/todo/1/correct/edit/",
    "/admin/redact/",
    "/access/",
)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def assert_usable(page):
    assert serious_violations(page) == [], page.url
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_pages_fit_and_pass_axe_at_a_desk_and_on_a_dark_phone(scratch, browser):
    with Showroom(scratch) as server:
        server.furnish()
        for device in (DESK, {**PHONE, "color_scheme": "dark"}):
            with signed_in(browser, server, **device) as page:
                for path in PAGES:
                    assert_usable(go(page, path))
                with browser.new_context(**device) as stranger:
                    page = stranger.new_page()
                    for path in ("/signin/spent", "/nowhere"):
                        page.goto(server.url + path)
                        assert_usable(page)


def test_a_conflict_keeps_both_long_texts_and_a_double_click_keeps_the_secret(scratch, browser):
    long_text = "한" * 199_000
    with Showroom(scratch) as server, signed_in(browser, server) as page:
        server.command("add", title="Long", body=f"\n{long_text}")
        go(page, "/admin/ledger/todo/1/correct/edit/")
        server.command("edit", id=1, title="Theirs")
        page.get_by_label("Body").evaluate("field => field.value += '\\n끝'")
        page.get_by_label("Reason").fill("Finish it")
        page.get_by_role("button", name="Save").click()
        expect(page.locator("pre.quoted b")).to_have_text("Theirs")
        page.get_by_role("button", name="Save").click()
        page.wait_for_url("**/change/")
        assert server.get("/api/todos/1").json()["todo"]["body"] == f"\n{long_text}\n끝"

        go(page, "/access/").get_by_label("Name").fill("night")
        page.get_by_role("button", name="Create a token").dblclick()
        bearer = {"Authorization": f"Bearer {page.locator('.new-secret').inner_text()}"}
        assert server.get("/api/todos", headers=bearer).status_code == 200
