import re
import shlex
import subprocess

import pytest

from ledger.models import TRANSITIONS
from tests.support.processes import until
from tests.support.server import CHECKOUT
from tests.support.world import World
from tools.reference import PAGE, generated

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def test_the_reference_is_what_the_code_says():
    assert PAGE.read_text() == generated(), "Run `make reference`."


def test_the_state_diagram_is_the_transition_table():
    drawn = re.findall(r"^ +(\w+) --> (\w+)", (CHECKOUT / "docs/concepts.md").read_text(), re.M)
    assert set(drawn) == {(state, to) for state, tos in TRANSITIONS.items() for to in tos}


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert all(f"(docs/{page.name})" in PAGES[0].read_text() for page in PAGES[1:])


def run_example(world, page, first_words):
    """The block that begins with these words, in a shell and as it stands."""
    text = (CHECKOUT / page).read_text()
    block = re.search(rf"^```\w*\n({re.escape(first_words)}.*?)^```", text, re.M | re.S)[1]
    script = f'coop() {{ {shlex.join(world.server.program)} "$@"; }}\n{block}'
    ran = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script],
        env=world.server.env,
        cwd=world.server.home,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, f"{block}\n{ran.stdout}{ran.stderr}"
    return ran.stdout


@pytest.mark.live
def test_the_readmes_commands_take_a_todo_to_done(scratch):
    with World(scratch, project=False) as world:
        assert "#1 Fix the tab strip (result" in run_example(world, "README.md", "coop project")


@pytest.mark.live
def test_the_manuals_examples_queue_review_and_export_a_nights_work(scratch):
    with World(scratch) as world:

        def inbox():
            return [(item["todo_id"], item["text"][:9]) for item in world.read("inbox")["items"]]

        run_example(world, "docs/queue.md", "coop add")
        until("the queue's summary", lambda: (3, "The queue") in inbox(), 120)
        run_example(world, "docs/review.md", "coop project check shop 'make")
        assert inbox() == [(3, "The queue"), (1, "Done. Add")]
        run_example(world, "docs/review.md", "coop project check shop 'npm")
        run_example(world, "docs/security.md", "coop token list")
        run_example(world, "docs/import-export.md", "coop export")
        assert "Document coupons" in (world.server.home / "todos.csv").read_text()
