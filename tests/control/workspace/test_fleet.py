"""The fleet page in Chromium, with a real host behind sshd and both vendors' programs."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, chromium, go, serious_violations, signed_in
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
        dialog.locator("#run-more summary").click()
        dialog.get_by_role("radio", name="Open chat").check()
        dialog.get_by_role("radio", name="Claude Code on laptop").check()
        dialog.get_by_role("button", name="Run").click()
        expect(page.locator("#status")).to_have_text("Done")
        assert len(laptop.claude_chats()) == 1


def test_a_project_is_made_unattended_and_its_sandbox_is_opened_from_a_phone(scratch):
    with (
        World(scratch) as world,
        chromium() as browser,
        signed_in(browser, world.server, reduced_motion="reduce", **PHONE) as page,
    ):
        world.office.sh("touch uv.lock; git config commit.gpgsign true")
        dialog, project = page.get_by_role("dialog"), page.locator(".project")

        go(page, "/fleet").get_by_role("button", name="Permissions of shop").click()
        expect(dialog).to_contain_text("may do unasked")
        dialog.get_by_role("checkbox", name="Unattended").check()
        expect(dialog.get_by_role("radio")).to_have_count(0)
        dialog.get_by_role("button", name="Save").click()
        page.get_by_role("button", name="Sandbox of shop").click()
        expect(dialog).to_contain_text("commit.gpgsign false")
        dialog.get_by_role("checkbox", name="files.pythonhosted.org").uncheck()
        dialog.get_by_label("Add to domains").fill("Example.com")
        dialog.get_by_role("button", name="Allow").click()
        expect(project).to_contain_text("example.com, pypi.org, ~/.cache/uv")
        page.get_by_role("button", name="Sandbox of shop").click()
        expect(dialog.get_by_role("checkbox", name="files.pythonhosted.org")).not_to_be_checked()
        assert serious_violations(page) == []
        dialog.get_by_role("button", name="Remove pypi.org").click()
        expect(project).to_contain_text("example.com, ~/.cache/uv")
        [office] = world.do("host.check", name="office")["hosts"]
        assert "commit.gpgsign false" in office["problems"][-1]
