from contextlib import closing

import pytest

from fleet.links.connection import Connection
from fleet.links.link import Link
from fleet.links.ssh.dial import ssh_pipe
from fleet.vendors.claude import VENDOR
from tests.support.claude.bench import bash
from tests.support.claude.terminal import answer_through_attach
from tests.support.sshd import FleetHost


@pytest.mark.live
def test_a_chat_is_launched_read_stopped_and_woken_on_a_fleet_host(scratch, bench):
    with (
        FleetHost(scratch, "laptop", bench.env) as laptop,
        closing(Connection(ssh_pipe("laptop", str(laptop.ssh_config)), None)) as connection,
    ):
        bench.link = Link("laptop", connection)
        assert VENDOR.inspect(bench.link).problem == ""
        chat = bench.start(bench.cue(bash("touch 주문")))
        bench.reads(chat, "needs_input", "touch 주문")
        answer_through_attach(bench.env, chat, "proceed", (bench.folder / "주문").exists)
        bench.reads(chat, "idle", "Done.")
        assert VENDOR.stop(bench.link, chat) == ""
        bench.await_receipt(chat, bench.send(chat, "One more thing."))
        assert bench.hears("One more thing.")["session_id"] == chat
