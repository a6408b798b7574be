"""A chain of todos becomes pull requests, with both vendors' programs and the real `gh`."""

import threading

import pytest

from tests.support.github import BAD_GATEWAY, GitHub
from tests.support.world import World

pytestmark = [pytest.mark.live, pytest.mark.timeout(400)]


def test_a_kill_between_the_push_and_the_request_makes_one_and_its_follower_awaits_it(scratch):
    with World(scratch, codex=True, unattended=True) as world, GitHub(world.origin) as hub:
        office, pushed, killed = world.office, threading.Event(), threading.Event()
        hub.furnish(office.home, office.checkout)
        hub.sign_in(office.home, token="")
        world.do("project.set", name="shop", deliver="pr")
        first = world.add("Add coupons")
        second = world.add("Document coupons", after=[first])
        world.run(first)
        assert "gh auth login" in world.until_assignment(first, "failed")["assignment"]["reason"]
        assert office.claude_chats() == []

        def never_arrives(method, path):
            if method == "POST" and not pushed.is_set():
                pushed.set()
                killed.wait()
                return BAD_GATEWAY
            return None

        hub.sign_in(office.home)
        hub.before = never_arrives
        world.do("queue.add", ids=[first], project="shop")
        queued = world.do("queue.add", ids=[second], project="shop", vendor="codex")
        assert "only once you have merged" in queued["problems"][0]
        assert pushed.wait(200)
        world.server.kill()
        killed.set()
        assert (hub.git("log -1 --format=%s --branches=coop-*"), hub.pulls) == (
            f"Add todo-{first}.txt",
            [],
        )
        world.server.start()

        world.until_done(first)
        assert [pull["title"] for pull in hub.pulls] == ["Add coupons"]
        assert world.read("queue")["items"][-1]["waits_for"]["cause"] == "merge"
        hub.squash_and_merge(1)
        world.until(second, "the follower", lambda shown: shown["todo"]["status"] == "done", 200)

        followed = hub.git(f"log --format=%s {hub.pulls[1]['head']['ref']}").splitlines()
        assert followed == [f"Add todo-{second}.txt", "Squashed (#1)", "Open the shop"]
        assert world.origin_log() == followed[1:]
        world.until(second, "the base", lambda _: office.sh("git branch --show-current") == "main")
