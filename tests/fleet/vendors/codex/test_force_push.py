import json
import subprocess

import pytest

from fleet.vendors.codex.force_push import NEVER_FORCE

MESSAGE = "Explain why\n\nDon't run\ngit push --force\n"


def is_blocked(command):
    call = {"cwd": "/git push -f", "tool_input": {"command": command}, "later": "a -f"}
    sent = json.dumps(call, separators=(",", ":"), ensure_ascii=False)
    ran = subprocess.run(["sh", "-c", NEVER_FORCE], input=sent.encode(), capture_output=True)
    assert (ran.returncode, b"allows no push" in ran.stderr) in ((0, False), (2, True))
    assert b"grep" not in ran.stderr
    return bool(ran.returncode)


@pytest.mark.parametrize(
    "command",
    [
        "git push --force-with-lease",
        "git add a && git push -uf origin main",
        "git -C '../가게 shop' --no-pager push origin main -f",
        'git push origin "+main"',
        "git push origin :main",
        "git status\ngit push --delete origin old",
        "GIT_TRACE=1 git push --mirror",
        'git commit --amend -m "It\'s \\"done\\"" && git push -f',
        "# it's rewritten\ngit push -f",
        f"git commit -F - <<'EOF'\n{MESSAGE}EOF\ngit push -f",
    ],
)
def test_a_push_that_forces_or_deletes_is_blocked(command):
    assert is_blocked(command)


@pytest.mark.parametrize(
    "command",
    [
        "git push",
        "git push -u origin fix-diff",
        "git push --follow-tags",
        "git push --dry-run",
        "git push origin HEAD:main",
        "git push --no-force-with-lease -oci.disabled",
        "git push && rm -f x",
        "git push origin main\nrm -f x",
        "git push 2>&1 | cut -f 1",
        "git push  # and never git push -f",
        'test "$(git push)" -a -d x',
        "git --no-pager stash push -m wip -- :/src",
        "git commit -m 'Never git push -f' && git push",
        'git commit -m "Say \\"git push --force\\" is out; git push -f too"',
        f"git commit -m \"$(cat <<'EOF'\n{MESSAGE}EOF\n)\" && git push",
        f"git commit -F - <<'EOF'\n{MESSAGE}EOF\ngit push",
        f"cat > CONTRIBUTING.md <<EOF\n{MESSAGE}EOF",
        "rg 'git push --force' docs",
    ],
)
def test_other_pushes_and_words_about_one_pass(command):
    assert not is_blocked(command)
