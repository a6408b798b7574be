import pytest

from fleet.vendors.interface import Launch, NotStarted
from fleet.vendors.obstacles import require_commits, require_sandbox
from ledger.wire.run_options import RunOptions
from tests.support.links import local_link, script
from tests.support.processes import SYSTEM_PATH, run_script

SSH = "git config gpg.format ssh; git config user.signingkey ~/key.pub; ssh-keygen -qt ed25519"


@pytest.fixture
def link(scratch):
    with local_link({"HOME": scratch, "PATH": f"{scratch}/bin:{SYSTEM_PATH}"}) as link:
        yield link


def obstacle(link, scratch, set_up, changes=True):
    run_script(f"git init -q; {set_up}", scratch, {"HOME": str(scratch), "PATH": SYSTEM_PATH})
    try:
        launch = Launch("", "", "", str(scratch), False, RunOptions(changes=changes), "sandbox")
        require_commits(link, launch, hides_keys=True)
    except NotStarted as refusal:
        return str(refusal)
    return ""


@pytest.mark.parametrize(
    ("signer", "works"),
    [
        (":", False),
        (f"{SSH} -f key -N secret", False),
        (f"{SSH} -f key -N ''", True),
        (f"mkdir .ssh; {SSH} -f .ssh/key -N ''; git config user.signingkey ~/.ssh/key", False),
    ],
)
def test_signing_that_needs_an_agent_is_named(link, scratch, signer, works):
    said = obstacle(link, scratch, f"git config commit.gpgsign yes; {signer}")

    assert said == "" if works else "config commit.gpgsign false" in said
    assert obstacle(link, scratch, ":", changes=False) == ""


@pytest.mark.parametrize(
    ("line", "folder"),
    [
        ("mkdir -p ~/.cache/lint/x", "~/.cache/lint"),
        ('date > "${HOME}/.cache/ran"', "~/.cache"),
        ('cd "${XDG_CACHE_HOME:-$HOME/.cache}/lint/"', "~/.cache/lint"),
        ("eslint --cache-location node_modules/.cache/eslint", None),
        ("# It once wrote in ~/.cache", None),
    ],
)
def test_a_hooks_cache_is_named(link, scratch, line, folder):
    script(scratch / ".githooks/commit-msg", line)

    said = obstacle(link, scratch, "git config core.hooksPath .githooks")

    assert f"--write '{folder}'" in said if folder else said == ""


def test_a_sandbox_that_cannot_start_names_its_remedy(link, scratch):
    require_sandbox(link, "socat")
    with pytest.raises(NotStarted, match="apt install no-such-relay"):
        require_sandbox(link, "no-such-relay")

    script(scratch / "bin/bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")

    with pytest.raises(NotStarted, match=r"uid map: Permission denied\n.*user namespaces"):
        require_sandbox(link)
