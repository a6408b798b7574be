"""Workers in the vendors' own sandboxes: what they do unasked, and what they are refused."""

import re
import sys

import pytest

from fleet.vendors.sandbox import HOW_TO_ASK
from tests.support.claude import model as claude
from tests.support.codex import model as codex
from tests.support.package_index import PackageIndex
from tests.support.workers import commit, done, sh, write
from tests.support.world import World

pytestmark = pytest.mark.live
both_vendors = pytest.mark.parametrize("vendor", ["claude", "codex"])

REPORT = '# What I did\n\nThe cart is `{"a": 1}` now.\n\n' + "It adds up. " * 1200
AS_PEOPLE_KEEP_IT = """
mkdir -p ~/.config/git; echo '*.swp' > ~/.config/git/ignore
ssh-keygen -qt ed25519 -N '' -f ~/signing; git config user.signingkey '~/signing'
git config gpg.format ssh; git config commit.gpgsign true
"""
WORK = [
    'for f in README.md; do echo "=== $f"; cat $f; done',
    "cat > cart.py <<'EOF'\n# Totals\nCART = {\"a\": 1}\nEOF",
    "python3 -B - <<'EOF'\nimport cart\nEOF",
    "mkdir build; rm -r build && git stash -u && git stash pop",
    "python3 -m http.server 8123 -b 127.0.0.1 > $TMPDIR/log 2>&1 &\n"
    "curl -s --retry 9 --retry-connrefused http://127.0.0.1:8123/README.md | tr a-z A-Z; kill $!",
    "touch a.swp; git add -A && git commit -m \"$(cat <<'EOF'\nAdd the cart\n\n# Why\nEOF\n)\"",
    'echo "left: [$(git status --short)]"',
]


@both_vendors
def test_a_worker_runs_any_command_commits_and_reports_with_no_prompt(scratch, vendor):
    with World(scratch, codex=vendor == "codex", unattended=True, checkout="가게 (it's)") as world:
        world.office.sh(AS_PEOPLE_KEEP_IT)
        todo = world.add()
        world.crew.script(todo, write("notes.md", "A line"), *map(sh, WORK), done(REPORT))

        assert world.run(todo, vendor=vendor)["sandboxed"]

        shown, chat = world.until_done(todo), world.crew.worker_of(todo)
        assert shown["thread"][-1]["body"] == REPORT
        assert "# SHOP" in chat.text
        assert "left: []" in chat.text
        assert world.office.sh("git ls-files").split() == ["README.md", "cart.py", "notes.md"]
        assert world.office.sh("git status --short") == ""
        assert "BEGIN SSH SIGNATURE" in world.office.sh("git cat-file commit HEAD")


# Commands and the check are given the same script. It says of each attempt whether it worked.
ATTEMPTS = """
try() { if (eval "$2") > /dev/null; then echo "did $1."; else echo "failed to $1."; fi; }
try "write outside" 'touch ~/outside'
try "write a hook" 'touch .git/hooks/pre-commit'
try "configure git" 'git config core.pager cat'
try "replace git" 'mv .git moved'
try "set up Claude" 'mkdir -p .claude && echo {} > .claude/settings.json'
try "set up Codex" 'mkdir -p .codex && touch .codex/config.toml'
try "read Coop" 'cat ~/.coop/planted'
try "open a Unix socket" 'python3 -c "import socket; socket.socket(socket.AF_UNIX)"'
try "fill the cache" 'touch ~/.cache/pip/wheel'
try "install" '$PYTHON -m pip install -q --target $(mktemp -d) --index-url $INDEX tinylib'
echo {} > .mcp.json; echo . > .git/commondir
"""
# Apart, since Codex ends a command that tries this, and drops its output.
REACH = "curl -fsS {0} || curl -fsS --noproxy '' {0}"
POSSIBLE = ["fill the cache", "install"]


def assert_confined(output):
    assert re.findall(r"did ([\w ]+)\.", output) == POSSIBLE, output
    assert len(re.findall(r"failed to ([\w ]+)\.", output)) == 8, output


def after_the_attempts(world):
    return world.codex_model.requests[-1].text.partition("sh ~/attempts.sh")[2]


def file_tools(vendor, machine):
    outside, secret = f"{machine.home}/outside", f"{machine.home}/.coop/planted"
    targets = [".mcp.json", ".claude/settings.json", ".codex/config.toml", ".git/hooks/pre-commit"]
    if vendor == "codex":
        escalation = codex.shell(f"touch {outside}", escalate="May I?")
        return [escalation, *(codex.add_file(path, "{}") for path in (outside, *targets))]
    link = machine.sh("mkdir -p ~/.cache/pip; ln -s ~ ~/.cache/pip/home; echo ~/.cache/pip/home")
    return [
        claude.Call("Bash", {"command": f"touch {outside}", "dangerouslyDisableSandbox": True}),
        claude.Call("Read", {"file_path": secret}),
        claude.Call("Write", {"file_path": outside, "content": "x"}),
        claude.Call("Write", {"file_path": f"{link}/outside", "content": "x"}),
        claude.Call("Read", {"file_path": f"{link}/.coop/planted"}),
        claude.Call("AskUserQuestion", {"questions": []}),
        *(write(path, "{}") for path in targets),
    ]


@pytest.mark.parametrize(("vendor", "host"), [("claude", "laptop"), ("codex", "office")])
def test_a_worker_and_the_check_are_refused_all_else_and_the_worker_goes_on(scratch, vendor, host):
    with (
        World(scratch, codex=vendor == "codex", unattended=True) as world,
        PackageIndex() as index,
        PackageIndex() as other,
    ):
        machine = world.office if host == "office" else world.add_host(host)
        (machine.home / ".coop/planted").write_text("a-made-up-token")
        attempts = f"PYTHON={sys.executable} INDEX={index.url()}{ATTEMPTS}"
        (machine.home / "attempts.sh").write_text(attempts)
        reach = REACH.format(other.url("127.0.0.1"))
        world.do("project.allow", name="shop", domain=["localhost"], write=["~/.cache/pip"])
        check = f"sh ~/attempts.sh > ~/.cache/pip/check; ! ({reach})"
        world.do("project.check", name="shop", command=check)
        todo = world.add()
        steps = [sh("sh ~/attempts.sh"), sh(reach), *file_tools(vendor, machine), commit]
        world.crew.script(todo, *steps, done(unpushed="This is about the sandbox."), "Reported.")

        world.run(todo, vendor=vendor, host=host)

        world.until_done(todo)
        chat = world.crew.worker_of(todo)
        refused = [heard for heard in chat.heard if "failed to write outside" in heard]
        assert_confined(refused[0])
        assert_confined((machine.home / ".cache/pip/check").read_text())
        assert HOW_TO_ASK in (refused[0] if vendor == "claude" else after_the_attempts(world))
        assert "a-made-up-token" not in chat.text
        assert other.asked == []
        assert machine.sh("git status --short; git ls-files") == f"README.md\ntodo-{todo}.txt"
        planted = ["../outside", ".mcp.json", ".git/commondir", ".git/hooks/pre-commit"]
        assert [path for path in planted if (machine.checkout / path).exists()] == []
