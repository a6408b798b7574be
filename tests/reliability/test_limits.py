"""Every limit at its edge, just past it and far past it, with each process's memory capped."""

import contextlib
import json
import resource
import socket
import subprocess
import sys
import uuid
from http.client import HTTPResponse

import httpx
import pytest
from websockets.exceptions import ConnectionClosedError
from websockets.sync.client import connect

from ledger.transfer.shape import LIMITS
from ledger.wire import facade, worker_verbs
from ledger.wire.fields import BODY_LIMIT, REQUEST_LIMIT, TITLE_LIMIT
from ledger.wire.operations import COMMANDS, READS
from tests.reliability.fuzz import PLAIN_TEXT, idle_server
from tests.support.api import pippa
from tests.support.homes import query
from tests.support.links import chat_environment
from tests.support.processes import scratch_folder, until
from tests.support.server import RUN_COOP

pytestmark = pytest.mark.live

MB = 2**20
PRELUDE = f"""
import resource
resource.setrlimit(resource.RLIMIT_DATA, ({768 * MB},) * 2)
"""
PATIENCE_SECONDS = 30
EMOJI = "😀"  # one character, four bytes, and twelve if JSON escapes it
POST = b"POST /api/control HTTP/1.1\r\nHost: localhost\r\n"
HOLDER = """SELECT native_id FROM ledger_session s JOIN ledger_dispatch d ON d.session_id = s.id
    WHERE d.state = 'accepted'"""


@pytest.fixture(scope="module")
def server():
    with scratch_folder() as folder, idle_server(folder, PRELUDE) as server:
        until("office's link", lambda: server.get("/api/hosts").json()["items"][0]["reachable"])
        yield server
        assert server.log().count("started as process") == 2
        assert "Traceback" not in server.log(), server.log()


# Each field's own limit


def edges(schema):
    """A value at each of a field's limits, with those past it."""
    if most := schema.get("maxLength"):
        letter = "가" if most <= BODY_LIMIT else "x"
        yield letter * most, [letter * (most + 1), "x" * min(most * 50, REQUEST_LIMIT - 1000)]
    if most := schema.get("maxItems"):
        yield list(range(1, most + 1)), [list(range(1, most + 2)), [1] * most * 100]
    if "maximum" in schema:
        yield schema["maximum"], [schema["maximum"] + 1, 10**400]
        yield schema["minimum"], [schema["minimum"] - 1, -(10**400)]


def least_of(fields):
    """What a request must have beside the field that is tried."""
    plain = {"string": "x", "integer": 1, "array": [1], "object": None}
    return {
        name: field.schema.get("enum", [plain[field.schema["type"]]])[0]
        for name, field in fields.items()
        if field.required
    }


def doors(server):
    """Each request's name, its fields, and how to send it."""
    token = server.command("token.create", name=uuid.uuid4().hex, role="worker").json()["secret"]
    chat = {"vendor": "claude", "native_id": query(server.ledger, HOLDER)[-1][0]}

    def as_worker(name, params):
        path, headers = f"/api/commands/worker.{name}", {"Authorization": f"Bearer {token}"}
        return server.request("POST", path, headers=headers, json={**params, "chat": chat})

    def read(path, params):
        in_query = {name: value for name, value in params.items() if f"{{{name}}}" not in path}
        return server.get(f"/api/{path.format(**params)}", params=in_query)

    def source(_, params):
        return server.control("list", {}, pippa() | params)

    yield from ((name, verb.fields, as_worker) for name, verb in worker_verbs.VERBS.items())
    yield from ((name, action.fields, server.control) for name, action in facade.ACTIONS.items())
    yield "source", {name: facade.SOURCE[name] for name in ("actor", "quote")}, source
    yield from ((path, each.fields, read) for path, each in READS.items())
    for name, command in COMMANDS.items():
        yield name, command.fields, lambda name, params: server.command(name, **params)


