"""Ways in which a ledger of agents' work goes wrong, where no other test tells the whole story.

docs/reliability.md lists every scenario with its tests.
"""

import re
import shutil
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import psutil
import pytest
from django.db import connection
from django.utils import timezone
from playwright.sync_api import expect

from fleet.vendors.snapshot import Snapshot
from ledger.models import Todo
from tests.support import ledger
from tests.support.browser import Showroom, chromium, go, signed_in
from tests.support.links import script
from tests.support.phone import Phone
from tests.support.processes import until
from tests.support.server import CHECKOUT, Server
from tests.support.signin import signed_in_client
from tests.support.supervision import MINUTE, Office, prompts, reads
from tests.support.telegram import Telegram
from tests.support.workers import Gate, accept, commit, done, enroll, push, sh, work
from tests.support.world import World

live = pytest.mark.live


class Abroad(World):
    """Each machine has a time zone and a temporary folder of its own."""

    def _furnish(self, name):
        machine = super()._furnish(name)
        (temporary := self.folder / f"tmp-{name}").mkdir(0o700)
        machine.env["TZ"] = "America/New_York" if name == "office" else "Asia/Seoul"
        for variable in ("TMPDIR", "XDG_RUNTIME_DIR", "CLAUDE_CODE_TMPDIR"):
            machine.env[variable] = str(temporary)
        return machine


def at_once(*calls):
    start = threading.Barrier(len(calls))
    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(lambda call: (start.wait(), call())[1], calls))


def one_running_and_one_queued(world, host):
    first, second = world.add("First"), world.add("Second")
    world.crew.script(first, gate := Gate(), done("The first is done."))
    world.crew.script(second, done())
    world.do("queue.limit", host=host, workers=1)
    world.do("queue.add", ids=[first, second], project="shop", host=host)
    gate.reached()
    return first, second, gate


def assert_both_end_once(world, first, second):
    world.until_done(second)
    assert [entry["body"] for entry in world.until_done(first)["thread"]] == ["The first is done."]
    until("an empty queue", lambda: not world.read("queue")["items"])
    assert len(world.crew.chats) == 2


def cut_off(world, machine):
    machine.sshd.cut()
    world.until_host(machine.name, reachable=False)


@live
def test_a_result_made_during_an_outage_frees_its_place_in_the_queue(scratch):
    with Abroad(scratch) as world:
        laptop = world.add_host()
        first, second, gate = one_running_and_one_queued(world, "laptop")
        cut_off(world, laptop)
        gate.open()
        world.crew.worker_of(first).hears("is spooled")
        world.server.restart()
        assert world.show(first)["todo"]["status"] == "taken"
        assert world.show(second)["assignment"] is None
        laptop.sshd.mend()
        assert_both_end_once(world, first, second)


@live
def test_a_stop_and_then_a_kill_leave_the_running_and_the_queued_todo_true(scratch):
    with World(scratch) as world:
        first, second, gate = one_running_and_one_queued(world, "office")
        world.server.restart()
        world.until(first, "a reading", lambda s: s["session"]["runtime"]["activity"] == "working")
        assert world.show(first)["todo"]["status"] == "taken"
        assert world.show(second)["queue_entry"]["state"] == "waiting"
        world.server.kill()
        gate.open()
        world.crew.worker_of(first).rests()
        world.server.start()
        assert_both_end_once(world, first, second)


@live
def test_stop_ends_a_call_that_hangs_and_the_result_stays_owed(scratch):
    with Abroad(scratch) as world:
        laptop = world.add_host()
        script(laptop.checkout / "hang", "echo $$ > new; mv new pid; exec sleep 600")
        (laptop.home / ".claude/settings.json").write_text(
            '{"permissions": {"allow": ["Bash(./hang)"]}}'
        )
        world.crew.script(number := world.add(), sh("./hang"))
        world.run(number, host="laptop")
        until("the call", (laptop.checkout / "pid").exists)
        hanging = psutil.Process(int((laptop.checkout / "pid").read_text()))

        world.do("stop", id=number)

        shown = world.until(
            number, "the stop", lambda s: s["session"]["runtime"]["activity"] == "stopped"
        )
        until("its end", lambda: not hanging.is_running() or hanging.status() == "zombie")
        assert (shown["todo"]["status"], bool(shown["obligation"])) == ("taken", True)


