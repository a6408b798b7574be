import json
import socket
from http.client import HTTPResponse

import httpx
import pytest

from ledger.wire.fields import REQUEST_LIMIT
from tests.support.server import Server

pytestmark = pytest.mark.live

ADD = {
    "action": "add",
    "params": {"title": "조각조각"},
    "source": {"surface": "pippa", "conversation_id": "c", "message_id": "m", "actor": "pippa"},
}


def connect(server):
    return socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), timeout=60)


def answer_to_unfinished(server, rest):
    with connect(server) as connection:
        connection.sendall(b"POST /api/control HTTP/1.1\r\nHost: localhost\r\n" + rest)
        answer = HTTPResponse(connection)
        answer.begin()
        return answer.status, json.load(answer)["error"]["code"]


def test_bodies_are_read_whole_up_to_the_limit_and_a_slow_one_holds_no_thread(scratch):
    with Server(scratch) as server:
        slow = [connect(server) for _ in range(40)]
        for connection in slow:
            connection.sendall(b"POST /api/control HTTP/1.1\r\nContent-Length: 9\r\n\r\n{")

        body = json.dumps(ADD).encode().ljust(REQUEST_LIMIT)
        post = {"role": "control", "headers": {"Content-Type": "application/json"}}
        chunked = server.request("POST", "/api/control", content=iter([body[:9], body[9:]]), **post)
        assert chunked.json()["todo"]["title"] == "조각조각"
        assert server.request("POST", "/api/control", content=body * 8, **post).status_code == 413

        announced = b"Content-Length: %d\r\n\r\n" % (REQUEST_LIMIT + 1)
        endless = b"Transfer-Encoding: chunked\r\n\r\nfffffff\r\n" + body + b" "
        for rest in (announced, endless):
            assert answer_to_unfinished(server, rest) == (413, "too_large")
        for connection in slow:
            connection.close()
    assert "Traceback" not in server.log()


def test_another_address_is_served_beside_loopback_under_exact_names(scratch):
    settings = {"public_url": "https://office.example"}
    with Server(scratch, arguments=["--bind", "::1"], settings=settings) as server:
        assert server.get("/api/todos").status_code == 200
        server.url = server.url.replace("127.0.0.1", "[::1]")
        for host, status in (("[::1]", 200), ("office.example", 200), ("x.office.example", 400)):
            assert server.get("/api/todos", headers={"Host": host}).status_code == status, host
