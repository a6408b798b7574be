import psutil
import pytest

from fleet.vendors.claude import VENDOR, inspection
from fleet.vendors.claude.inspection import TESTED_VERSION
from tests.support.claude.bench import claude_bench
from tests.support.claude.records import update

pytestmark = pytest.mark.live


def test_the_formats_of_the_pinned_version_are_understood_and_moved_ones_named(bench, monkeypatch):
    monkeypatch.setattr(inspection, "START_SECONDS", 0)
    chat = bench.start()
    bench.reads(chat, "idle", "Done.")
    entry, home = bench.entry(chat), bench.home / ".claude"
    psutil.Process(entry.pid).suspend()
    assert VENDOR.inspect(bench.link) == (TESTED_VERSION, "")

    transcript = next(home.glob(f"projects/*/{chat}.jsonl"))
    transcript.write_text(transcript.read_text().replace('"type":"assistant"', '"type":"reply"'))
    update(home / f"jobs/{chat[:8]}/state.json", state={"now": "idle"})
    update(home / f"sessions/{entry.pid}.json", status="resting")
    assert "registry and jobs and transcripts" in VENDOR.inspect(bench.link).problem


def test_signed_out_is_a_problem_and_reads_as_an_error(scratch):
    with claude_bench(scratch / "home", ANTHROPIC_API_KEY="") as bench:
        assert (
            "signed out. Run `claude auth login` on office." in VENDOR.inspect(bench.link).problem
        )
        chat = bench.start()
        assert "Keychain" not in bench.reads(chat, "error", "Not logged in").waiting_on
        bench.link.facts = bench.link.facts._replace(platform="darwin")
        remedy = VENDOR.inspect(bench.link).problem
        assert "Keychain" in remedy
        assert "setup-token" not in remedy  # which would turn Remote Control off
