"""How soon a worker's dialog is drawn on a phone's page, and how soon a key is echoed there.

python -m tools.benchmarks.terminal
"""

import os
import statistics

from tests.support.attaching import PERMISSION, shows, started, tap_until, until_reading
from tests.support.browser import PHONE, chromium, go, signed_in
from tests.support.processes import scratch_folder
from tests.support.world import World
from tools.benchmarks.timing import table, verdict

OPENINGS, KEYS = 5, 30
# The page's clock starts as the tap's navigation does.
NOTE_DIALOG = """new MutationObserver(() => {
  if (document.querySelector(".xterm-rows")?.textContent.includes("proceed"))
    window.drawnAt ??= performance.now();
}).observe(document, {subtree: true, childList: true})"""
ECHO = """(count) => new Promise((resolve) => {
  const rows = document.querySelector(".xterm-rows"), began = performance.now();
  new MutationObserver((_, observer) => {
    if (!rows.textContent.includes("4".repeat(count))) return;
    observer.disconnect();
    resolve(performance.now() - began);
  }).observe(rows, {subtree: true, childList: true});
  document.querySelector('[data-sends="4"]').click();
})"""


def measure(world, page, vendor):
    """The median milliseconds to the dialog, and to an echo."""
    todo = started(world, vendor, PERMISSION[vendor], "That is allowed now.")
    until_reading(world, todo, "needs_input")
    openings = []
    for _ in range(OPENINGS):
        go(page, f"/todos/{todo}").get_by_role("link", name="Answer in its terminal").tap()
        shows(page, "proceed")
        openings.append(page.evaluate("drawnAt"))
    tap_until(page, "Enter", lambda: world.crew.worker_of(todo).resting)
    shows(page, "That is allowed now.")
    echoes = []
    for count in range(1, KEYS + 1):
        page.wait_for_timeout(100)  # as fast as a person types
        echoes.append(page.evaluate(ECHO, count))
    return float(statistics.median(openings)), float(statistics.median(echoes))


def main():
    with scratch_folder() as folder, World(folder, codex=True) as world, chromium() as browser:
        world.add_host()
        with signed_in(browser, world.server, **PHONE) as page:
            page.add_init_script(NOTE_DIALOG)
            rows = [
                (vendor, *measure(world, page, vendor), os.getloadavg()[0]) for vendor in PERMISSION
            ]
    table("A terminal over ssh, in ms", ("tap to dialog", "key to echo", "load"), rows)
    verdict("tap to dialog", max(row[1] for row in rows) / 1000, most=2, unit=" s")
    verdict("key to echo", max(row[2] for row in rows), most=50, unit=" ms")


if __name__ == "__main__":
    main()
