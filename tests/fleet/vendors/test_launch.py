import pytest

from fleet.links.connection import Connection
from fleet.links.link import Link
from fleet.links.pipes import local_pipe
from fleet.vendors import vendor_named
from fleet.vendors.interface import Launch, NotStarted
from ledger.wire.run_options import RunOptions
from ledger.wire.terms import VENDORS
from tests.support.processes import SYSTEM_PATH


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_launch_that_never_reached_its_host_has_surely_started_nothing(scratch, vendor):
    """The link can go down in the pull, which comes just before."""
    connection = Connection(
        local_pipe({"HOME": str(scratch), "PATH": SYSTEM_PATH}), scratch / ".coop"
    )
    link = Link("mini", connection)
    connection.close()
    launch = Launch("f00d", "enroll f00d", "coop-1", str(scratch), False, RunOptions(), "")

    with pytest.raises(NotStarted):
        vendor_named(vendor).launch(link, launch)
