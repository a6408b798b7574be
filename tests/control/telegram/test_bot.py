import socketserver
from contextlib import closing

import pytest

from control.telegram.bot import Bot, BotError
from tests.support.serving import InBackground
from tests.support.telegram import TOKEN


class SocksProxy(InBackground, socketserver.TCPServer):
    """It notes where it is asked to connect, and connects nowhere."""

    asked = b""

    def finish_request(self, request, client_address):
        request.recv(100)
        request.sendall(b"\5\0")
        self.asked = request.recv(300)


@pytest.fixture
def proxy(monkeypatch):
    for name in ("all_proxy", "https_proxy", "http_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with SocksProxy(("127.0.0.1", 0), None) as proxy:
        yield proxy


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks4"])
def test_a_socks_proxy_is_used_or_named_and_its_failure_is_an_outage(proxy, monkeypatch, scheme):
    port = proxy.server_address[1]
    monkeypatch.setenv("all_proxy", f"{scheme}://127.0.0.1:{port}")
    with (
        closing(Bot(TOKEN, f"https://localhost:{port}")) as bot,
        pytest.raises(BotError) as failure,
    ):
        bot.username()
    assert failure.value.is_passing
    assert "all_proxy" in str(failure.value) if scheme == "socks4" else b"localhost" in proxy.asked
