"""Mixed clients on a large ledger, with real workers running and pages open.

python -m tests.reliability.load --minutes 10
"""

import argparse
import contextlib
import json
import random
import socket
import statistics
import time
import uuid
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import httpx
import psutil
from websockets.sync.client import connect

from coopsite.serve import logs
from tests.support.homes import query, seed
from tests.support.processes import scratch_folder, until
from tests.support.server import Server
from tests.support.workers import commit, done, verb
from tests.support.world import World

MB = 2**20
PAGES = 3
PIPPA = {"surface": "pippa", "conversation_id": "c-1", "actor": "pippa-claude"}
WORDS = ("tab strip", "로그인", "cache", "no-such-word", "fix")
BOUNDS = {
    "WAL bytes": 32 * MB,
    "log bytes": (logs.OLDER_FILES + 1) * logs.FILE_BYTES,
    "queued tasks": 8,
    "saved tasks": 0,
    "files in run/": 40,
    "open files of web": 250,
}
# Between the second quarter of a run, when caches are full, and the last.
MEMORY_GROWTH = 1.10


class Client:
    """One caller on its own connection, with no pause between requests. It changes only its own
    todos, so it knows what each must hold, and any answer but 200 is a fault."""

    def __init__(self, load, number):
        self.load, self.random = load, random.Random(number)
        self.http = httpx.Client(base_url=load.server.url, trust_env=False, timeout=60)
        self.todos, self.replies = {}, {}  # as they were acknowledged
        self.seconds = defaultdict(list)
        self.last_event = 0

    def run(self):
        mix = {self.add: 4, self.reply: 3, self.edit: 2, self.close_or_reopen: 2, self.show: 6}
        mix |= {self.list: 4, self.search: 1, self.follow: 2, self.inbox: 1, self.page: 2}
        act = self.add
        with self.http:
            while not self.load.over.is_set():
                started = time.monotonic()
                act()
                self.seconds[act.__name__].append(time.monotonic() - started)
                [act] = self.random.choices(list(mix), mix.values())

    def _ask(self, path, role, body=None, **query):
        headers = {**self.load.credentials[role], "Idempotency-Key": uuid.uuid4().hex}
        method = "GET" if body is None else "POST"
        response = self.http.request(method, path, json=body, params=query, headers=headers)
        assert response.status_code == 200, f"{response.status_code} {path} {response.text[:300]}"
        return response

    def _control(self, action, **params):
        source = {**PIPPA, "message_id": uuid.uuid4().hex}
        body = {"action": action, "params": params, "source": source}
        return self._ask("/api/control", "control", body).json()

    def _command(self, name, **params):
        return self._ask(f"/api/commands/{name}", "operator", params).json()

    def _own(self):
        return self.random.choice(list(self.todos))

    def _any(self):
        return self.random.randint(1, self.load.todos)

    def _text(self):
        return f"{uuid.uuid4().hex} {'확인 and more. ' * self.random.randint(1, 100)}"

    def add(self):
        todo = self._control("add", title="Under load", body=(body := self._text()))["todo"]
        self.todos[todo["id"]] = (body, "open")

    def reply(self):
        entry = self._control("reply", id=self._own(), body=(body := self._text()))["entry"]
        self.replies[entry["id"]] = (body,)

    def edit(self):
        self._command("edit", id=(todo := self._own()), body=(body := self._text()))
        self.todos[todo] = (body, self.todos[todo][1])

    def close_or_reopen(self):
        body, status = self.todos[todo := self._own()]
        self._command("close" if status == "open" else "reopen", id=todo, reason="Under load.")
        self.todos[todo] = (body, "done" if status == "open" else "open")

    def show(self):
        shown = self._control("show", id=(todo := self._own()))["todo"]
        assert (shown["body"], shown["status"]) == self.todos[todo], f"#{todo} reads stale"

    def list(self):
        self._control("list", status=self.random.choice(["active", "done"]))

    def search(self):
        self._control("list", status="done", q=self.random.choice(WORDS))

    def follow(self):
        self.last_event = self._ask("/api/events", "operator", after=self.last_event).json()["next"]

    def inbox(self):
        self._ask("/api/inbox", "operator")

    def page(self):
        self._ask(self.random.choice(["/", "/todos", "/board", f"/todos/{self._any()}"]), "browser")


