"""Whom the terminal's socket admits, on a real server, and what a flood through it does."""

import json

import pytest
from websockets.exceptions import InvalidStatus

from control.terminal.relay import MOST_UNDRAWN
from fleet.host.terminals import PIECE
from ledger.wire.operations.declaration import ROLES
from tests.support.attaching import PERMISSION, ending_of, started, terminal_socket, until_reading
from tests.support.browser import Showroom
from tests.support.links import script
from tests.support.processes import processes_under, until
from tests.support.world import World

pytestmark = pytest.mark.live

WORKER = """
from tests.support.ledger import accepted
dispatch = accepted()
print(dispatch.todo_id, dispatch.session_id, dispatch.session.native_id)
"""


def bearer(server, role):
    secret = server.command("token.create", name=f"new-{role}", role=role).json()["secret"]
    return {"Authorization": f"Bearer {secret}"}


def test_only_the_owner_opens_a_terminal_and_only_of_the_chat_that_he_means(scratch):
    with Showroom(scratch) as server:
        todo, session, native_id = server.django(WORKER).split()
        tokens, cookie = {role: bearer(server, role) for role in ROLES}, server.sign_in()
        operator, device = tokens.pop("operator"), {"Cookie": cookie, "Origin": server.url}
        strangers = [{}, {"Authorization": "Bearer wrong"}, {"Origin": server.url}]
        elsewhere = [{"Cookie": cookie}, {"Cookie": cookie, "Origin": "http://127.0.0.1:3000"}]
        for headers in (*tokens.values(), *strangers, *elsewhere):
            with pytest.raises(InvalidStatus, match="403"):
                terminal_socket(server, todo, **headers)

        idle = server.command("add", title="Not started").json()["todo"]["id"]
        for asked, headers, words in [
            ((todo,), operator, "No terminal opened on office"),  # this server has no links
            ((todo, f"?chat={session}"), device, "No terminal opened on office"),
            ((todo, f"?chat={session}0"), device, "has gone to another chat"),
            ((todo,), {**operator, "Coop-Chat": native_id}, "a worker that Coop launched"),
            ((todo, "?columns=0"), operator, "columns"),
            ((idle,), operator, "has no chat to open"),
            (("twelve",), operator, "twelve"),
        ]:
            with terminal_socket(server, *asked, **headers) as socket:
                ending = ending_of(socket)
            assert ending["failed"]
            assert words in ending["ended"]
        assert "Traceback" not in server.log()


def test_a_flood_waits_for_its_viewer_and_ends_with_his_token(scratch):
    with World(scratch) as world:
        laptop = world.add_host()
        todo = started(world, "claude", PERMISSION["claude"])
        until_reading(world, todo, "needs_input")
        (laptop.home / "bin/claude").unlink()
        script(laptop.home / "bin/claude", "exec yes flood")

        def floods():
            return [each for each in processes_under(laptop.home) if each.name() == "yes"]

        with terminal_socket(world.server, todo, **bearer(world.server, "operator")) as socket:
            for _ in range(200):
                socket.send(json.dumps({"drawn": len(socket.recv(60))}))
            for _ in range(10):
                assert world.read(f"todos/{todo}/conversation")["parts"][-1]["outcome"] == "running"
            assert floods()
            world.do("token.revoke", name="new-operator")
            *undrawn, ending = socket
        assert sum(map(len, undrawn)) <= MOST_UNDRAWN + PIECE
        assert "signed out" in json.loads(ending)["ended"]
        until("the flood to end", lambda: not floods())
        until_reading(world, todo, "needs_input")
