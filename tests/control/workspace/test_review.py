import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from tests.support.browser import PHONE, Showroom, chromium, go, serious_violations, signed_in
from tests.support.ledger import resolved
from tests.support.sample_results import spend
from tests.support.signin import signed_in_client

FILL = "import json; from tests.support.sample_results import fill; print(json.dumps(fill()))"


@pytest.fixture
def showroom(scratch):
    with Showroom(scratch) as server, chromium() as browser:
        yield server, browser, json.loads(server.django(FILL))


@pytest.mark.live
def test_results_are_judged_one_after_another_by_key(showroom):
    server, browser, todos = showroom
    first, second, third = todos["waiting"]
    with signed_in(browser, server) as page:
        go(page, "/review")
        expect(page.locator(".diff-lines .removed")).to_contain_text("<script>alert(1)</script>")
        colours = "e => [e, e.parentNode].map(each => getComputedStyle(each).color)"
        assert len(set(page.locator(".diff-lines .k").first.evaluate(colours))) == 2
        for words in ("Check passed", "A binary file.", "Cut short.", "1 more file", "1 of 3"):
            expect(page.locator("#review")).to_contain_text(words)

        page.keyboard.press("ArrowRight")
        expect(page.get_by_text("2 of 3")).to_be_visible()
        page.keyboard.press("y")
        expect(page.get_by_text("office is away")).to_be_visible()
        page.keyboard.press("a")
        page.keyboard.type("Say why, too.")
        page.keyboard.press("Control+Enter")
        expect(page.get_by_text("1 earlier result still waits")).to_be_visible()
        page.keyboard.press("ArrowRight")
        expect(page.get_by_text("1 of 1")).to_be_visible()
        page.keyboard.press("y")
        expect(page.get_by_text("Nothing to review")).to_be_visible()

    results = [server.get(f"/api/todos/{n}/evidence").json()["items"][0] for n in todos["waiting"]]
    assert [result["review"]["verdict"] for result in results] == ["good", "good", "sent_back"]
    assert server.get(f"/api/todos/{third}").json()["thread"][-1]["body"] == "Say why, too."
    assert not {first, second} & {i["todo_id"] for i in server.get("/api/inbox").json()["items"]}


@pytest.mark.live
def test_a_check_is_set_and_removed_on_the_fleet_page(showroom):
    server, browser, _ = showroom
    with signed_in(browser, server) as page:
        go(page, "/fleet")
        opener = page.get_by_role("button", name="Check command of browser")
        opener.click()
        expect(page.locator("#dialog")).to_contain_text("with no prompt")
        page.get_by_label("Command", exact=True).fill("npm test <all>")
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#projects")).to_contain_text("npm test <all>")
        opener.click()
        page.get_by_role("button", name="Remove").click()
        expect(page.locator("#projects")).not_to_contain_text("npm test")


@pytest.mark.live
def test_the_pages_fit_a_phone_and_are_accessible(showroom):
    server, browser, todos = showroom
    paths = ["/review", "/usage", f"/todos/{todos['waiting'][0]}", f"/todos/{todos['checking']}"]
    for scheme in ("light", "dark"):
        with signed_in(browser, server, **PHONE, color_scheme=scheme) as page:
            for path in paths:
                go(page, path)
                assert page.evaluate("document.documentElement.scrollWidth") == 390, path
                assert serious_violations(page) == [], path


def test_the_chart_adds_up_and_its_days_are_the_browsers(db, clock):
    dispatch = resolved()  # at 09:00 UTC on January 2
    spend(dispatch, 100)
    client = signed_in_client()
    client.cookies["coop_zone"] = "Pacific/Honolulu"

    page = client.get("/usage?by=vendor").text

    assert "<title>Jan 1, Claude Code: 2.22M</title>" in page
    assert "<td>2,221,000</td>" in page


@pytest.mark.parametrize("path", ["/review", "/usage", "/results/{result}", "/todos/{todo}"])
def test_more_results_cost_no_more_queries(db, path):
    client, first, counts = signed_in_client(), resolved(), []
    for _ in range(2):
        for _ in range(3):
            spend(resolved(), 10)
        with CaptureQueriesContext(connection) as queries:
            page = client.get(path.format(result=first.evidence.pk, todo=first.todo_id))
        counts.append((page.status_code, len(queries)))
    assert counts == [(200, counts[0][1])] * 2
