"""The socket, on a real server. Whom it admits is tested with signing in."""

import json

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
def cookie(server):
    return server.sign_in()


def socket(server, cookie, query=""):
    return connect(
        f"{server.url.replace('http', 'ws')}/live{query}",
        origin=server.url,
        additional_headers={"Cookie": cookie},
        proxy=None,
    )


def heard(live):
    return json.loads(live.recv(60))


def test_a_socket_that_resumes_hears_the_notices_that_it_missed(server, cookie):
    with socket(server, cookie) as live:
        before = heard(live)["event"]
    server.django("from tests.support import ledger; ledger.resolved(report='All green.')")

    with socket(server, cookie, query=f"?after={before}") as live:
        news = heard(live)

    assert news["event"] > before
    assert [notice["silent"] for notice in news["notices"]] == [True, False]
    assert "All green." in news["notices"][1]["text"]
    with socket(server, cookie) as new_page:
        assert heard(new_page) == {"event": news["event"], "notices": []}


def test_a_socket_that_is_not_read_holds_up_no_other(server, cookie):
    with socket(server, cookie) as unread, socket(server, cookie) as live:
        newest = heard(live)["event"]
        for _ in range(40):
            server.command("add", title="Next")
            newest = next(news["event"] for news in map(json.loads, live) if news["event"] > newest)
        assert any(json.loads(news)["event"] >= newest for news in unread)
