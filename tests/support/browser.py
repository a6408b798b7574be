"""The system's Chromium, driven by Playwright, on a real server.

Run as a module, this serves the sample ledger from a throwaway home and prints a sign-in link.
"""

import contextlib
import json
import signal
import sys
import tempfile

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.processes import TOOLS, program
from tests.support.server import IN_CHECKOUT, Server

DESK = {"viewport": {"width": 1280, "height": 860}}
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
AXE = TOOLS.parent / "vendors/node_modules/axe-core/axe.min.js"
# Names under .test stand for a tailnet's. No other name resolves.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
WEB_ALONE = """
from coopsite.serve import start
from coopsite.entry import main
every_part = start._parts
start._parts = lambda *arguments: every_part(*arguments)[:1]
sys.exit(main())
"""

expect.set_options(timeout=30_000)


class Showroom(Server):
    """`coop serve` with its web server alone, so nothing is launched and no host is called."""

    def __init__(self, folder, **options):
        super().__init__(folder, program=[sys.executable, "-c", IN_CHECKOUT + WEB_ALONE], **options)

    def furnish(self):
        """Fill it with the sample ledger. Gives what `sample.fill` gives."""
        code = "import json; from tests.support import sample; print(json.dumps(sample.fill()))"
        return json.loads(self.django(code))


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=FLAGS)
        with contextlib.closing(browser):
            yield browser


@contextlib.contextmanager
def signed_in(browser, server, **options):
    """A live page. A script error, or anything that the CSP had to block, fails the test."""
    with contextlib.closing(browser.new_context(**{**DESK, **options})) as context:
        faults = []
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on("console", lambda m: "Content Security" in m.text and faults.append(m.text))
        page = context.new_page()
        page.goto(server.command("login").json()["url"])
        page.get_by_role("button", name="Sign in").click()
        yield until_live(page)
        assert faults == []


def until_live(page):
    expect(page.locator("body[data-event]")).to_be_attached()
    return page


def go(page, path):
    page.goto(page.evaluate("location.origin") + path)
    return until_live(page)


def second_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    return until_live(tab)


def serious_violations(page):
    """What axe finds. It runs through the debugger, so the page's CSP stays in force."""
    if not AXE.exists():
        pytest.fail("axe-core is not installed; `make test` installs it")
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text() + ";null")
    found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    return [
        (each["id"], node["html"][:150], node["failureSummary"])
        for each in found
        if each["impact"] in ("serious", "critical")
        for node in each["nodes"]
    ]


def main():
    with tempfile.TemporaryDirectory() as folder, Showroom(folder) as server:
        server.furnish()
        print(server.command("login").json()["url"], "\nCtrl-C ends it.", flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            signal.pause()


if __name__ == "__main__":
    main()
