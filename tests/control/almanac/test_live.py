"""The socket, on a real server. Whom it admits is tested with signing in."""

import json

import httpx
import pytest
from websockets.sync.client import connect

from tests.support.browser import Showroom

pytestmark = pytest.mark.live


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Showroom(tmp_path_factory.mktemp("live")) as server:
        yield server
        assert "Traceback" not in server.log()


@pytest.fixture
def browser(server):
    with httpx.Client(base_url=server.url, trust_env=False) as browser:
        link = server.command("login").json()["url"]
        token = browser.get(link).text.split('name="csrfmiddlewaretoken" value="')[1].split('"')[0]
        assert browser.post(link, data={"csrfmiddlewaretoken": token}).status_code == 302
        yield browser


def socket(server, browser, query=""):
    cookie = "; ".join(map("=".join, browser.cookies.items()))
    return connect(
        f"{server.url.replace('http', 'ws')}/live{query}",
        origin=server.url,
        additional_headers={"Cookie": cookie},
        proxy=None,
    )


def heard(live):
    return json.loads(live.recv(60))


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
