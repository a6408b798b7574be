"""How long `coop import` and `coop export` take, and how long another writer waits meanwhile.

python -m tools.benchmarks.transfer
"""

import json
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import psutil

from tests.support.server import Server
from tests.support.transfer import as_lines, many_beads

SIZES = (10_000, 100_000)


def processor_seconds(server):
    """Of the finished commands and the web process. Unlike the clock, other programs add none."""
    own, web = os.times(), psutil.Process(server.pid("web")).cpu_times()
    return own.children_user + own.children_system + web.user + web.system


def seconds(server, *arguments):
    start, spent = time.perf_counter(), processor_seconds(server)
    ran = server.coop(*arguments)
    assert ran.returncode == 0, ran.stderr
    clock, processor = time.perf_counter() - start, processor_seconds(server) - spent
    return {"clock": round(clock, 2), "processor": round(processor, 2)}


def beside_a_writer(server, *arguments):
    """The command's time, and the slowest of the todos that are added while it runs."""
    waits = []
    with ThreadPoolExecutor() as pool:
        running = pool.submit(seconds, server, *arguments)
        while wait([running], 0.03).not_done:
            waits.append(server.command("add", title="Meanwhile").elapsed.total_seconds())
    return running.result(), round(max(waits, default=0), 2)


def backlog_folder(folder, count):
    (folder / "tasks").mkdir(parents=True)
    for n, row in enumerate(many_beads(count), 1):
        front = f"id: TASK-{n}\ntitle: {row['title']}\nstatus: To Do\ncreated_date: '2026-01-02'"
        after = f"dependencies: [{f'TASK-{n - 1}' if n > 1 else ''}]"
        text = f"---\n{front}\n{after}\n---\n{row['description']}\n"
        (folder / "tasks" / f"task-{n}.md").write_text(text, encoding="utf-8")
    return folder


def measured(folder, count, database_url=None):
    source, everything, table = (folder / name for name in ("in.jsonl", "out.jsonl", "out.csv"))
    source.write_text(as_lines(many_beads(count)), encoding="utf-8")
    with Server(folder / "first", database_url=database_url) as server:
        figures = {}
        timed = beside_a_writer(server, "import", source)
        figures["import_beads"], figures["longest_wait_of_a_writer"] = timed
        figures["import_again"] = seconds(server, "import", source)
        figures["export_jsonl"] = seconds(server, "export", everything)
        figures["export_csv"] = seconds(server, "export", table)
    if count == SIZES[0]:
        others = {
            "export": everything,
            "csv": table,
            "backlog": backlog_folder(folder / "b", count),
        }
        for name, path in others.items():
            with Server(folder / name) as server:
                figures[f"import_{name}"] = seconds(server, "import", path)
    return figures


def main():
    for count in SIZES:
        with tempfile.TemporaryDirectory(prefix="coop-", dir="/var/tmp") as folder:
            print(
                f"seconds for {count:,} todos",
                json.dumps(measured(Path(folder), count)),
                flush=True,
            )


if __name__ == "__main__":
    main()
