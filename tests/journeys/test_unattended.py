"""Workers in the vendors' own sandboxes: what they do unasked, and what they are refused."""

import pytest

from tests.support.workers import done, sh, write
from tests.support.world import World

pytestmark = pytest.mark.live
both_vendors = pytest.mark.parametrize("vendor", ["claude", "codex"])

REPORT = '# What I did\n\nThe cart is `{"a": 1}` now.\n\n' + "It adds up. " * 1200
WORK = [
    'for f in README.md; do echo "=== $f"; cat $f; done',
    "cat > cart.py <<'EOF'\n# Totals\nCART = {\"a\": 1}\nEOF",
    "python3 -B - <<'EOF'\nimport cart\nEOF",
    "python3 -m http.server 8123 -b 127.0.0.1 > $TMPDIR/log 2>&1 &\n"
    "curl -s --retry 9 --retry-connrefused http://127.0.0.1:8123/README.md | tr a-z A-Z; kill $!",
    "touch a.swp; git add -A && git commit -m \"$(cat <<'EOF'\nAdd the cart\n\n# Why\nEOF\n)\"",
    'echo "left: [$(git status --short)]"',
]


@both_vendors
def test_a_worker_runs_any_command_commits_and_reports_with_no_prompt(scratch, vendor):
    with World(scratch, codex=vendor == "codex", unattended=True, checkout="가게 (it's)") as world:
        world.office.sh("mkdir -p ~/.config/git; echo '*.swp' > ~/.config/git/ignore")
        todo = world.add()
        world.crew.script(todo, write("notes.md", "A line"), *map(sh, WORK), done(REPORT))

        assert world.run(todo, vendor=vendor)["sandboxed"]

        shown, chat = world.until_done(todo), world.crew.worker_of(todo)
        assert shown["thread"][-1]["body"] == REPORT
        assert "# SHOP" in chat.text
        assert "left: []" in chat.text
        assert world.office.sh("git ls-files").split() == ["README.md", "cart.py", "notes.md"]
        assert world.office.sh("git status --short") == ""