def test_each_field_is_taken_at_its_limit_and_refused_by_name_past_it(server):
    tried = 0
    for name, fields, send in doors(server):
        texts = {field for field, declared in fields.items() if "maxLength" in declared.schema}
        for field, declared in fields.items():
            complaints = (f"{field} has ", f"{field} must be ")
            for at, past in edges(declared.schema):
                tried += 1
                for value in past:
                    answer = send(name, least_of(fields) | {field: value})
                    assert answer.status_code in (400, 413), (name, field, answer.text)
                    message = answer.json()["error"]["message"]
                    assert message.startswith(complaints), (name, field, message)
                    assert len(message) < 200
                # What might name a machine, file or program is only ever refused here.
                if texts <= PLAIN_TEXT and field != "wait" and name not in ("redact", "host.check"):
                    answer = send(name, least_of(fields) | {field: at})
                    assert answer.status_code < 500, (name, field, answer.text)
                    message = answer.json().get("error", {}).get("message", "")
                    limits = (f"{field} has ", f"{field} must be a whole")
                    assert not message.startswith(limits), (name, field, message)
    assert tried > 150


def test_the_longest_todo_comes_back_whole(server):
    written = {"title": EMOJI * TITLE_LIMIT, "body": EMOJI * BODY_LIMIT}
    todo = server.control("add", written).json()["todo"]["id"]
    assert written.items() <= server.control("show", {"id": todo}).json()["todo"].items()
    page = server.get(f"/todos/{todo}", role=None, headers={"Cookie": server.sign_in()})
    assert written["body"] in page.text


