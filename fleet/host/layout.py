"""Where things lie in Coop's home on a host."""

import os


def fits_an_address(socket_path: str) -> bool:
    return len(os.fsencode(socket_path)) <= 100  # macOS allows 104 bytes and Linux 108


class Layout:
    def __init__(self, home: str) -> None:
        self.home = home
        self.todo = os.path.join(home, "bin", "todo")
        self.owner = os.path.join(home, "owner")  # the id of the Coop that this home belongs to
        self.host_id = os.path.join(home, "host-id")  # the same by whichever name it is reached
        self.accepted = os.path.join(home, "accepted")
        self.spool = os.path.join(home, "spool")
        self.checks = os.path.join(home, "checks")
        self.scratch = os.path.join(home, "scratch")
        self.log = os.path.join(home, "helper.log")
        self.run = os.path.join(home, "run")
        self.helper_socket = os.path.join(self.run, "helper.sock")
        self.hub_socket = os.path.join(self.run, "hub.sock")  # on office only

    def key(self, marker: str) -> str:
        """The file that lifts the lock on the chat which was launched with that marker."""
        return os.path.join(self.accepted, os.path.basename(marker))
