"""`make demo`: the whole loop, with the real Claude Code and no account."""

import argparse
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.processes import end_processes_under
from tests.support.workers import commit, done, verb
from tests.support.world import World

INTRODUCTION = """\
This is the real Claude Code program, but the model behind it is SCRIPTED: it follows fixed steps,
needs no account and costs nothing. Everything lives in a throwaway home, which alone trusts the
sample repository and is removed at the end: {home}"""


def show(world, *arguments):
    print(f"\n$ coop {shlex.join(arguments)}", flush=True)
    server = world.server
    subprocess.run([*server.program, *arguments], env=server.env, cwd=server.home, check=True)


def tour(world):
    world.crew.script(1, verb("note", text="Writing the file."), commit, done())
    show(world, "project", "add", "shop", "shop", "--permission-mode", "commit")
    show(world, "add", "Add the opening hours", "--body", "Nine to five.", "--project", "shop")
    show(world, "run", "1", "--wait")
    print(f"\n$ git log --oneline\n{world.office.sh('git log --oneline')}")
    show(world, "list", "--status", "done")


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory(prefix="coop-demo-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        print(INTRODUCTION.format(home=folder))
        try:
            with World(folder, project=False) as world:
                tour(world)
                if sys.stdin.isatty():
                    show(world, "login")
                    input(
                        "\nOpen the link, and add and run todos of your own. Enter ends the demo. "
                    )
        except (KeyboardInterrupt, EOFError):
            print()
        finally:
            end_processes_under(folder)


if __name__ == "__main__":
    main()