@pytest.mark.parametrize("piece", ["*a ", "> ", "`a ", "a@", "![a]("])
def test_the_longest_body_of_costly_markdown_still_has_a_page(server, piece):
    body = piece * (BODY_LIMIT // len(piece))
    todo = server.control("add", {"title": "Costly", "body": body}).json()["todo"]["id"]
    options = {"role": None, "headers": {"Cookie": server.sign_in()}, "timeout": PATIENCE_SECONDS}
    assert server.get(f"/todos/{todo}", **options).status_code == 200


@pytest.mark.parametrize(("length", "status"), [(200, 200), (201, 413), (50_000, 413)])
def test_an_idempotency_key(server, length, status):
    key = {"Idempotency-Key": "k" * length}
    answer = server.request("POST", "/api/commands/add", headers=key, json={"title": "x"})
    assert answer.status_code == status


# The request as a whole


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(
    ("size", "status"), [(REQUEST_LIMIT, 200), (REQUEST_LIMIT + 1, 413), (1024 * MB, 413)]
)
def test_a_body(server, size, status, chunked):
    def pieces():
        yield (start := json.dumps({"action": "list", "source": pippa()}).encode())
        for sent in range(len(start), size, MB):
            yield b" " * min(MB, size - sent)

    length = {} if chunked else {"Content-Length": str(size)}
    answer = server.request(
        "POST", "/api/control", role="control", content=pieces(), headers=length
    )
    assert answer.status_code == status


@pytest.mark.parametrize(
    "body",
    [
        b"[" * REQUEST_LIMIT,
        b'{"a":' * 400_000,
        b"9" * REQUEST_LIMIT,
        b"[" + b"{}," * 690_000 + b"0]",
    ],
    ids=["deep list", "deep object", "long number", "many objects"],
)
def test_json_that_is_costly_to_read(server, body):
    assert server.request("POST", "/api/control", role="control", content=body).status_code == 400


@pytest.mark.parametrize("depth", [200, 900, 1400, 9000])
def test_a_deep_value_in_a_field(server, depth):
    body = b'{"title":%b%b}' % (b"[" * depth, b"]" * depth)
    key = {"Idempotency-Key": "deep"}
    assert server.request("POST", "/api/commands/add", content=body, headers=key).status_code == 400


@pytest.mark.parametrize(("count", "status"), [(1000, 200), (1001, 400), (10_000, 400)])
def test_many_fields_in_a_query(server, count, status):
    answer = server.get("/api/todos?" + "&".join(["q=x"] * count))
    assert answer.status_code == status
    assert status == 200 or "too many" in answer.json()["error"]["message"]


def test_a_search_for_as_many_words_as_fit(server):
    words = " ".join(chr(ord("가") + number) for number in range(TITLE_LIMIT // 2))
    todo = server.control("add", {"title": words}).json()["todo"]["id"]
    assert [each["id"] for each in server.control("list", {"q": words}).json()["items"]] == [todo]


def test_a_page_that_talks_too_much_is_cut_off(server):
    headers = {"Cookie": server.sign_in(), "Origin": server.url}
    with connect(server.url.replace("http", "ws") + "/live", additional_headers=headers) as page:
        page.send("x" * REQUEST_LIMIT)
        assert page.ping().wait(PATIENCE_SECONDS)
        with pytest.raises(ConnectionClosedError, match="1009"):  # noqa: PT012
            page.send("x" * (REQUEST_LIMIT + 1))
            list(page)


# `todo`


def capped(argv, env, stdin, memory=128 * MB):
    """Without text, standard input never ends."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (memory,) * 2)

    with open("/dev/zero", "rb") as endless:
        source = {"stdin": endless} if stdin is None else {"input": stdin}
        options = {"capture_output": True, "encoding": "utf-8", "timeout": 120}
        return subprocess.run(argv, env=env, preexec_fn=cap, **source, **options)


def test_todo_takes_text_up_to_the_limit(server):
    def todo(*words, stdin=""):
        env = chat_environment(CLAUDE_CODE_SESSION_ID=query(server.ledger, HOLDER)[0][0])
        ran = capped([server.coop_home / "bin/todo", *words], env, stdin)
        return ran.returncode, ran.stdout + ran.stderr

    assert todo("note", "-", stdin=EMOJI * BODY_LIMIT)[0] == 0
    assert (EMOJI * BODY_LIMIT,) in query(server.ledger, "SELECT body FROM ledger_entry")
    for stdin in (EMOJI * (BODY_LIMIT + 1), None):
        status, said = todo("note", "-", stdin=stdin)
        assert (status, "over 200,000 characters" in said) == (2, True)
    assert todo("add", EMOJI * TITLE_LIMIT)[0] == 0
    for title in (EMOJI * (TITLE_LIMIT + 1), "x" * 100_000):
        status, said = todo("add", title)
        assert (status, "the limit is 500" in said) == (2, True)
    assert "no todo" in todo("show", str(2**31 - 1))[1]
    assert "whole number" in todo("show", str(2**31))[1]
    assert "must be a number" in todo("show", "9" * 100_000)[1]


# `coop`


def test_coop_takes_text_up_to_the_limit(server):
    def coop(*words, stdin=""):
        ran = capped([sys.executable, "-c", RUN_COOP, *words, "--json"], server.env, stdin)
        assert ran.stderr == ""
        return json.loads(ran.stdout)

    added = coop("add", EMOJI * TITLE_LIMIT, "--body", "-", stdin=EMOJI * BODY_LIMIT)["todo"]
    assert (added["title"], added["body"]) == (EMOJI * TITLE_LIMIT, EMOJI * BODY_LIMIT)
    for stdin in (EMOJI * (BODY_LIMIT + 1), "x" * 20 * MB, None):
        error = coop("add", "x", "--body", "-", stdin=stdin)["error"]
        assert (error["code"], "200,000" in error["message"]) == ("too_large", True)
    for title in (EMOJI * (TITLE_LIMIT + 1), "x" * 100_000):
        assert "the limit is 500" in coop("add", title)["error"]["message"]
    assert coop("list", "-q", EMOJI * TITLE_LIMIT)["items"]
    for words in (EMOJI * (TITLE_LIMIT + 1), "x" * 100_000):
        assert coop("list", "-q", words)["error"]["code"] == "too_large"
    assert coop("reply", "1", *["x" * 100_000] * 15)["error"]["code"] == "too_large"
    assert coop("show", str(2**31 - 1))["error"]["code"] == "not_found"
    assert coop("show", str(2**31))["error"]["code"] == "bad_request"


def test_an_import_is_taken_at_its_limit_and_refused_past_it(server, tmp_path):
    def tried(name, write):
        with (path := tmp_path / name).open("w") as file:
            write(file)
        argv = [sys.executable, "-c", RUN_COOP, "import", path, "--dry-run", "--json"]
        ran = capped(argv, server.env, "", memory=768 * MB)
        path.unlink()
        assert ran.stderr == ""
        return json.loads(ran.stdout).get("error", {}).get("message", "taken")

    def table(count, scopes=1):
        rows = (f"Todo {number},s{number % scopes}\n" for number in range(count))
        return tried("todos.csv", lambda file: file.writelines(["title,scope\n", *rows]))

    most = LIMITS["scopes and projects"]
    assert table(most, most) == "taken"
    assert "1,000 scopes" in table(most + 1, most + 1)
    assert "100,000 todos" in table(LIMITS["todos"] + 1)
    line = ["x" * MB] * (LIMITS["bytes of text"] // MB + 1)
    assert "bytes of text" in tried("long.jsonl", lambda file: file.writelines(line))
    assert "1 GB at most" in tried("hollow.jsonl", lambda file: file.truncate(10_240 * MB))


# Requests that never end


def opened(server):
    return socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), PATIENCE_SECONDS)


@pytest.mark.parametrize(
    ("start", "filler"),
    [
        (b"GET /", b"x"),
        (POST + b"Cookie: ", b"x"),
        (POST, b"A: b\r\n"),
        (POST + b"Transfer-Encoding: chunked\r\n\r\n0\r\n", b"A: b\r\n"),
    ],
    ids=["address", "header", "headers", "trailers"],
)
def test_an_endless_head_is_cut_off(server, start, filler):
    with opened(server) as connection, pytest.raises(ConnectionError):  # noqa: PT012
        connection.sendall(start)
        for _ in range(64):
            connection.sendall(filler * (MB // len(filler)))
    assert server.is_healthy()


def test_callers_that_never_read_their_answers_hold_up_no_other(server):
    todo = server.control("add", {"title": "Long"}).json()["todo"]["id"]
    for _ in range(7):  # more than the system's buffers hold
        server.control("reply", {"id": todo, "body": EMOJI * BODY_LIMIT})
    credential = f"Authorization: Bearer {server.token('operator')}"
    request = f"GET /api/todos/{todo} HTTP/1.1\r\nHost: localhost\r\n{credential}\r\n\r\n".encode()
    with contextlib.ExitStack() as stack:
        deaf = [stack.enter_context(opened(server)) for _ in range(20)]  # more than it has threads
        for connection in deaf:
            connection.sendall(request)
        for connection in deaf:
            assert connection.recv(12) == b"HTTP/1.1 200"
        for _ in range(50):
            assert server.control("add", {"title": "Meanwhile"}).status_code == 200


def test_a_request_that_stalls_is_given_up_and_an_open_page_is_not(scratch):
    impatient = "from coopsite.serve import request_limits; request_limits.PATIENCE_SECONDS = 2\n"
    with idle_server(scratch, impatient) as server, contextlib.ExitStack() as stack:
        headers = {"Cookie": server.sign_in(), "Origin": server.url}
        live = server.url.replace("http", "ws") + "/live"
        page = stack.enter_context(connect(live, additional_headers=headers))
        silent, *stalled = (stack.enter_context(opened(server)) for _ in range(3))
        for connection, sent in zip(
            stalled, (POST, POST + b"Content-Length: 9\r\n\r\n{"), strict=True
        ):
            connection.sendall(sent)
        for connection in stalled:
            (answer := HTTPResponse(connection)).begin()
            assert (answer.status, json.load(answer)["error"]["code"]) == (408, "too_slow")
        assert silent.recv(1) == b""
        assert page.ping().wait(PATIENCE_SECONDS)
    assert "Traceback" not in server.log()
