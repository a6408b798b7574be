"""A real checkout behind the real helper, with chats whose commands really run there.

No vendor's program starts: each command and its output go into a transcript in Claude Code's form.
"""

import json
import uuid
from contextlib import contextmanager
from pathlib import Path

from fleet.evidence.assessment import at_acceptance
from fleet.evidence.gathering import gather_from
from fleet.worker import checks, objections, results
from fleet.worker.callers import Caller
from ledger import clock
from ledger.commands import invitations
from ledger.commands.bindings import NO_EXCUSES
from ledger.models import Check
from ledger.queries.evidence import evidence, evidence_json
from tests.support.claude import records
from tests.support.ledger import WORKER, invited
from tests.support.links import local_link
from tests.support.processes import SYSTEM_PATH, run_script, until
from tests.support.world import GIT_CONFIG


@contextmanager
def open_workshop(home):
    env = {"HOME": str(home), "PATH": SYSTEM_PATH}
    (home / ".gitconfig").write_text(GIT_CONFIG)
    with local_link(env) as link:
        yield Workshop(home, env, link)


class Workshop:
    def __init__(self, home, env, link):
        self.home, self.env, self.link, self.folder = home, env, link, home / "shop"
        self.folder.mkdir()
        self.sh("""git init -q; git init -q --bare ../origin; git remote add origin ../origin
            echo one > README.md; git add .; git commit -qm Open; git push -qu origin main""")

    def sh(self, script):
        """As the owner does: no transcript has it."""
        return run_script(script, self.folder, self.env)

    def push_from_elsewhere(self, subject):
        self.sh(f"""rm -rf ../other; git clone -q ../origin ../other; cd ../other
            touch '{subject}'; git add .; git commit -qm '{subject}'; git push -q""")

    def worker(self, **plan):
        dispatch = invited(**{"folder": str(self.folder), **plan})
        found = at_acceptance(self.link, dispatch.session.host, dispatch.project, dispatch.folder)
        return Worker(self, invitations.accept(WORKER, dispatch.token, dispatch.session_id, found))

    def tend(self):
        checks.tend_on(self.link, Check.objects.latest("id").dispatch.session.host_id)

    def see_checks_through(self):
        until("the checks", lambda: self.tend() or not Check.objects.filter(on_host=True).exists())


class Worker:
    def __init__(self, workshop, dispatch):
        self.workshop, self.dispatch, self.todo_id = workshop, dispatch, dispatch.todo_id
        projects = Path(workshop.link.facts.homes["claude"], "projects/shop")
        projects.mkdir(parents=True, exist_ok=True)
        self.transcript = projects / f"{dispatch.session.native_id}.jsonl"
        self.says("I accept.")

    def _append(self, row):
        whole = {"parentUuid": None, "timestamp": clock.now().isoformat(), **row}
        with self.transcript.open("a") as file:
            file.write(json.dumps(whole, ensure_ascii=False, separators=(",", ":")) + "\n")

    def says(self, words, tokens=0):
        row = records.said(words)
        row["message"]["usage"] = {"output_tokens": tokens}
        self._append(row)

    def sh(self, command):
        self.ran(command, self.workshop.sh(command))

    def ran(self, command, output):
        self._append(records.called(call_id := uuid.uuid4().hex, command=command))
        self._append(records.result(call_id, output))

    def commits(self, subject, how="git commit -m"):
        self.sh(f'echo "{subject}" >> "{subject}.txt"; git add "{subject}.txt"; {how} "{subject}"')

    def caller(self, **circumstances):
        session = self.dispatch.session
        chat = session.host, session.vendor, session.native_id
        return Caller(*chat, carried_by=self.workshop.link, **circumstances)

    def done(self, report="Done.", unpushed="", uncommitted="", **circumstances):
        caller = self.caller(**circumstances)
        return results.done(caller, report, self.todo_id, unpushed, uncommitted)

    def objection(self):
        """What a `done` would be told now."""
        return objections.rule(self.workshop.link, self.dispatch, NO_EXCUSES).objection

    def row(self):
        return evidence().get(dispatch=self.dispatch)

    def gathered(self):
        gather_from(self.workshop.link, self.row())
        return evidence_json(self.row())
