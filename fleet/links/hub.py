"""The one owner of every link. Other processes reach it through `fleet.links.client`."""

import os
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

from fleet.host.layout import Layout
from fleet.host.ownership import lasting_id
from fleet.links.connection import Connection
from fleet.links.keeper import UNTRIED, Keeper
from fleet.links.link import Link
from fleet.links.pipes import local_pipe
from fleet.links.shapes import HostAway, LinkStatus
from fleet.links.switchboard import FIRST_ATTEMPT_SECONDS, Switchboard

OFFICE_TARGET = ""
NEW_HOST_SECONDS = 3  # for `keep` to hear of a host that was saved a moment ago


class Hub:
    """`on_call(host, call)` answers a worker, and an exception from it counts as an outage.
    `on_change()` hears of every change in a status or a spool. Both run on the hub's threads."""

    def __init__(
        self,
        home: Path,
        ssh_config: str,
        on_call: Callable[[str, dict[str, Any]], dict[str, Any]],
        on_change: Callable[[], None],
    ) -> None:
        self._home = home.absolute()
        self._owner = lasting_id(Layout(str(self._home)).owner)
        self._ssh_config = ssh_config
        self._on_call = on_call
        self._on_change = on_change
        self._by_host: dict[str, Keeper] = {}
        self._by_target: dict[str, Keeper] = {}
        self._kept = threading.Condition()

    def __enter__(self) -> Self:
        self._switchboard = Switchboard(self._home, self._await_connection, self._visit)
        return self

    def __exit__(self, *_: object) -> None:
        keepers = list(self._by_target.values())
        self._switchboard.close()
        self.keep({})
        for keeper in keepers:
            keeper.await_end()

    def keep(self, targets: Mapping[str, str]) -> None:
        """Hold links to exactly these hosts. A link belongs to its target, so a rename keeps it."""
        with self._kept:
            before = self._by_target
            after = {each: before.get(each) or self._keeper(each) for each in {*targets.values()}}
            self._by_target = after
            self._by_host = {host: after[target] for host, target in targets.items()}
            for target in before.keys() - after.keys():
                before[target].drop()
            for target in after.keys() - before.keys():
                after[target].start()
            self._kept.notify_all()

    def status(self, host: str) -> LinkStatus:
        keeper = self._by_host.get(host)
        return keeper.status if keeper else UNTRIED

    def spool_is_empty(self, host: str) -> bool:
        """False while the link is down, and until the spool has been collected."""
        keeper = self._by_host.get(host)
        return keeper is not None and keeper.spool_is_empty

    def hurry(self, host: str) -> None:
        """If the link is down, make an attempt that begins after this call."""
        if keeper := self._by_host.get(host):
            keeper.hurry()

    def link(self, host: str) -> Link:
        """Never waits: raises HostAway unless the link is up."""
        return Link(host, self._keeper_of(host))

    def _keeper(self, target: str) -> Keeper:
        def on_call(call: dict[str, Any]) -> dict[str, Any]:
            return self._on_call(self._host_of(keeper), call)

        keeper = Keeper(lambda: self._dial(target), on_call, self._on_change)
        return keeper

    def _keeper_of(self, host: str) -> Keeper:
        if keeper := self._by_host.get(host):
            return keeper
        raise HostAway(f"Coop keeps no link to a host named {host}.")

    def _host_of(self, keeper: Keeper) -> str:
        for host, kept in self._by_host.items():
            if kept is keeper:
                return host
        raise HostAway("The host has been removed.")

    def _await_connection(self, host: str, patient: bool) -> Connection:
        if patient:
            with self._kept:
                self._kept.wait_for(lambda: host in self._by_host, NEW_HOST_SECONDS)
            self._keeper_of(host).tried.wait(FIRST_ATTEMPT_SECONDS)
        return self._keeper_of(host).connection()

    def _dial(self, target: str) -> Connection:
        if target == OFFICE_TARGET:
            return Connection(local_pipe(os.environ), self._home)
        return self._dial_ssh(target, visiting=False)

    def _visit(self, target: str) -> Connection:
        return self._dial_ssh(target, visiting=True)

    def _dial_ssh(self, target: str, visiting: bool) -> Connection:
        from fleet.links.ssh.dial import ssh_pipe  # only a fleet pays paramiko's memory

        return Connection(ssh_pipe(target, self._ssh_config), None, visiting, self._owner)
