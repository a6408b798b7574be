"""Where things lie in Coop's home on a host."""

import os


class Layout:
    def __init__(self, home: str) -> None:
        self.home = home
        self.todo = os.path.join(home, "bin", "todo")
        self.accepted = os.path.join(home, "accepted")
        self.spool = os.path.join(home, "spool")
        self.log = os.path.join(home, "helper.log")
        self.run = os.path.join(home, "run")
        self.helper_socket = os.path.join(self.run, "helper.sock")
        self.hub_socket = os.path.join(self.run, "hub.sock")  # on office only
