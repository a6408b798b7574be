"""Many chats without their programs: real helpers, each in a home with copies of a capture."""

import json
import os
import signal
import subprocess
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.conf import settings
from django.utils.module_loading import import_string

from fleet.links.connection import Connection
from fleet.links.hub import Hub
from fleet.links.pipes import local_pipe
from fleet.links.shapes import HostAway
from ledger.commands import places
from tests.support.claude.records import CAPTURES, process_start, update
from tests.support.ledger import OWNER, accepted
from tests.support.links import no_office
from tests.support.processes import SYSTEM_PATH, processes_under

CAPTURE = CAPTURES / "permission-bash-call-in-transcript" / "claude"


class RecordedChat:
    """A process that only sleeps stands in for the chat's own."""

    def __init__(self, home, host, pid):
        native_id = str(uuid.uuid4())
        [entry], [transcript] = CAPTURE.glob("sessions/*"), CAPTURE.glob("projects/*/*.jsonl")
        self.entry = home / f".claude/sessions/{pid}.json"
        copy = home / f".claude/projects/shop/{native_id}.jsonl"
        for source, target in ((entry, self.entry), (transcript, copy)):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(source.read_text().replace(transcript.stem, native_id))
        process = {"pid": pid, "procStart": process_start(pid), "startedAt": None}
        update(self.entry, **process, jobId=native_id[:8], status="busy")
        self.dispatch = accepted(native_id=native_id, host=host, folder=f"/{native_id}")

    def claims(self, status):
        draft = self.entry.with_suffix(".draft")
        draft.write_text(json.dumps(json.loads(self.entry.read_text()) | {"status": status}))
        draft.replace(self.entry)


class RecordedFleet(Hub):
    """The real hub, with a subprocess where it would use ssh."""

    def __init__(self, folder):
        super().__init__(settings.COOP_HOME, "", lambda _, call: no_office(call), lambda: None)
        self._folder, self._sleepers, self.away = folder, [], set()

    def _dial(self, target):
        if target in self.away:
            raise HostAway(f"{target} does not answer.")
        home = self._home_of(target)
        return Connection(local_pipe({"HOME": str(home), "PATH": SYSTEM_PATH}), home / ".coop")

    def _home_of(self, host):
        home = Path(self._folder, host or "office")
        home.mkdir(exist_ok=True)
        return home

    def add_chat(self, host):
        home = self._home_of(host)
        places.add_host(OWNER, host, host, {"coop_home": str(home / ".coop")})
        self._sleepers.append(subprocess.Popen(["sleep", "3600"]))
        return RecordedChat(home, host, self._sleepers[-1].pid)

    def signal(self, host, number):
        for helper in processes_under(self._home_of(host)):
            os.kill(helper.pid, number)

    @contextmanager
    def hanging(self, host):
        with ExitStack() as stack:
            self.signal(host, signal.SIGSTOP)
            stack.callback(self.signal, host, signal.SIGCONT)
            yield

    def __exit__(self, *failure):
        super().__exit__(*failure)
        for sleeper in self._sleepers:
            sleeper.kill()
            sleeper.wait()


class HeldTasks:
    """A dispatcher whose readings run when they are told to. It takes no other job."""

    def __init__(self):
        self.waiting, self.started = {}, 0

    def forget_finished(self):
        pass

    def start(self, job, pause):
        if job.lane != "read" or job.host_id in self.waiting:
            return False
        self.waiting[job.host_id] = job
        self.started += 1
        return True

    def run(self):
        while self.waiting:
            _, job = self.waiting.popitem()
            import_string(job.task)(*job.args)
