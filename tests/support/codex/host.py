"""A host on which Codex is set up for Coop, with a checkout whose origin is a bare repository."""

import uuid
from contextlib import contextmanager
from dataclasses import replace

from activity.readings.decide import decide
from fleet.host.layout import Layout
from fleet.vendors.codex import VENDOR, setup
from fleet.vendors.codex.server import started_daemon
from fleet.vendors.interface import Launch
from ledger.wire.run_options import RUN_OPTIONS, RunOptions
from tests.support.codex.home import prepare
from tests.support.codex.model import Model
from tests.support.links import local_link
from tests.support.processes import run_script, until

REPOSITORY = """
git config --global user.name Owner; git config --global user.email owner@example.com
git init -q -b main; git commit -q --allow-empty -m First
git init -q -b main --bare ../origin.git; git remote add origin ../origin.git
git push -q -u origin main
"""


class CodexHost:
    def __init__(self, home, folder, env, model, link, calls):
        self.home, self.folder, self.env = home, folder, env
        self.model, self.link = model, link
        self.calls = calls  # what workers sent to office

    def sh(self, script):
        return run_script(script, self.folder, self.env)

    def request(self, prompt="hello", accepted=True, **changed):
        marker = uuid.uuid4().hex
        if accepted:
            self.link.write(Layout(self.link.facts.coop_home).key(marker), b"")
        options = RunOptions(**{name: changed.pop(name) for name in changed.keys() & RUN_OPTIONS})
        launch = Launch(marker, prompt, "Coop worker", str(self.folder), False, options, "")
        return replace(launch, **changed)

    def launch(self, prompt="hello", **changed):
        return self.start(self.request(prompt, **changed))

    def start(self, launch):
        effort = VENDOR.prepare(self.link, launch)
        return VENDOR.launch(self.link, replace(launch, applied_effort=effort or ""))

    def worker(self, **changed):
        """A launched thread whose first turn has ended."""
        thread = self.launch(**changed)
        self.answer(thread)
        return thread

    def send(self, thread, words, wake=True):
        message_id = uuid.uuid4().hex
        VENDOR.deliver(self.link, thread, message_id, words, wake)
        return message_id

    def await_delivery(self, thread, message_id):
        until("the receipt", lambda: VENDOR.receipt(self.link, thread, message_id) == "delivered")

    def chat(self, thread, words):
        self.await_delivery(thread, self.send(thread, words))
        return self.answer(thread)

    def answer(self, thread):
        def ended():
            snapshot = self.snapshot(thread)
            return snapshot.status == "idle" and snapshot.turn_ended and snapshot.last_words

        return until("the turn to end", ended)

    def snapshot(self, thread):
        return VENDOR.snapshots(self.link, [thread])[thread]

    def reading(self, thread, activity):
        def matching():
            reading = decide(self.snapshot(thread))
            return reading.activity == activity and reading

        return until(f"the reading {activity}", matching)

    def heard(self, thread, words):
        """How often the thread's history holds a message, as the model last saw it."""
        newest = [each for each in self.model.requests if each.thread_id == thread][-1]
        return newest.text.splitlines().count(words)

    def call(self, method, **params):
        """Ask the daemon as another client would."""
        with started_daemon(self.link) as server:
            return server.call(method, **params)

    def interrupt(self, thread):
        turn = self.call("thread/turns/list", threadId=thread, limit=1)["data"][0]
        self.call("turn/interrupt", threadId=thread, turnId=turn["id"])
        return self.reading(thread, "stopped")


@contextmanager
def codex_host(home, set_up=True):
    folder = home / "가게 it's a.shop"
    folder.mkdir()
    calls = []

    def office(call):
        calls.append(call)
        unlock = {"unlock": call["params"]["token"]} if call["verb"] == "accept" else {}
        return {"text": f"Office got {call['verb']}.", "ok": True, **unlock}

    with Model() as model:
        env = prepare(home, model.url, trusted=[folder])
        with local_link(env, office) as link:
            host = CodexHost(home, folder, env, model, link, calls)
            host.sh(REPOSITORY)
            if set_up:
                setup.apply(link, setup.planned_changes(link))
            yield host