class Load:
    def __init__(self, world, todos):
        self.world, self.server, self.todos = world, world.server, todos
        bearer = lambda role: {"Authorization": f"Bearer {self.server.token(role)}"}  # noqa: E731
        self.credentials = {role: bearer(role) for role in ("control", "operator")}
        self.credentials["browser"] = {"Cookie": self.server.sign_in(), "Origin": self.server.url}
        self.over = Event()
        self.clients, self.samples, self.worked = [], [], Counter()
        self.heard = [0] * PAGES
        self.seconds = 0

    def run(self, seconds, clients=32):
        """It lasts until each vendor's worker has finished a todo, if that takes longer."""
        self.clients = [Client(self, number) for number in range(clients)]
        with contextlib.ExitStack() as stack:
            pool = stack.enter_context(ThreadPoolExecutor(clients + PAGES + 2))
            stack.enter_context(self._deaf_page())
            pages = [stack.enter_context(self._page()) for _ in range(PAGES)]
            stack.callback(self.over.set)
            listening = [pool.submit(self._listen, *each) for each in enumerate(pages)]
            jobs = [pool.submit(client.run) for client in self.clients]
            jobs += [pool.submit(self._work, vendor) for vendor in ("claude", "codex")]
            self._watch(seconds, jobs + listening)
            self.over.set()
            for job in jobs:
                job.result()
            [(newest,)] = query(self.server.ledger, "SELECT max(id) FROM ledger_event")
            until("every page to hear of the newest event", lambda: min(self.heard) >= newest)

    def _watch(self, seconds, jobs):
        started = time.monotonic()
        while self.seconds < seconds or len(self.worked) < 2:
            for job in jobs:
                assert not job.done(), job.result()
            self.samples.append(self._sample())
            time.sleep(1)
            self.seconds = time.monotonic() - started

    def _page(self, **options):
        url = self.server.url.replace("http", "ws") + "/live"
        return connect(url, additional_headers=self.credentials["browser"], **options)

    def _deaf_page(self):
        """Its library stops reading once one message is waiting, so it answers no ping either."""
        narrow = socket.socket()
        narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        narrow.connect(("127.0.0.1", httpx.URL(self.server.url).port))
        return self._page(sock=narrow, max_queue=1, ping_interval=None, close_timeout=0)

    def _listen(self, number, page):
        for news in page:
            self.heard[number] = json.loads(news)["event"]

    def _work(self, vendor):
        world = self.world
        while not self.over.is_set():
            todo = world.add(f"For {vendor}")
            # Two workers share the checkout, and git lets only one commit at a time.
            edits = [commit] if vendor == "claude" else []
            world.crew.script(todo, verb("note", text="Under way."), *edits, done())
            world.run(todo, vendor=vendor)
            self._until_done(todo)
            world.do("stop", id=todo)
            self.worked[vendor] += 1

    def _until_done(self, todo):
        def is_done():
            time.sleep(0.5)
            return self.world.show(todo)["todo"]["status"] == "done"

        until(f"a worker to finish #{todo}", is_done, 240)

    def _sample(self):
        home, ledger = self.server.coop_home, self.server.ledger
        parts = {part: psutil.Process(self.server.pid(part)) for part in ("web", "heartbeat")}
        cluster = psutil.Process(self.server.pid("cluster"))
        families = {part: [process] for part, process in parts.items()}
        families["cluster"] = [cluster, *cluster.children(recursive=True)]
        families["supervisor"] = [psutil.Process(self.server.process.pid)]
        return {
            **{f"{part} memory": sum(map(memory_of, all)) for part, all in families.items()},
            "WAL bytes": (home / "ledger.sqlite3-wal").stat().st_size,
            "log bytes": sum(path.stat().st_size for path in home.glob("coop.log*")),
            "queued tasks": query(ledger, "SELECT count(*) FROM django_q_ormq")[0][0],
            "saved tasks": query(ledger, "SELECT count(*) FROM django_q_task")[0][0],
            "files in run/": len(list((home / "run").rglob("*"))),
            "open files of web": parts["web"].num_fds(),
        }

    def peak(self, name):
        return max(sample[name] for sample in self.samples)

    def memory(self):
        """Each part's median in each quarter of the run."""
        size = max(1, len(self.samples) // 4)
        quarters = [self.samples[at : at + size] for at in range(0, len(self.samples), size)][:4]
        return {
            name: [statistics.median(sample[name] for sample in each) for each in quarters]
            for name in self.samples[0]
            if name.endswith("memory")
        }

    def complaints(self):
        found = [
            f"{name} reached {self.peak(name):,}, past {bound:,}"
            for name, bound in BOUNDS.items()
            if self.peak(name) > bound
        ]
        log = self.server.log()
        found += [f"the log says {words!r}" for words in ("is locked", "ERROR") if words in log]
        if log.count("started as process") != 3:
            found.append("a part was started again")
        return [
            *found,
            *self._lost("todos", "body, status FROM ledger_todo"),
            *self._lost("replies", "body FROM ledger_entry"),
        ]

    def _lost(self, kind, columns):
        kept = {row[0]: row[1:] for row in query(self.server.ledger, f"SELECT id, {columns}")}
        return [
            f"row {number} of the {kind} is not as it was acknowledged"
            for client in self.clients
            for number, acknowledged in getattr(client, kind).items()
            if kept.get(number) != acknowledged
        ]

    def leaks(self):
        """Only a run of minutes can tell a leak from caches that are still filling."""
        return [
            f"{name} grew from {quarters[1] / MB:.0f} to {quarters[-1] / MB:.0f} MB"
            for name, quarters in self.memory().items()
            if quarters[-1] > quarters[1] * MEMORY_GROWTH
        ]

    def summary(self):
        times = defaultdict(list)
        for client in self.clients:
            for act, seconds in client.seconds.items():
                times[act] += seconds
        total = sum(map(len, times.values()))
        yield f"{total:,} requests in {self.seconds:.0f} s; todos worked: {dict(self.worked)}"
        for act, seconds in sorted(times.items()):
            seconds.sort()
            ranks = [seconds[int((len(seconds) - 1) * share)] * 1000 for share in (0.5, 0.99, 1)]
            yield "{:16}{:8,}  median {:.0f}, p99 {:.0f}, slowest {:.0f} ms".format(
                act, len(seconds), *ranks
            )
        for name, quarters in self.memory().items():
            yield f"{name} by quarter: {', '.join(f'{each / MB:.0f}' for each in quarters)} MB"
        for name in BOUNDS:
            yield f"{name}: at most {self.peak(name):,}"


def large_world(folder, todos):
    before_it_starts = Server(folder, env={"HOME": folder / "office"})
    seed(
        before_it_starts,
        f"from tools.benchmarks.seeding import fill; fill({todos}, seed=1)",
        seconds=1800,
    )
    return World(folder, codex=True)


def memory_of(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.memory_info().rss
    return 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--todos", type=int, default=100_000)
    parser.add_argument("--clients", type=int, default=32)
    given = parser.parse_args()
    with scratch_folder() as folder, large_world(folder, given.todos) as world:
        load = Load(world, given.todos)
        load.run(given.minutes * 60, given.clients)
        complaints = load.complaints() + load.leaks()
        print(*load.summary(), *complaints or ["No complaint."], sep="\n", flush=True)
    return bool(complaints)


if __name__ == "__main__":
    raise SystemExit(main())
