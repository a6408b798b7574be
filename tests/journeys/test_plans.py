"""From a plan to a revert in the browser, with real Claude Code and Codex workers on two hosts."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, chromium, go, serious_violations, signed_in
from tests.support.processes import until
from tests.support.workers import Gate, accept, commit, done, sh, verb, write
from tests.support.world import World

pytestmark = [pytest.mark.live, pytest.mark.timeout(600)]

# Each part's number, title, and the parts that it comes after.
PARTS = {
    2: ("Add the coupons table", []),
    3: ("Draw the coupon field", []),
    4: ("Apply coupons at checkout", [2]),
    5: ("Document coupons", [3, 4]),
}
VERDICT = "**Needs changes**: `todo-2.txt:1` names no column."


def revert(chat):
    return sh(f"git revert --no-edit {chat.latest(r'^- `([0-9a-f]{40})`')}")(chat)


def test_a_plan_runs_on_two_hosts_and_one_part_is_reworked_and_one_reverted(scratch):
    with World(scratch, codex=True, unattended=True) as world, chromium() as browser:
        world.add_host()
        world.do("project.set", name="shop", sync=True)
        parent, both = world.add("Coupons", project="shop"), Gate()
        filing = [
            verb("add", title=title, body=f"{title}, with a test.", after=after)
            for title, after in PARTS.values()
        ]
        world.crew.script(parent, done("Too soon."), *filing, done("Four parts."), "Planned.")
        world.crew.script(2, both, commit, done("Added the table."), "Done.")
        world.crew.script(6, done(VERDICT))
        world.crew.script(7, revert, done("Reverted."))

        def coop(*words):
            return world.server.coop(*words).stdout

        def evidence(todo_id, rounds=1):
            def recorded():
                items = world.read(f"todos/{todo_id}/evidence")["items"]
                return len(items) == rounds and items[0]["state"] == "recorded" and items[0]

            return until(f"the evidence of #{todo_id}", recorded, 120)

        def fits_a_phone(page):
            assert page.evaluate("document.documentElement.scrollWidth") == 390
            assert serious_violations(page) == []

        with signed_in(browser, world.server, **PHONE) as page:
            go(page, f"/todos/{parent}")
            page.locator("#run").click()
            page.get_by_label("Plan first").check()
            expect(page.locator("#run-may")).to_be_hidden()
            page.locator("#run-submit").click()
            evidence(parent)
            assert "its plan has no part" in world.crew.worker_of(parent).text
            assert "#5 Document coupons (blocked, after #3, #4)" in coop("plan", "show", "1")
            assert world.read("queue")["items"] == []

            go(page, "/")
            fits_a_phone(page)
            page.get_by_role("link", name="See the plan").click()
            page.get_by_role("button", name="Edit #5").click()
            page.locator("#part-5").get_by_label("Title").fill("Document the coupons")
            page.get_by_role("button", name="Save").click()
            expect(page.locator("#part-5 .child")).to_contain_text("Document the coupons")
            fits_a_phone(page)
            page.get_by_label("Run the parts on any host").check()
            page.get_by_role("button", name="Approve and queue").click()
            evidence(3)
            both.open()
            assert {evidence(part)["host"] for part in PARTS} == {"office", "laptop"}
            go(page, f"/todos/{parent}")
            expect(page.locator("#plan")).to_contain_text("4 of 4 done")
            assert world.show(parent)["todo"]["outcome"] == "completed"
            fits_a_phone(page)

            first = evidence(2)
            go(page, f"/results/{first['id']}")
            page.get_by_role("button", name="Second opinion").click()
            page.get_by_role("button", name="Ask for it").click()
            expect(page.locator("#child-6")).to_be_visible()
            opinion = evidence(6)
            assert (opinion["vendor"], opinion["host"]) == ("codex", first["host"])
            assert first["commits"][0]["id"] in world.crew.worker_of(6).text
            expect(page.locator("#child-6")).to_contain_text("names no column")

            worker = world.crew.worker_of(2)
            worker.rests()
            columns = sh("git add columns.txt && git commit -m 'Name the columns'")
            worker.then(accept, write("columns.txt", "code"), columns, done("Named them."))
            page.get_by_text("Made for todo 2.").click()
            page.get_by_label("Comment on line 1").fill("Which columns?")
            fits_a_phone(page)
            page.get_by_role("button", name="Send #2 back", exact=True).click()
            second = evidence(2, rounds=2)
            placed = r"`todo-2.txt:1`, in commit \w{7}:\s+Made for todo 2\.\s+Which columns\?"
            assert re.search(placed, worker.text)
            go(page, f"/results/{second['id']}")
            for words in ("Added the table.", "Which columns?", "todo-2.txt", "columns.txt"):
                expect(page.locator("#review")).to_contain_text(words)
            fits_a_phone(page)

            go(page, "/todos/4")
            page.get_by_role("button", name="Revert").click()
            expect(page.locator("#built-on")).to_contain_text("#5 Document the coupons")
            page.get_by_role("button", name="Add and run").click()
            page.locator("#run-submit").click()
            evidence(7)

        files = world.office.sh("git ls-tree --name-only main", cwd=world.origin).split()
        assert files == ["README.md", "columns.txt", "todo-2.txt", "todo-3.txt", "todo-5.txt"]
        assert "Second opinion #6 (completed)" in coop("show", "2")
        assert json.loads(coop("review", "revert", "3", "--json"))["todo"]["id"] == 8
