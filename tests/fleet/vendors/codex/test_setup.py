import tomllib

import pytest

from fleet.vendors.codex.setup import apply, planned_changes
from fleet.vendors.interface import VendorError
from tests.support.links import local_link
from tests.support.processes import SYSTEM_PATH

OWN = """\
# 내 설정
model = "gpt-5.5"   # for now

[mcp_servers.docs]
command = 'docs'

[projects."/home/me/shop"]
trust_level = "trusted"
"""


@pytest.fixture(scope="module")
def link(tmp_path_factory):
    with local_link({"HOME": tmp_path_factory.mktemp("home"), "PATH": SYSTEM_PATH}) as found:
        yield found


@pytest.fixture
def config(link):
    path = f"{link.facts.homes['codex']}/config.toml"
    link.remove(path)
    return path


def set_up(link, config):
    apply(link, planned_changes(link))
    assert planned_changes(link) == []
    return link.read(config).decode()


def server(link):
    return {
        "command": link.facts.todo,
        "args": ["mcp"],
        "default_tools_approval_mode": "approve",
        "tool_timeout_sec": 120,
    }


def test_a_missing_file_is_made(link, config):
    assert tomllib.loads(set_up(link, config)) == {"mcp_servers": {"coop": server(link)}}


@pytest.mark.parametrize(
    "before",
    [
        OWN,
        OWN.replace("\n", "\r\n"),
        'model = "no newline"',
        'mcp_servers.coop.command = "old"\nmodel = "m"\nmcp_servers.coop.args = []\n',
        '[mcp_servers]\ncoop = { command = "old" }\ndocs.command = "docs"\n',
        'mcp_servers = { docs = { command = "docs" } }\n',
        'mcp_servers.docs.command = "docs"\nmodel = "m"\n[tui]\nanimations = false\n',
        '[mcp_servers.a]\ncommand = "a"\n[tui]\nx = 1\n[mcp_servers.b]\ncommand = "b"\n',
    ],
)
def test_nothing_else_changes_however_the_file_is_written(link, config, before):
    link.write(config, before.encode())
    after = tomllib.loads(set_up(link, config))
    expected = tomllib.loads(before)
    expected.setdefault("mcp_servers", {})["coop"] = server(link)
    assert after == expected


def test_comments_and_layout_stay(link, config):
    link.write(config, OWN.encode())
    (change,) = planned_changes(link)
    assert (change.path, change.before, link.read(config).decode()) == (config, OWN, OWN)
    lines = iter(set_up(link, config).splitlines())
    assert all(line in lines for line in OWN.splitlines())


def test_an_outdated_entry_is_mended_and_keeps_the_owners_additions(link, config):
    entry = 'command = "/old/todo"\nenabled = false\ntool_timeout_sec = 600\nenv = { A = "1" }\n'
    link.write(config, f"[mcp_servers.coop]\n{entry}".encode())
    kept = {"enabled": True, "tool_timeout_sec": 600, "env": {"A": "1"}}
    assert tomllib.loads(set_up(link, config))["mcp_servers"]["coop"] == server(link) | kept


@pytest.mark.parametrize("before", [b"model = ", b"a = 1\na = 2", b"mcp_servers = 3", b"\xff"])
def test_a_file_that_does_not_parse_is_refused_untouched(link, config, before):
    link.write(config, before)
    with pytest.raises(VendorError, match=r"config\.toml on office cannot be read"):
        planned_changes(link)
    assert link.read(config) == before


def test_an_edit_made_while_the_owner_was_asked_is_not_lost(link, config):
    changes = planned_changes(link)
    link.write(config, OWN.encode())
    with pytest.raises(VendorError, match="changed meanwhile"):
        apply(link, changes)
    assert link.read(config).decode() == OWN
