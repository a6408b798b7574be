"""From an empty ledger to a result, in Chromium, with the real Claude Code as the worker."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import DESK, PHONE, chromium, serious_violations, signed_in
from tests.support.workers import Gate, accept, commit, done, enroll, verb, work
from tests.support.world import World

pytestmark = pytest.mark.live


class Mouse:
    """Keys only write into the field that was clicked."""

    def __init__(self, page):
        self.page = page

    def press(self, target):
        target.click()

    choose = press

    def write(self, field, words):
        field.click()
        self.page.keyboard.insert_text(words)


class Keyboard:
    def __init__(self, page):
        self.page = page

    def reach(self, target, key="Tab"):
        target.wait_for()
        for _ in range(60):
            if target.evaluate("each => each === document.activeElement"):
                return
            self.page.keyboard.press(key)
        raise AssertionError(f"{key} never reached {target}")

    def press(self, target):
        self.reach(target)
        self.page.keyboard.press("Enter")

    def choose(self, radio):
        self.reach(self.page.locator(f"[name={radio.get_attribute('name')}]").first)
        self.reach(radio, "ArrowDown")
        self.page.keyboard.press("Space")

    def write(self, field, words):
        self.reach(field)
        self.page.keyboard.type(words)


@pytest.mark.parametrize("width", [DESK, PHONE], ids=["desk", "phone"])
@pytest.mark.parametrize("hands", [Mouse, Keyboard])
def test_the_main_job(scratch, hands, width):
    with (
        World(scratch, project=False) as world,
        chromium() as browser,
        signed_in(browser, world.server, reduced_motion="reduce", **width) as page,
    ):
        you, dialog, main = hands(page), page.get_by_role("dialog"), page.locator("main")
        world.crew.opening(enroll, invited := Gate(), accept, work)
        asks = verb("ask", question="Which **colour**?")
        world.crew.script(1, working := Gate(), asks, "I have asked.", commit, done("It is blue."))

        you.press(main.get_by_role("button", name="Add a project"))
        you.write(dialog.get_by_label("Name"), "shop")
        you.write(dialog.get_by_label("Path"), "~/shop")
        you.choose(dialog.locator("[name=permission_mode][value=commit]"))
        you.choose(dialog.locator("[name=codex_permission][value=settings]"))
        assert serious_violations(page) == []
        you.press(dialog.get_by_role("button", name="Add the project"))
        expect(main).to_contain_text("shop is at")
        you.write(main.get_by_label("Add a todo"), "간판 칠하기 #shop")
        you.press(main.get_by_role("button", name="Add", exact=True))
        you.press(main.get_by_role("button", name="Run #1"))
        you.press(dialog.get_by_role("button", name="Run"))

        row = main.locator("#row-1")
        invited.reached()
        expect(row).to_have_attribute("data-stage", "starting")
        invited.open()
        expect(row).to_have_attribute("data-stage", "working")
        working.open()
        expect(page).to_have_title(re.compile(r"^\(1\) "))
        world.crew.worker_of(1).rests()
        you.write(main.get_by_label("Reply to #1"), "파란색으로.")
        you.press(main.get_by_role("button", name="Send"))
        expect(main).to_contain_text("It is blue.", timeout=60_000)

        you.press(main.get_by_role("link", name="간판 칠하기"))
        expect(main.locator("#status")).to_have_text("Done")
        expect(main.locator("#thread")).to_contain_text("Delivered")
        you.press(main.get_by_role("button", name="Mark as seen"))
        expect(page).to_have_title(re.compile(r"^#1 "))
        assert "파란색으로." in world.crew.worker_of(1).text
        assert world.office.sh("git log -1 --format=%s") == "Add todo-1.txt"
        assert len(world.office.claude_chats()) == 1
