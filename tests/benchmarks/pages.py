"""Each page's server time in a large ledger, and the time from a commit to the changed page.

A page's time is its whole round trip on loopback. A change is timed from the moment in its
transaction at which the todo is made, until Chromium has the todo's row in its document.
"""

import argparse
import json
import statistics
import tempfile
import time
from datetime import datetime

import httpx

from tests.support.browser import Showroom, chromium, go, signed_in

PAGES = [
    *("/", "/todos", "/todos?status=done", "/todos?status=starting", "/todos?scope=shop"),
    *("/todos?q=strip", "/board", "/todos/{working}", "/run?id={open}", "/fleet", "/timeline"),
]
GROW = """
from ledger import clock
from ledger.commands.todos import search_text
from ledger.models import Scope, Todo
from ledger.search import index

scopes, then = list(Scope.objects.all()), clock.after(-9e6)
def todo(n):
    title, body = f"Older work {{n}} 지난 일", "Some details about it. " * 10
    closed = dict(status="done", outcome="completed", closed_at=then) if n % 4 else {{}}
    return Todo(title=title, body=body, search_text=search_text(title, body), priority=n % 3,
                scope=scopes[n % 7 % len(scopes)], created_at=then, **closed)
Todo.objects.bulk_create(map(todo, range({count})), batch_size=2000)
while index.is_behind():
    index.catch_up()
"""
WATCH = """window.seen = {};
new MutationObserver(() => {
    for (const row of document.querySelectorAll("[data-lead]"))
        seen[row.id] ??= performance.timeOrigin + performance.now();
}).observe(document.body, {childList: true, subtree: true});"""


def spread(milliseconds):
    p95 = statistics.quantiles(milliseconds, n=20)[-1]
    return {"median_ms": round(statistics.median(milliseconds), 1), "p95_ms": round(p95, 1)}


def server_time(client, path):
    began = time.perf_counter()
    client.get(path).raise_for_status()
    return (time.perf_counter() - began) * 1000


def commit_to_page(server, page):
    todo = server.command("add", title="Timed", priority="urgent").json()["todo"]
    time.sleep(0.15)  # asking the browser meanwhile would slow it
    seen = page.locator(f"#todo-{todo['id']}").evaluate("row => seen[row.id]")
    return seen - datetime.fromisoformat(todo["created_at"]).timestamp() * 1000


def page_times(server, page, paths, rounds):
    cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
    with httpx.Client(base_url=server.url, cookies=cookies, trust_env=False) as client:
        for path in paths:
            yield path, spread([server_time(client, path) for _ in range(rounds + 3)][3:])


def change_times(server, page, rounds):
    for path in ("/", "/todos", "/board"):
        go(page, path).evaluate(WATCH)
        yield path, spread([commit_to_page(server, page) for _ in range(rounds)])


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--todos", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=30)
    arguments = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as folder, Showroom(folder) as server:
        paths = [path.format(**named) for named in [server.furnish()] for path in PAGES]
        server.django(GROW.format(count=arguments.todos))
        with chromium() as browser, signed_in(browser, server) as page:
            figures = {
                "todos": arguments.todos,
                "server_time": dict(page_times(server, page, paths, arguments.rounds)),
                "commit_to_changed_page": dict(change_times(server, page, arguments.rounds)),
            }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
