import re
import shlex
import subprocess

import pytest

from ledger.models import TRANSITIONS
from tests.support.claude import home as claude_home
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


def shell_blocks(page):
    return re.findall(r"^```sh\n(.*?)^```", (CHECKOUT / page).read_text(), re.M | re.S)


def run_example(world, page, first_words):
    """The block that begins with these words."""
    text = (CHECKOUT / page).read_text()
    block = re.search(rf"^```\w*\n({re.escape(first_words)}.*?)^```", text, re.M | re.S)[1]
    return run_block(world, block)


def run_block(world, block):
    """In a shell, and as it stands."""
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
def test_the_tutorial_leads_to_a_reviewed_night_and_other_examples_follow_on(scratch):
    with World(scratch, project=False) as world:
        repository, project, night, results, verdicts = shell_blocks("docs/tutorial.md")
        practice = world.office.home / "practice"

        def awaiting_review():
            return [item["todo"]["id"] for item in world.read("review")["items"]]

        run_block(world, repository)
        claude_home.prepare(world.office.home, practice, world.claude_model.url)  # trusts it
        assert "(unattended)" in run_block(world, project)
        run_block(world, night)
        until("the night's results", lambda: awaiting_review() == [1, 2, 3], 120)
        shown = run_block(world, results)
        assert "Check passed: sh test.sh" in shown
        assert "+Made for todo 1." in shown
        run_block(world, verdicts)
        assert awaiting_review() == [2]
        world.crew.worker_of(3).hears("Add an example with a name.")
        assert world.office.sh("git rev-list --count HEAD", cwd=practice) == "4"

        run_example(world, "docs/review.md", "coop project check shop 'npm")
        run_example(world, "docs/security.md", "coop token list")
        run_example(world, "docs/import-export.md", "coop export")
        assert "Write a README" in (world.server.home / "todos.csv").read_text()
