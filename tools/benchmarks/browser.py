"""How soon Chromium shows a change, and a worker's permission prompt.

Both end when the page has the words in its document and has been laid out. A change begins inside
its transaction. A prompt begins at Claude Code's own time for its dialog.
"""

import json
import statistics
import time
from datetime import datetime

from tests.support.browser import chromium, go, signed_in
from tests.support.claude.terminal import attach
from tests.support.processes import scratch_folder
from tests.support.workers import done, sh
from tests.support.world import World
from tools.benchmarks.growth import SIZES
from tools.benchmarks.pages import on_a_busy_day
from tools.benchmarks.timing import table, verdict

CHANGES, PROMPTS = 30, 20
MOST_CHANGE_MS, MOST_PROMPT_MS = 50, 2000
# The page notes the time itself, since being asked meanwhile would slow it.
WATCH = """selector => {
    const seen = new Map();
    window.seenAt = words => [...seen].find(([text]) => text.includes(words))?.[1];
    new MutationObserver(() => {
        for (const each of document.querySelectorAll(selector))
            if (!seen.has(each.textContent) && each.offsetHeight)
                seen.set(each.textContent, performance.timeOrigin + performance.now());
    }).observe(document.body, {childList: true, characterData: true, subtree: true});
}"""


def main(ledgers):
    with chromium() as browser:
        changes = [*_changes(browser, ledgers)]
        prompts = _spread("a prompt, on /", _prompts(browser))
    table("Until Chromium shows it, ms", ("median", "p95"), [*changes, prompts])
    slowest = max(p95 for *_, p95 in changes)
    verdict("commit to changed page, p95", slowest, most=MOST_CHANGE_MS, unit=" ms")
    verdict("prompt to browser, p95", prompts[-1] / 1000, most=MOST_PROMPT_MS / 1000, unit=" s")


def _spread(name, times):
    return name, statistics.median(times), statistics.quantiles(times, n=20, method="inclusive")[-1]


def _seen_at(page, words):
    return page.wait_for_function("words => seenAt(words)", arg=words, polling=100).json_value()


def _changes(browser, ledgers):
    with on_a_busy_day(ledgers, SIZES[-1]) as (server, _), signed_in(browser, server) as page:
        for path in ("/", "/todos", "/board"):
            go(page, path).evaluate(WATCH, "[data-lead]")
            times = [_change(server, page, f"Change {n} on {path}.") for n in range(CHANGES)]
            yield _spread(f"a new todo, on {path}", times)


def _change(server, page, title):
    todo = server.command("add", title=title, priority="urgent").json()["todo"]
    time.sleep(0.15)
    return _seen_at(page, title) - 1000 * datetime.fromisoformat(todo["created_at"]).timestamp()


def _prompts(browser):
    """A whole Coop on its default settings, and the real Claude Code."""
    with (
        scratch_folder() as folder,
        World(folder) as world,
        signed_in(browser, world.server) as page,
    ):
        page.evaluate(WATCH, ".need .quoted")
        todo = world.add()
        commands = [f"curl --version > {number}.txt" for number in range(PROMPTS)]
        # Pauses spread the prompts over the watcher's round.
        pauses = [lambda _, each=each: time.sleep(each / PROMPTS) for each in range(PROMPTS)]
        pairs = zip(pauses, map(sh, commands), strict=True)
        world.crew.script(todo, *[step for pair in pairs for step in pair], done())
        world.run(todo)
        with attach(world.office.env, world.crew.worker_of(todo).native_id) as terminal:
            return [_prompt(world.office, page, terminal, command) for command in commands]


def _prompt(office, page, terminal, command):
    seen_at = _seen_at(page, command)
    entries = [json.loads(path.read_text()) for path in office.live_claude_chats()]
    [asked_at] = [each["statusUpdatedAt"] for each in entries if each.get("status") == "waiting"]
    terminal.press_until("\r", (office.checkout / command.split()[-1]).exists)
    return seen_at - asked_at
