import psutil
import pytest

from fleet.vendors.claude import VENDOR
from tests.support.claude.bench import bash
from tests.support.links import script
from tests.support.processes import until

STUBBORN = """bash -c 'set -m; nohup sleep 611 >/dev/null 2>&1 & echo $! > stray'
trap '' HUP
sleep 612 & echo $! > child
wait"""


@pytest.mark.live
def test_stop_ends_the_chats_commands_reports_strays_and_touches_nothing_else(bench):
    script(bench.folder / "serve", STUBBORN)
    bench.configure(permissions={"allow": ["Bash(./serve)"]})
    neighbour, chat = bench.start(), bench.start(bench.cue(bash("./serve")))
    until("the command", lambda: [p for p in bench.folder.glob("child") if p.read_text()])
    child, stray = (int((bench.folder / name).read_text()) for name in ("child", "stray"))
    worker = bench.entry(chat).pid

    words = VENDOR.stop(bench.link, chat)

    assert words == f"Still running on office: {stray} (sleep 611)"
    assert bench.link.living([worker, child, stray]) == {stray}
    assert bench.reads(chat, "stopped").waiting_on == "The chat was stopped."
    assert bench.entry(neighbour)
    psutil.Process(stray).kill()
    until("a second stop with nothing left", lambda: VENDOR.stop(bench.link, chat) == "")
