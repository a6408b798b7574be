"""Given only `public_url`, all works at a tailnet name and behind a proxy, in a real browser."""

import json
import socket

import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from tests.support.browser import Showroom, chromium, signed_in, until_live
from tests.support.proxy import TlsProxy

pytestmark = pytest.mark.live
NAME = "office.tailnet.test"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with browser.new_context(ignore_https_errors=True, timezone_id="Asia/Seoul") as context:
        yield context.new_page()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def use_coop(page, server, address, title):
    """Sign in by a code, write, see a change from elsewhere, and correct it in the admin."""
    page.goto(f"{address}/todos")
    page.get_by_label("Short code").fill(server.command("login").json()["code"].lower())
    page.keyboard.press("Enter")
    page.wait_for_url(f"{address}/todos")
    until_live(page)
    todo = server.command("add", title=title).json()["todo"]
    expect(page.get_by_text(title)).to_be_visible()
    page.goto(f"{address}/admin/ledger/todo/{todo['id']}/change/")
    page.get_by_role("link", name="Close", exact=True).click()
    page.get_by_label("Reason").fill("Not needed")
    page.get_by_role("button", name="Close", exact=True).dblclick()
    expect(page.locator("#history")).to_contain_text("Not needed")
    assert len(server.get(f"/api/todos/{todo['id']}").json()["thread"]) == 1
    cookies = page.context.cookies(address)
    return {c["secure"] for c in cookies if c["name"].endswith("_device") and c["httpOnly"]}


def test_a_tailnet_name_on_plain_http(scratch, page):
    address = f"http://{NAME}:{(port := free_port())}"
    errors = []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    with Showroom(
        scratch, settings={"public_url": address}, arguments=["--port", str(port)]
    ) as server:
        assert use_coop(page, server, address, "From the phone") == {False}
        assert not page.evaluate("isSecureContext")
        assert errors == []
        expect(page.locator("main time").first).to_have_attribute("title", "Asia/Seoul")


@pytest.mark.parametrize("careful", [True, False], ids=["careful", "bare"])
def test_an_https_proxy_with_loopback_beside_it(scratch, page, careful):
    with (
        TlsProxy(scratch, NAME, careful) as proxy,
        Showroom(scratch, settings={"public_url": proxy.url}) as server,
    ):
        proxy.upstream_port = int(server.url.rpartition(":")[2])
        assert json.loads(server.coop("login", "--json").stdout)["url"].startswith(proxy.url)
        assert use_coop(page, server, proxy.url, "Through the proxy") == {True}
        assert use_coop(page, server, server.url, "At the desk") == {False}
        assert not any(cookie["secure"] for cookie in page.context.cookies(server.url))


def test_the_socket_opens_to_a_signed_in_page_only_and_closes_on_signing_out(scratch, browser):
    with Showroom(scratch) as server, signed_in(browser, server) as page:
        cookie = {"Cookie": "; ".join(f"{c['name']}={c['value']}" for c in page.context.cookies())}
        bearer = {"Authorization": f"Bearer {server.token('operator')}"}

        def opened(headers, origin=server.url, path="/live"):
            url = server.url.replace("http", "ws") + path
            return connect(url, origin=origin, additional_headers=headers, proxy=None)

        refused = [({},), (bearer,), (cookie, "http://127.0.0.1:1"), (cookie, None)]
        for attempt in [*refused, ({}, server.url, "/api/events")]:
            with pytest.raises(InvalidStatus, match="403"):
                opened(*attempt)
        with opened(cookie) as live:
            assert "event" in live.recv()
            page.get_by_role("button", name="Sign out").click()
            with pytest.raises(ConnectionClosedError, match="4401"):
                list(live)
