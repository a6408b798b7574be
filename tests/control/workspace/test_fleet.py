"""The fleet page in Chromium, with a real host behind sshd and both vendors' programs."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, go, signed_in
from tests.support.workers import done
from tests.support.world import World

pytestmark = pytest.mark.live


def test_a_host_is_added_and_set_up_and_its_open_chat_is_given_a_todo(scratch):
    with (
        World(scratch, codex=True) as world,
        chromium() as browser,
        signed_in(browser, world.server) as page,
    ):
        laptop = world.add_host("laptop")
        world.do("host.archive", name="laptop")
        config = laptop.home / ".codex/config.toml"
        config.write_text(config.read_text().partition("[mcp_servers.coop")[0])
        dialog, host = page.get_by_role("dialog"), page.locator(".host", has_text="laptop")

        go(page, "/fleet").get_by_role("button", name="Add a host").click()
        dialog.get_by_label("Name").fill("laptop")
        dialog.get_by_label("ssh target").fill("laptop")
        page.keyboard.press("Enter")
        expect(host).to_contain_text("Connected")
        host.get_by_role("button", name="Set Codex up").click()
        expect(dialog).to_contain_text("mcp_servers")
        assert "mcp_servers" not in config.read_text()
        dialog.get_by_role("button", name="Make these changes").click()
        expect(host.get_by_role("button", name="Set Codex up")).to_have_count(0)
        assert "mcp_servers" in config.read_text()

        first, second = world.add("First"), world.add("Second")
        for todo in (first, second):
            world.crew.script(todo, done())
        world.run(first, host="laptop")
        world.until_done(first)
        world.crew.worker_of(first).rests()
        host.get_by_role("button", name="Chats").click()
        expect(dialog).to_contain_text("Claude Code on laptop")

        go(page, f"/todos/{second}").keyboard.press("r")
        dialog.get_by_role("radio", name="Open chat").check()
        dialog.get_by_role("radio", name="Claude Code on laptop").check()
        dialog.get_by_role("button", name="Run").click()
        expect(page.locator("#status")).to_have_text("Done")
        assert len(laptop.claude_chats()) == 1
