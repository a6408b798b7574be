"""The thin client of the control facade. It keeps nothing, and never makes a new key."""

import ipaddress
import os
import re
from dataclasses import dataclass

from control.client.home import CONTROL_TOKEN, coop_home
from control.client.transport import NotConfirmed, NotSent, exchange, read_token, server_url
from ledger.wire.facade import parse_request
from ledger.wire.fields import Json
from ledger.wire.refusals import Refused

PLAIN_URL = re.compile(r"http://(?:(localhost|[\d.]+)|\[([\da-f:]+)\])(?::(\d{1,5}))?/?", re.ASCII)
REFUSALS = {kind.status: kind for kind in Refused.__subclasses__()}


@dataclass(frozen=True)
class Client:
    """By default it finds the address and the credential in COOP_HOME, anew for each call."""

    url: str | None = None
    token_file: str | os.PathLike[str] | None = None
    home: str | os.PathLike[str] | None = None
    seconds: float = 45

    def call(self, action: str, params: Json, source: Json) -> Json:
        """Raises Refused or NotSent when nothing has changed, and NotConfirmed when it may have."""
        request = parse_request({"action": action, "params": params, "source": source})
        try:
            return self.ask("/api/control", request._asdict())
        except NotConfirmed as cause:
            if not request.operation.writes:
                raise
            raise NotConfirmed(
                f"Coop did not confirm {request.action}, which may have taken effect. {cause} "
                f"Its key is {request.key}. Check the todo, and retry only the same request."
            ) from None

    def ask(self, path: str, body: Json) -> Json:
        home = os.fspath(self.home or coop_home())
        url = _on_loopback(self.url or server_url(home))
        token = read_token(os.fspath(self.token_file or os.path.join(home, CONTROL_TOKEN)))
        status, answer = exchange(url, token, path, body, self.seconds)
        if status != 200:
            raise _failure(status, answer["error"])
        return answer


def _on_loopback(url: str) -> str:
    """The URL with a numeric host and a port, so that no resolver decides where it leads."""
    if found := PLAIN_URL.fullmatch(url.lower()):
        host, port = (found[1] or found[2]).replace("localhost", "127.0.0.1"), int(found[3] or 80)
        if _is_loopback(host) and port < 2**16:
            return f"http://[{host}]:{port}" if found[2] else f"http://{host}:{port}"
    raise NotSent("Coop's address must be a plain loopback URL, such as http://127.0.0.1:8470.")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _failure(status: int, error: object) -> Exception:
    if isinstance(error, dict) and (status < 500 or status in REFUSALS):
        return REFUSALS.get(status, Refused)(str(error.get("message")))
    return NotConfirmed(f"Coop failed with HTTP {status}; its log says why.")
