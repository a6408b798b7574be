import re
import shlex

import pytest

from ledger.models import TRANSITIONS
from tests.docs.reference import PAGE, generated
from tests.support.server import CHECKOUT
from tests.support.world import World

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


@pytest.mark.live
def test_the_readmes_commands_take_a_todo_to_done(scratch):
    commands = re.findall(r"^coop .+", PAGES[0].read_text(), re.M)
    with World(scratch, project=False) as world:
        for command in commands:
            ran = world.server.coop(*shlex.split(command, comments=True)[1:])
            assert ran.returncode == 0, f"{command}\n{ran.stdout}{ran.stderr}"
        assert world.show(1)["todo"]["status"] == "done"
