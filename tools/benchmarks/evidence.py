"""What `done`, a reading and the evidence cost, at the usual size and at ten times that.

python -m tools.benchmarks.evidence [SCALE]...
"""

import json
import sys
import time
import tracemalloc

from tests.support.processes import scratch_folder
from tests.support.server import Server
from tools.benchmarks.timing import table, verdict

# A usual todo: its repository, its commits, and its transcript of 6 MB.
FILES, HISTORY, COMMITS, LINES_OF_A_COMMIT, GIT_CALLS, OUTPUT = 2000, 1000, 5, 400, 500, 12_000
STEPS = ("accept", "done, refused", "done", "reading", "evidence")


def measured(scale):
    """In a process of its own, since it needs Django on a ledger that no server is running."""
    with scratch_folder() as folder:
        with Server(folder) as server:
            pass
        code = f"from tools.benchmarks.evidence import _measure; _measure({scale})"
        return json.loads(server.django(code))


def _history(files, commits):
    """For `git fast-import`."""
    for n in range(commits):
        yield f"commit refs/heads/main\ncommitter Owner <o@example.com> {10**9 + n} +0000\n"
        yield "data 3\nOld\n" + ("from refs/heads/main^0\n" if n == 0 else "")
        for file in range(files) if n == 0 else [n % files]:
            text = f"{n} {file}\n"
            yield f"M 644 inline src/{file % 100}/{file}.py\ndata {len(text)}\n{text}"


def _measure(scale):
    from fleet.vendors import vendor_named
    from ledger.commands import places
    from tests.support.ledger import OWNER, a_plan
    from tests.support.workshop import open_workshop

    figures = {}

    def timed(name, step):
        began = time.perf_counter()
        answer = step()
        figures[name] = 1000 * (time.perf_counter() - began)
        return answer

    with scratch_folder() as home, open_workshop(home) as shop:
        (home / "history").write_text("".join(_history(int(FILES * scale), int(HISTORY * scale))))
        shop.sh("git fast-import --quiet < ../history; git reset -q --hard; git push -q")
        a_plan(folder=str(shop.folder))
        places.configure_project(OWNER, "shop", {}, syncs_on_office=True)
        worker = timed("accept", shop.worker)
        for n in range(int(GIT_CALLS * scale)):
            worker.ran(f"git show HEAD~{n}", "x" * OUTPUT)
        commits = max(int(COMMITS * scale), 1)
        for n in range(commits):
            worker.sh(f"seq {LINES_OF_A_COMMIT} > {n}.txt; git add {n}.txt; git commit -m {n}")
        worker.says("Done.", tokens=1)
        assert not timed("done, refused", worker.done)["ok"]
        worker.sh("git push -q")
        assert timed("done", worker.done)["ok"]
        chat = worker.dispatch.session.native_id
        timed("reading", lambda: vendor_named("claude").snapshots(shop.link, [chat]))
        assert len(timed("evidence", worker.gathered)["commits"]) == commits
        type(worker.row()).objects.update(state="pending")
        tracemalloc.start()
        worker.gathered()
        figures["memory"] = tracemalloc.get_traced_memory()[1] / 2**20
    print(json.dumps(figures))


def main():
    scales = [float(each) for each in sys.argv[1:]] or [1, 10]
    runs = [measured(scale) for scale in scales]
    rows = [(f"{step}, ms", *(run[step] for run in runs)) for step in STEPS]
    memory = ("evidence, peak MB", *(run["memory"] for run in runs))
    table("Times the usual size", [f"{scale:g}" for scale in scales], [*rows, memory])
    growth = runs[-1]["evidence"] / runs[0]["evidence"]
    verdict("the evidence's time grows by", growth, most=1.5 * scales[-1] / scales[0], unit="×")
    verdict("the evidence's memory", runs[-1]["memory"], most=25, unit=" MB")


if __name__ == "__main__":
    main()
