"""The socket, on a real server."""

import json

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support.browser import Showroom

pytestmark = pytest.mark.live


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Showroom(tmp_path_factory.mktemp("live")) as server:
        yield server
        assert "Traceback" not in server.log()


def post_form(browser, page, action):
    token = browser.get(page).text.split('name="csrfmiddlewaretoken" value="')[1].split('"')[0]
    assert browser.post(action, data={"csrfmiddlewaretoken": token}).status_code == 302


@pytest.fixture
def browser(server):
    with httpx.Client(base_url=server.url, trust_env=False) as browser:
        link = server.command("login").json()["url"]
        post_form(browser, link, link)
        yield browser


def socket(server, browser=None, origin=None, query=""):
    cookie = "; ".join(map("=".join, browser.cookies.items())) if browser else ""
    return connect(
        f"{server.url.replace('http', 'ws')}/live{query}",
        origin=origin or server.url,
        additional_headers={"Cookie": cookie},
        proxy=None,
    )


def heard(live):
    return json.loads(live.recv(60))


def test_only_a_signed_in_page_of_coops_own_gets_a_socket(server, browser):
    others = ["http://127.0.0.1:1", server.url.replace("http", "https"), "null"]
    for who, origin in [(None, None), *((browser, origin) for origin in others)]:
        with pytest.raises(InvalidStatus, match="403"):
            socket(server, who, origin)


def test_signing_out_closes_the_socket(server, browser):
    with socket(server, browser) as live:
        heard(live)
        post_form(browser, "/todos", browser.get("/todos").text.split('action="')[1].split('"')[0])
        with pytest.raises(ConnectionClosed, match="4401"):
            heard(live)


def test_a_socket_that_resumes_hears_the_notices_that_it_missed(server, browser):
    with socket(server, browser) as live:
        before = heard(live)["event"]
    server.django("from tests.support import ledger; ledger.resolved(report='All green.')")

    with socket(server, browser, query=f"?after={before}") as live:
        news = heard(live)

    assert news["event"] > before
    assert [notice["silent"] for notice in news["notices"]] == [True, False]
    assert "All green." in news["notices"][1]["text"]
    with socket(server, browser) as new_page:
        assert heard(new_page) == {"event": news["event"], "notices": []}


def test_a_socket_that_is_not_read_holds_up_no_other(server, browser):
    with socket(server, browser) as unread, socket(server, browser) as live:
        newest = heard(live)["event"]
        for _ in range(40):
            server.command("add", title="Next")
            newest = next(news["event"] for news in map(json.loads, live) if news["event"] > newest)
        assert any(json.loads(news)["event"] >= newest for news in unread)
