"""Beats without links or task workers."""

from fleet.links.shapes import HostFacts, LinkStatus


class Hosts:
    """A hub whose hosts are up, and have nothing spooled, unless they are named."""

    def __init__(self, platform="linux"):
        self.away, self.spooling = set(), set()
        self._facts = HostFacts("/", "/.coop", "/.coop/bin/todo", platform, "3.9", {})

    def keep(self, targets):
        pass

    def status(self, host):
        return (
            LinkStatus(None, "Asleep.", 1) if host in self.away else LinkStatus(self._facts, "", 1)
        )

    def spool_is_empty(self, host):
        return host not in self.away | self.spooling


class NoRoom:
    """A dispatcher that only notes what it is offered."""

    def __init__(self):
        self.offered = []

    def forget_finished(self):
        pass

    def start(self, job, pause):
        self.offered.append(job)
        return False
