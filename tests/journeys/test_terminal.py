"""With only a phone, or one terminal on office, the owner follows and unblocks any worker."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.attaching import (
    CHOICE,
    PERMISSION,
    attach_processes,
    coop_attach,
    following,
    shows,
    started,
    tap_until,
    until_reading,
)
from tests.support.browser import PHONE, chromium, go, serious_violations, signed_in
from tests.support.processes import until
from tests.support.workers import Gate, commit, done, push, sh
from tests.support.world import World

pytestmark = [pytest.mark.live, pytest.mark.parametrize("vendor", ["claude", "codex"])]

SECRET = "ghp_" + "a1B2" * 9
SIGN_OUT = """
from control.signin import devices
from ledger.commands.core import COOP
devices.sign_out(COOP, devices.signed_in())
"""
KOREAN = "빨강으로 해 주세요"


def test_a_phone_answers_a_prompt_and_a_choice_on_a_fleet_host(scratch, vendor):
    with World(scratch, codex=True) as world, chromium() as browser:
        laptop = world.add_host()
        laptop.sh("codex features enable default_mode_request_user_input")
        allowed, chosen = Gate(), Gate()
        steps = (commit, sh(f"ls {SECRET}"), PERMISSION[vendor], allowed, CHOICE[vendor], chosen)
        todo = started(world, vendor, *steps, "Anything else?", push, done())
        until_reading(world, todo, "needs_input")
        worker = world.crew.worker_of(todo)

        with signed_in(browser, world.server, **PHONE) as page:
            go(page, f"/todos/{todo}")
            expect(page.locator('[data-outcome="failed"] summary')).to_contain_text("ls [secret]")
            expect(page.locator('[data-outcome="running"]')).to_contain_text("was-allowed")
            expect(page.locator("#changed-files")).to_contain_text(f"todo-{todo}.txt")
            assert SECRET not in page.content()
            go(page, f"/todos/{todo}/conversation")
            expect(page.get_by_text("3 exchanges with Coop")).to_be_visible()
            assert serious_violations(page) == []

            go(page, "/")
            page.get_by_role("link", name="Answer in its terminal").tap()
            shows(page, "proceed")
            assert page.evaluate("document.documentElement.scrollWidth") == 390
            assert not (laptop.home / f"{vendor}-was-allowed").exists()
            tap_until(page, "Enter", allowed.is_reached)
            assert (laptop.home / f"{vendor}-was-allowed").exists()

            allowed.open()
            shows(page, "Loud")
            tap_until(page, "2", chosen.is_reached)
            answer = worker.heard[-1] if vendor == "claude" else world.codex_model.requests[-1].last
            assert "Red" in answer
            chosen.open()
            shows(page, "Anything else?")
            page.get_by_label("Text to type").fill(KOREAN)
            page.get_by_role("button", name="Type", exact=True).tap()
            shows(page, KOREAN.split()[0])
            tap_until(page, "Enter", lambda: KOREAN in worker.text)
            world.until_done(todo)

            assert attach_processes(laptop)
            world.server.django(SIGN_OUT)
            expect(page.get_by_role("status")).to_contain_text("You were signed out")
            until("no terminal to be left", lambda: not attach_processes(laptop))
        events = world.read("events", todo=todo, limit=1000)["items"]
        [opened] = [each for each in events if each["kind"] == "session.attached"]
        assert opened["source"]["surface"] == "workspace"
        assert KOREAN not in world.server.log()


def test_two_viewers_a_cut_link_and_a_restart_leave_the_prompt_and_no_process(scratch, vendor):
    with World(scratch, codex=True) as world:
        laptop, allowed = world.add_host(), Gate()
        todo = started(world, vendor, PERMISSION[vendor], allowed, "All is well.", done())
        until_reading(world, todo, "needs_input")
        worker = world.crew.worker_of(todo)

        def is_left_alone():
            until("no terminal to be left", lambda: not attach_processes(laptop))
            world.until_host("laptop", True)
            assert not allowed.is_reached()

        with coop_attach(world, todo) as first:
            first.await_words("proceed")
            with coop_attach(world, todo) as second:
                second.await_words("proceed")
                laptop.sshd.cut()
                assert [first.process.wait(60), second.process.wait(60)] == [0, 0]
        assert "cannot be read on laptop" in world.server.coop("tail", todo).stderr
        laptop.sshd.mend()
        is_left_alone()

        with coop_attach(world, todo) as terminal:
            terminal.await_words("proceed")
            world.server.kill()
            terminal.await_words("does not stop the worker")
        world.server.start()
        is_left_alone()

        with following(world, todo) as tail:
            assert json.loads(tail.stdout.readline())["kind"] == "coop"
            with coop_attach(world, todo) as terminal:
                terminal.await_words("proceed")
                until("the answer", lambda: terminal.press("\r") or allowed.is_reached())
                terminal.press("\x1d")
                assert terminal.process.wait(60) == 0
            until("no terminal to be left", lambda: not attach_processes(laptop))
            allowed.open()  # it was in the middle of its turn when its viewer left
            worker.rests()
            world.do("reply", id=todo, body="Finish.")
            world.until_done(todo)
            parts = list(map(json.loads, tail.stdout))
        assert [p["outcome"] for p in parts if p["kind"] == "called"] == ["running", "ok"]
        assert [p["words"] for p in parts].count("All is well.") == 1
