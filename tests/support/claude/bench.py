"""The real Claude Code on a scratch host, with a model that acts on cues."""

import json
import secrets
import shlex
from contextlib import contextmanager, suppress
from dataclasses import replace

import psutil

from activity.readings.decide import decide
from fleet.host.layout import Layout
from fleet.vendors.claude import VENDOR
from fleet.vendors.claude.whereabouts import locate
from fleet.vendors.interface import Launch
from ledger.wire.run_options import RUN_OPTIONS, RunOptions
from tests.support.claude.home import prepare
from tests.support.claude.model import Call, Model
from tests.support.links import local_link, script
from tests.support.processes import processes_under, until


def bash(command, **more):
    return Call("Bash", {"command": command, **more})


@contextmanager
def claude_bench(home, on_call=None, **more_env):
    bench = Bench(home)
    with Model(bench.policy) as bench.model:
        bench.env = prepare(home, bench.folder, bench.model.url) | more_env
        with local_link(bench.env, on_call) as bench.link:
            yield bench


class Bench:
    def __init__(self, home):
        self.home, self.folder = home, home / "shop"
        self.script = {}

    def policy(self, conversation):
        reply = next((r for cue, r in self.script.items() if cue in conversation.last), "Done.")
        return reply(conversation) if callable(reply) else reply

    def configure(self, **settings):
        """The owner's own settings."""
        (self.home / ".claude" / "settings.json").write_text(json.dumps(settings))

    def holding(self, **more):
        """An allowed call that runs until `let_go`."""
        script(self.folder / "hold", "touch holding; until test -e go; do sleep 0.1; done")
        self.configure(permissions={"allow": ["Bash(./hold *)"]})
        return bash("./hold 'the door' \"for now\"", **more)

    def await_holding(self):
        until("the command", (self.folder / "holding").exists)

    def let_go(self):
        (self.folder / "go").touch()

    def kill_claude(self):
        """The daemon and every worker at once, as a power cut does."""
        found = [each for each in processes_under(self.home) if "claude" in each.name()]
        for end in (psutil.Process.suspend, psutil.Process.kill):
            for process in found:
                with suppress(psutil.Error):
                    end(process)
        psutil.wait_procs(found, timeout=1)  # in a container they may have become our zombies

    def cue(self, reply):
        """Words that make the model give this reply when it reads them."""
        words = f"cue-{secrets.token_hex(4)}"
        self.script = {**self.script, words: reply}
        return words

    def launch_of(self, prompt="Hello.", **changes):
        marker = secrets.token_hex(8)
        options = RunOptions(**{name: changes.pop(name) for name in changes.keys() & RUN_OPTIONS})
        launch = Launch(marker, prompt, "worker", str(self.folder), False, options, "default")
        return replace(launch, **changes)

    def start(self, prompt="Hello.", **changes):
        """A background chat whose lock is lifted."""
        launch = self.launch_of(prompt, **changes)
        self.link.write(Layout(self.link.facts.coop_home).key(launch.marker), b"")
        VENDOR.prepare(self.link, launch)
        VENDOR.launch(self.link, launch)
        return until("the chat", lambda: VENDOR.find(self.link, launch))

    def todo(self, words):
        return bash(f"{shlex.quote(self.link.facts.todo)} {words}")

    def entry(self, native_id):
        return locate(self.link, native_id).entry

    def snapshot(self, native_id):
        return VENDOR.snapshots(self.link, [native_id])[native_id]

    def reads(self, native_id, activity, words=""):
        """Wait for a reading with these words in its question or, without one, its last words."""

        def probe():
            reading = decide(self.snapshot(native_id))
            said = reading.waiting_on or reading.last_words
            return reading.activity == activity and words in said and reading

        return until(f"{activity} with {words!r}", probe)

    def requests_with(self, words):
        return [request for request in self.model.requests if words in request.get("last", "")]

    def hears(self, words):
        """Wait for the model to read these words, and give that request."""
        return until(f"the model to read {words!r}", lambda: self.requests_with(words))[-1]

    def send(self, native_id, text, wake=True):
        message_id = secrets.token_hex(8)
        assert self.receipt(native_id, message_id) == "absent"
        VENDOR.deliver(self.link, native_id, message_id, text, wake)
        return message_id

    def receipt(self, native_id, message_id):
        return VENDOR.receipt(self.link, native_id, message_id)

    def await_receipt(self, native_id, message_id, wanted="delivered"):
        until(f"receipt {wanted}", lambda: self.receipt(native_id, message_id) == wanted)