@live
def test_a_todo_that_ends_while_its_page_is_cut_off_shows_as_done_with_no_reload(scratch):
    prelude = "from tests.support.ledger import *; from ledger.models import Dispatch\n"
    with Showroom(scratch) as server, chromium() as browser, signed_in(browser, server) as page:
        server.django(prelude + "accepted()")
        go(page, "/todos/1").evaluate("window.sameDocument = true")
        expect(reopen := page.get_by_role("button", name="Reopen").first).to_be_hidden()
        server.stop()
        expect(page.get_by_text("Offline")).to_be_visible()
        report = "bindings.keep_report(WORKER, Dispatch.objects.get().pk, 'All mended.')"
        server.django(prelude + f"bindings.resolve(WORKER, {report}, 'All mended.')")
        server.start()
        expect(page.get_by_text("All mended.").first).to_be_visible()
        expect(reopen).to_be_visible()
        assert page.evaluate("window.sameDocument")


@live
def test_a_todo_run_through_three_doors_at_once_gets_one_chat(scratch):
    with Telegram() as phone, World(scratch, settings=phone.settings) as world:
        server, number = world.server, world.add()
        world.crew.script(number, gate := Gate(), done())
        request = {"id": number, "project": "shop"}
        cookie = server.sign_in()
        token = re.search(r"_csrf=(\w+)", cookie)[1]
        browser = {"role": None, "headers": {"Cookie": cookie, "X-CSRFToken": token}}
        phone.ask("/coop list")  # so that the poller is up

        workspace, facade, telegram = at_once(
            lambda: server.request("POST", "/do/run", data={**request, "key": "k"}, **browser),
            lambda: server.control("run", request),
            lambda: phone.ask(f"/coop run {number} shop")["text"],
        )

        by_phone = 200 if "No worker has accepted yet" in telegram else 409
        assert sorted([workspace.status_code, facade.status_code, by_phone]) == [200, 409, 409]
        assert by_phone == 200 or "already" in telegram, telegram
        gate.open()
        world.until_done(number)
        assert world.events(number).count("assignment.prepared") == 1
        assert len(world.office.claude_chats()) == 1


@live
def test_emptying_a_hosts_temporary_folder_loses_no_work_and_no_spooled_result(scratch):
    def sweep():
        for path in temporary.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    with Abroad(scratch) as world:
        laptop, temporary = world.add_host(), scratch / "tmp-laptop"
        steps = [commit, working := Gate(), push, reporting := Gate(), done("Kept.")]
        world.crew.script(number := world.add(), *steps)
        world.run(number, host="laptop")
        working.reached()
        assert list(temporary.iterdir())
        sweep()
        working.open()

        reporting.reached()
        cut_off(world, laptop)
        reporting.open()
        world.crew.worker_of(number).hears("is spooled")
        sweep()
        laptop.sshd.mend()

        assert [entry["body"] for entry in world.until_done(number)["thread"]] == ["Kept."]
        assert world.origin_log()[0] == f"Add todo-{number}.txt"


@live
def test_a_chat_that_misses_its_first_message_is_not_accepted_until_it_accepts(scratch):
    with World(scratch, settings={"idle_reminder_seconds": 1}) as world:
        gates = [Gate(), Gate(), Gate()]
        world.crew.opening(gates[0], "What?", gates[1], enroll, gates[2], accept, work)
        world.run(number := world.add())
        for gate, state in zip(gates, ("enrolling", "enrolling", "dispatched"), strict=True):
            gate.reached()
            shown = world.until_assignment(number, state)
            assert (shown["todo"]["status"], shown["obligation"]) == ("open", None)
            assert shown["assignment"]["accepted_at"] is None
            gate.open()
        assert world.until_done(number)["assignment"]["accepted_at"]
        assert len(world.crew.chats) == 1


