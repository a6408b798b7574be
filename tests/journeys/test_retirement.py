"""Nothing is left running, and a reply still reaches the chat that did the work."""

import contextlib
import re

import psutil
import pytest

from tests.support.claude import model as claude
from tests.support.claude.terminal import attach
from tests.support.codex import model as codex
from tests.support.codex.terminal import Terminal
from tests.support.processes import processes_under, until
from tests.support.workers import accept, done, sh
from tests.support.world import World

pytestmark = pytest.mark.live

PROBLEMS = "from ledger.models import Message; print(*Message.objects.values_list('problem'))"


def serve(chat):
    """Two servers, as models start them."""
    if chat.vendor == "codex":
        held = codex.javascript('await tools.exec_command({cmd: "sleep 701", yield_time_ms: 1})')
    else:
        held = claude.Call("Bash", {"command": "sleep 701", "run_in_background": True})
    return [held, sh("sh -c 'sleep 702 > /dev/null 2>&1 &'")]


def running(world):
    """The vendors' processes on office, and those of their commands."""
    commands = []
    for process in processes_under(world.office.home):
        with contextlib.suppress(psutil.Error):
            commands.append(" ".join(process.cmdline()))
    return [each for each in commands if re.match(r"\S*(claude|codex)|sleep|.* mcp$", each)]


def opened(world, chat):
    if chat.vendor == "claude":
        return attach(world.office.env, chat.native_id)
    resume = ("codex", "resume", chat.native_id, "-s", "workspace-write")
    return Terminal(world.office.env, world.office.checkout, *resume)


@pytest.mark.parametrize("vendor", ["claude", "codex"])
def test_reviewed_chats_leave_no_process_and_a_reply_wakes_one(scratch, vendor):
    with World(scratch, codex=vendor == "codex") as world:
        (world.office.home / ".claude/settings.json").write_text(
            '{"permissions": {"allow": ["Bash"]}}'
        )
        world.do("host.check")
        until("the inspection to leave nothing behind", lambda: not running(world))

        first, second = world.add(), world.add()
        for todo in (first, second):
            world.crew.script(todo, serve, done("Served."), "It is up.")
            world.run(todo, vendor=vendor)
            world.until_done(todo)
        assert running(world).count("sleep 701") == 2

        chat = world.crew.worker_of(first)
        with opened(world, chat) as terminal:
            terminal.await_words("It is up.")
            servers = running(world).count("sleep 701")
            for todo in (first, second):
                world.do("review.good", id=todo)
            world.until_event(second, "session.retired")
            assert "session.retired" not in world.events(first)
            assert running(world).count("sleep 701") == servers - 1
        world.until_event(first, "session.retired")
        until("every process to end", lambda: not running(world))

        # The vendor is being upgraded as the reply comes.
        (program := world.office.home / "bin/claude").rename(away := scratch / "away")
        chat.then(accept, done("Restarted."))
        assert world.do("reply", id=first, body="Once more.")["delivery"] == "queued"
        if vendor == "claude":
            until("a retry", lambda: "not on the PATH" in world.server.django(PROBLEMS))
        away.rename(program)
        world.until(first, "a second result", lambda s: s["thread"][-1]["body"] == "Restarted.")
        assert len(world.crew.chats) == 2
