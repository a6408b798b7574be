"""Schemathesis against the schema that a real server publishes.

python -m tests.reliability.fuzz --examples 300 --seed 1

The server has no task workers and no host but office, so no request starts or reaches anything.
"""

import argparse
import random
import sys
import uuid
from collections import Counter

import hypothesis
import requests
import schemathesis
from hypothesis import strategies
from schemathesis.specs.openapi import checks

from tests.support.homes import query, seed
from tests.support.processes import scratch_folder, until
from tests.support.server import IN_CHECKOUT, Server

# An operation with any other text is left out, since that might name a machine, file or program.
PLAIN_TEXT = {
    *("body", "candidate", "cursor", "host", "name", "native_id", "new_name", "project", "q"),
    *("question", "reason", "report", "scope", "secret", "text", "title", "token", "unpushed"),
    *("actor", "conversation_id", "marker", "message_id", "quote", "zone"),
    *("lines", "upload"),
}
RUNS_VENDORS = ("/api/commands/host.check", "/api/commands/setup.codex")
WITHOUT_TASKS = """
from coopsite.serve import start
from coopsite.entry import main
every_part = start._parts
start._parts = lambda *given: [part for part in every_part(*given) if part.name != "cluster"]
sys.exit(main())
"""
EVERY_STATE = """
import os
for state in (prepared, awaiting, enrolling, invited, accepted, accepted, resolved) * 3:
    state(folder=os.environ["HOME"])
    a_todo()
"""
# 500 is not among the published statuses.
CHECKS = [
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
PATIENCE_SECONDS = 30
KNOWN = {
    "id": "SELECT id FROM ledger_todo",
    "assignment_id": "SELECT id FROM ledger_assignment",
    "obligation_id": "SELECT id FROM ledger_obligation",
    "session_id": "SELECT id FROM ledger_session",
    "project": "SELECT name FROM ledger_project",
    "host": "SELECT name FROM ledger_host",
    "name": " UNION ".join(f"SELECT name FROM ledger_{t}" for t in ("project", "host", "scope")),
    "marker": "SELECT marker FROM ledger_assignment",
    "token": "SELECT token FROM ledger_dispatch",
}
CHATS = "SELECT h.name, vendor, native_id FROM ledger_session JOIN ledger_host h ON h.id = host_id"


def free_text_in(definition):
    """The names of an operation's fields that take any text."""
    parameters = {each["name"]: each["schema"] for each in definition.get("parameters", [])}
    parameters.pop("Idempotency-Key", None)
    return set(_texts([{"properties": parameters}, definition.get("requestBody")], "the body"))


def _texts(part, name):
    if isinstance(part, list):
        for each in part:
            yield from _texts(each, name)
    elif isinstance(part, dict):
        if "string" in part.get("type", "") and "enum" not in part:
            yield name
        for field, schema in part.get("properties", {}).items():
            yield from _texts(schema, field)
        yield from _texts([value for key, value in part.items() if key != "properties"], name)


def is_harmless(operation):
    plain = free_text_in(operation.definition.raw) <= PLAIN_TEXT
    return plain and operation.path not in RUNS_VENDORS


def idle_server(folder, prelude=""):
    """A server that launches nothing, on a ledger with todos in every state."""
    server = Server(folder, program=[sys.executable, "-c", IN_CHECKOUT + prelude + WITHOUT_TASKS])
    seed(server, EVERY_STATE)
    return server


class Fuzz:
    def __init__(self, server, seed):
        self.server, self.seed, self.random = server, seed, random.Random(seed)
        until("office's link", lambda: server.get("/api/hosts").json()["items"][0]["reachable"])
        published = server.get("/api/schema").json()
        del published["security"]  # or made-up credentials would replace the real ones
        self.schema = schemathesis.openapi.from_dict(published)
        self.known = {name: query(server.ledger, sql) for name, sql in KNOWN.items()}
        self.chats = query(server.ledger, CHATS)
        worker = server.command("token.create", name=uuid.uuid4().hex, role="worker")
        self.worker_token = worker.json()["secret"]
        self.http = requests.Session()
        self.http.trust_env = False
        self.statuses, self.left_out, self.complaints = Counter(), [], []

    def run(self, examples):
        operations = [result.ok() for result in self.schema.get_all_operations()]
        # The last two may mangle or put away what the others work on.
        operations.sort(key=lambda each: ("redact" in each.path, "archive" in each.path))
        with self.http:
            for operation in operations:
                if is_harmless(operation):
                    self._try(operation, examples * (7 if operation.path == "/api/control" else 1))
                else:
                    self.left_out.append(operation.path)
        self.complaints += self.server.violations()
        if "Traceback" in self.server.log():
            self.complaints.append(self.server.log())

    def _try(self, operation, examples):
        cases = strategies.one_of(map(operation.as_strategy, schemathesis.GenerationMode))

        @hypothesis.seed(self.seed)
        @hypothesis.settings(
            max_examples=examples,
            deadline=None,
            database=None,
            phases=[hypothesis.Phase.generate],  # the ledger moves on, so nothing can be replayed
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(cases)
        def ask(case):
            self._ask(case)

        ask()

    def _ask(self, case):
        self._aim(case)
        headers = {"Authorization": f"Bearer {self._token_for(case.operation)}"}
        if "Idempotency-Key" in case.headers and self.random.random() < 0.9:
            headers["Idempotency-Key"] = uuid.uuid4().hex
        options = {"timeout": PATIENCE_SECONDS, "allow_redirects": False}
        response = case.call(self.server.url, self.http, headers, **options)
        self.statuses[response.status_code] += 1
        try:
            case.validate_response(response, checks=CHECKS)
        except BaseExceptionGroup as failures:
            sent = f"{case.operation.label} {case.path_parameters} {case.query} {case.body!a:.500}"
            self.complaints += [f"{sent}: {failure}" for failure in failures.exceptions]

    def _token_for(self, operation):
        roles = operation.definition.raw["description"]
        if "operator" in roles:
            return self.server.token("operator")
        return self.server.token("control") if "control" in roles else self.worker_token

    def _aim(self, case):
        """Made-up ids and names are simply not found, so most give way to real ones."""
        if isinstance(case.query, dict):
            case.query.pop("wait", None)  # it asks for a long answer
        for fields in (case.path_parameters, case.query, case.body):
            self._put_in_real_ones(fields)

    def _put_in_real_ones(self, fields):
        if not isinstance(fields, dict):
            return
        self._put_in_real_ones(fields.get("params"))
        for name in fields:
            if self.random.random() < 0.2:
                continue
            if name == "chat":
                chat = self.random.choice(self.chats)
                fields[name] = dict(zip(("host", "vendor", "native_id"), chat, strict=True))
            elif name in ("ids", "after", "not_after") and isinstance(fields[name], list):
                fields[name] = [self.random.choice(self.known["id"])[0] for _ in fields[name]]
            elif name in self.known:
                [fields[name]] = self.random.choice(self.known[name])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=300, help="for each operation")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    with scratch_folder() as folder, idle_server(folder) as server:
        fuzz = Fuzz(server, given.seed)
        fuzz.run(given.examples)
    print(f"{fuzz.statuses.total():,} requests: {dict(sorted(fuzz.statuses.items()))}")
    print("Left out:", *fuzz.left_out)
    print(*fuzz.complaints or ["No complaint."], sep="\n")
    return bool(fuzz.complaints)


if __name__ == "__main__":
    raise SystemExit(main())
