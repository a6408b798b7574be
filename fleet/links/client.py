"""Links for the processes that do not hold the hub."""

import socket
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fleet.host import sockets
from fleet.host.channel import rebuild
from fleet.host.layout import Layout
from fleet.links.link import CALL_SECONDS, Link
from fleet.links.shapes import HostAway, HostFacts, LinkError, Uncertain
from fleet.links.switchboard import FIRST_ATTEMPT_SECONDS

SLACK_SECONDS = 5  # so that the hub's own deadline, which knows the reason, passes first
NO_HUB = "Coop's links to its hosts are down. Check that `coop serve` is running."
LINK_ERRORS = {error.__name__: error for error in (HostAway, Uncertain, LinkError)}


def link_to(home: Path, host: str) -> Link:
    """Raises HostAway at once if the hub or the host is down. A first attempt is waited for."""
    with _nothing_uncertain():
        return Link(host, _HubLine(home, {"host": host}))


def link_to_target(home: Path, ssh_target: str) -> Link:
    """A fresh link to a host that need not be saved. It ends with its last reference, or after
    five minutes, and leaves the host's workers to any lasting link."""
    with _nothing_uncertain():
        hub, key = _ask(home, {}, "visit", {"target": ssh_target}, FIRST_ATTEMPT_SECONDS)
        line = _HubLine(home, {"visit": key})
    weakref.finalize(line, hub.close)
    return Link(ssh_target, line)


class _HubLine:
    def __init__(self, home: Path, route: dict[str, str]) -> None:
        self._home = home
        self._route = route
        self.facts = HostFacts(*self.call("facts", {}, FIRST_ATTEMPT_SECONDS))

    def call(self, name: str, args: Mapping[str, Any], seconds: float) -> Any:
        hub, value = _ask(self._home, self._route, name, args, seconds)
        hub.close()
        return value

    def connect(self, opener: str, args: Mapping[str, Any]) -> socket.socket:
        opening = {"opener": opener, "args": args}
        hub, _ = _ask(self._home, self._route, "connect", opening, CALL_SECONDS)
        with _closing_on_error(hub):
            hub.sendall(b".")
        hub.settimeout(None)
        return hub


def _ask(
    home: Path, route: dict[str, str], name: str, args: Mapping[str, Any], seconds: float
) -> tuple[socket.socket, Any]:
    """Gives the connection, still open, and the answer's value."""
    try:
        hub = sockets.connect(Layout(str(home)).hub_socket, seconds + SLACK_SECONDS)
    except OSError:
        raise HostAway(NO_HUB) from None
    with _closing_on_error(hub):
        sockets.send_message(hub, {"route": route, "name": name, "args": args, "seconds": seconds})
        answer = sockets.receive_message(hub)
    if error := answer.get("error"):
        hub.close()
        raise LINK_ERRORS[error["kind"]](error["text"]) if "kind" in error else rebuild(error)
    return hub, answer["value"]


@contextmanager
def _closing_on_error(hub: socket.socket) -> Iterator[None]:
    try:
        yield
    except OSError:
        hub.close()
        raise Uncertain(NO_HUB) from None


@contextmanager
def _nothing_uncertain() -> Iterator[None]:
    """Getting a link changes nothing, so a lost answer only means that the host is away."""
    try:
        yield
    except Uncertain as error:
        raise HostAway(str(error)) from None
