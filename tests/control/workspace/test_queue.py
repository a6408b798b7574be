"""Order and the queue in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.browser import DESK, PHONE, Showroom, chromium, go, serious_violations, signed_in

pytestmark = pytest.mark.live

FILL = "import json; from tests.support import queue; print(json.dumps(queue.a_night()))"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def server(scratch):
    with Showroom(scratch) as server:
        server.todos = json.loads(server.django(FILL))
        yield server
        assert "Traceback" not in server.log()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_the_pages_fit_and_are_accessible(browser, server):
    for size in (DESK, PHONE):
        with signed_in(browser, server, **size) as page:
            for path in ("/queue", f"/todos/{server.todos['checkout']}", "/todos"):
                go(page, path)
                width = page.evaluate("document.documentElement.scrollWidth")
                assert width <= size["viewport"]["width"], path
                assert serious_violations(page) == []


def test_ordering_queueing_and_steering(browser, server):
    loose, docs, resizer = (server.todos[name] for name in ("loose", "docs", "resizer"))
    checkout = server.todos["checkout"]
    with signed_in(browser, server) as page:
        go(page, "/board")
        expect(page.locator(f"#column-blocked #card-{docs}")).to_contain_text(f"after #{checkout}")
        expect(page.locator(f"#column-open #card-{resizer}")).to_contain_text("Queued")

        go(page, f"/todos/{loose}")
        page.get_by_label("Comes after", exact=True).fill(f"#{docs}")
        page.keyboard.press("Enter")
        cycle = f"#{loose} after #{docs} after #{checkout} after #{loose}"
        expect(page.locator("#order [role=alert]")).to_contain_text(cycle)
        page.get_by_label("Comes after", exact=True).fill(str(resizer))
        page.keyboard.press("Enter")
        expect(page.locator("#order .earlier")).to_contain_text("Remove the old image resizer")
        page.locator("#run").click()
        expect(page.get_by_label("When ready")).to_be_checked()
        button(page, "Queue").click()
        expect(page.locator("#queued")).to_contain_text(f"Waits for #{resizer}.")
        button(page, f"Remove: #{loose} comes after #{resizer}").click()
        expect(page.locator("#queued")).to_contain_text("Waits for a place")

        go(page, "/queue")
        button(page, f"Pause #{docs}").click()
        expect(button(page, f"Resume #{docs}")).to_be_visible()
        for todo in (loose, resizer):
            button(page, f"Cancel #{todo}").click()
            expect(button(page, f"Cancel #{todo}")).to_have_count(0)
        button(page, "Limit of the project shop").click()
        page.get_by_label("Workers at once").fill("3")
        button(page, "Save").click()
        expect(page.locator("#queue-limits")).to_contain_text("1 of 3 running")
        button(page, "Pause the queue").click()
        expect(page.locator("#queue-paused")).to_be_visible()

        go(page, "/todos?status=open")
        for todo in (loose, resizer):
            page.get_by_label(f"Select #{todo}", exact=True).check()
        page.locator("#bulk").get_by_role("button", name="Run…").click()
        expect(page.get_by_label("When ready")).to_be_checked()
        page.locator("#run-submit").click()
        for todo in (loose, resizer):
            expect(page.locator(f"#row-{todo}")).to_contain_text("Queued")

        go(page, "/queue")
        last = page.locator("#queue-waiting li").last
        expect(last).to_contain_text(f"#{resizer} ")
        button(page, f"Earlier: #{resizer}").click()
        expect(last).to_contain_text(f"#{loose} ")