@live
def test_many_notes_one_question_and_a_restart_ring_the_phone_once(scratch):
    with Phone() as phone, World(scratch, settings={"notify_urls": phone.url}) as world:
        server = world.server
        world.crew.script(number := world.add(), gate := Gate(), "I will wait.")
        world.run(number)
        gate.reached()
        chat = {"vendor": "claude", "native_id": world.crew.worker_of(number).native_id}
        secret = world.do("token.create", name="worker", role="worker")["secret"]
        as_worker = {"Authorization": f"Bearer {secret}"}
        for name, params in [("note", {"text": f"Step {n}"}) for n in range(200)] + [
            ("ask", {"question": "Blue?"})
        ]:
            path, body = f"/api/commands/worker.{name}", {"chat": chat, **params}
            assert server.request("POST", path, headers=as_worker, json=body).json()["ok"]
        phone.hears(number, "Blue?")
        until("an empty outbox", lambda: world.read("channels")["items"][0]["unsent"] == 0)
        server.restart()

        # Notifications keep their order, so a repeat would come before this one.
        world.crew.script(later := world.add(), done("The last word."))
        world.run(later)
        phone.hears(later, "The last word.")
        assert len(phone.about(number)) == 1
        gate.open()


@pytest.mark.django_db
def test_a_deadline_keeps_its_length_as_daylight_saving_ends_and_a_hosts_clock_is_off(clock):
    clock.now = datetime(2027, 11, 7, 5, 45, tzinfo=UTC)  # New York's 2:00 becomes 1:00 at 6:00
    with timezone.override("America/New_York"):
        office, dispatch = Office(clock), ledger.accepted()
        reads(dispatch, Snapshot("gone", moved_at=clock.now.timestamp() + 10 * MINUTE))
        office.passes(29 * MINUTE, step=MINUTE)
        office.passes(MINUTE - 1)
        assert prompts() == []
        office.passes(1)
        assert len(prompts()) == 1


@live
def test_of_simultaneous_edits_one_wins_or_all_are_kept(scratch):
    with Server(scratch) as server:
        texts = [f"Text {n}" for n in range(8)]

        def race(**more):
            number = server.command("add", title="Shared").json()["todo"]["id"]
            edits = [lambda t=t: server.command("edit", id=number, body=t, **more) for t in texts]
            answers = at_once(*edits)
            body = server.get(f"/api/todos/{number}").json()["todo"]["body"]
            return answers, body, server.get("/api/events", params={"todo": number}).json()["items"]

        answers, body, _ = race(revision=1)
        for text, answer in zip(texts, answers, strict=True):
            assert answer.status_code == (200 if text == body else 409)
            if text != body:
                error = answer.json()["error"]
                assert (error["current"]["body"], error["yours"]["body"]) == (body, text)

        _, body, events = race()
        replaced = [each["data"]["before"]["body"] for each in events[1:]]
        assert sorted([*replaced, body]) == ["", *texts]


@pytest.mark.django_db
@pytest.mark.skipif(connection.vendor != "sqlite", reason="it counts SQLite's own steps")
def test_moving_a_card_costs_the_same_among_ten_thousand_done_todos(clock):
    browser, card = signed_in_client(), ledger.a_todo()

    def steps_with(more):
        done = {"status": "done", "outcome": "completed", "closed_at": clock.now}
        common = {"scope": card.scope, "priority": 1, "created_at": clock.now}
        Todo.objects.bulk_create(Todo(title="Old", **common, **done) for _ in range(more))
        clock.advance(MINUTE)
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 10)
        for move in ("close", "reopen"):
            form = {"id": card.pk, "reason": "Moved.", "key": uuid.uuid4().hex}
            assert browser.post(f"/do/{move}", form).status_code == 200
            assert card.title in browser.get("/board").text
        connection.connection.set_progress_handler(None, 0)
        return len(steps)

    a_full_column = steps_with(20)
    assert steps_with(10_000) < a_full_column * 1.2


def test_the_page_names_only_tests_that_exist_and_all_of_these():
    page = (CHECKOUT / "docs/reliability.md").read_text()
    named = set(re.findall(r"\[(test_\w+)\]\(\.\./(tests/\S+?\.py)\)", page))
    for name, path in named:
        assert f"\ndef {name}(" in (CHECKOUT / path).read_text(), f"{path} has no {name}"
    scenarios = page.partition("\n## Scenarios")[2].partition("\n## ")[0]
    _intro, _header, *rows = scenarios.split("\n| ")
    assert [row for row in rows if "[test_" not in row] == [], "every scenario names its test"
    assert {name for name in globals() if name.startswith("test_")} <= dict(named).keys()
