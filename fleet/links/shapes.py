"""What a link answers, and how it fails."""

from typing import NamedTuple

from fleet.host.processes import Process as Process


class LinkError(Exception):
    """A call to a host failed. The message is fit to show to the owner."""


class HostAway(LinkError):
    """The link was down, so the host never saw the call."""


class Uncertain(LinkError):
    """The link was cut or the deadline passed: the call may or may not have taken effect."""


class HostFacts(NamedTuple):
    home: str  # the user's own home folder
    coop_home: str
    todo: str  # the absolute path of the `todo` command
    platform: str  # as sys.platform: "linux" or "darwin"
    python: str  # its version
    homes: dict[str, str]  # by vendor, the folder of its settings and records
    host_id: str = ""  # tells one machine under two names from two machines
    owner: str = ""  # the id of the Coop that it belongs to


class LinkStatus(NamedTuple):
    facts: HostFacts | None  # set while the link is up
    problem: str  # why it is down and how to mend that; empty before the first attempt ends
    tried_at: float  # when the newest finished attempt to connect began, as time.time()


class Ran(NamedTuple):
    code: int
    out: str
    err: str


class FileInfo(NamedTuple):
    path: str
    size: int
    modified: float
