"""Every address, with no credential and with each. What is not listed here must be closed."""

import re
import subprocess
import sys

import pytest
from django.conf import settings
from django.test import Client
from django.urls import URLResolver, get_resolver

from control.models import Token
from control.signin.guard import admits_socket
from control.signin.links import new_link
from ledger.wire.operations import COMMANDS, READS
from tests.support.ledger import a_todo, accepted
from tests.support.server import CHECKOUT
from tests.support.signin import signed_in_client

OPEN_PAGES = {"/signin/", "/signin/1"}
CHIEF_COMMANDS = {"close", "steal", "chief.park", "chief.wake", "chief.escalate"}
# Every other read is the operator's and the chief's.
NARROW_READS = {
    "tokens": {"operator"},
    "setup/codex": {"operator"},
    "sandbox": {"operator"},
    "control/inbox": {"control"},
}
METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS")
CANARY = "What the ledger holds"

pytestmark = pytest.mark.django_db


def paths(patterns=None, above="/"):
    """Every route, with 1 or the first choice for each of its parts. Row 1 exists."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = re.sub(r"\(\?P<\w+>([\w-]+)[^)]*\)", r"\1", str(pattern.pattern).strip("^$"))
        path = above + re.sub("<[^>]+>", "1", route)
        if isinstance(pattern, URLResolver):
            yield from paths(pattern.url_patterns, path)
        else:
            yield path


def pages():
    return [path for path in paths() if not path.startswith("/api/")]


def api_doors():
    """Each method and path of the API, with the roles that may use it."""
    yield "POST", "/api/control", {"control"}
    yield "POST", "/api/telegram", {"telegram"}
    yield "POST", "/api/commands/worker.list", {"worker"}
    yield "GET", "/api/export", {"operator"}
    yield "GET", "/api/schema", set(Token.Role.values)
    yield "GET", "/api/", set(Token.Role.values)
    for name in COMMANDS:
        roles = {"operator", "chief"} if name in CHIEF_COMMANDS else {"operator"}
        yield "POST", f"/api/commands/{name}", roles
    for route in READS:
        roles = NARROW_READS.get(route, {"operator", "chief"})
        yield "GET", f"/api/{re.sub('{[^}]+}', '1', route)}", roles


@pytest.mark.parametrize("role", [None, *Token.Role.values])
def test_no_page_or_fragment_opens_without_a_signed_in_device(api, role):
    accepted(a_todo(CANARY))
    assert {"/", "/access/", "/admin/ledger/todo/1/change/"} <= set(pages())
    for path in pages():
        for method in METHODS if role is None else ("GET", "POST"):
            answer = api.client.generic(method, path, headers=api.headers(role))
            assert CANARY not in answer.text
            sent_to_sign_in = answer.get("Location", "").startswith("/signin/")
            assert path in OPEN_PAGES or sent_to_sign_in or answer.status_code == 401, (
                method,
                path,
            )
        fragment = api.client.get(path, headers=api.headers(role, **{"HX-Request": "true"}))
        assert path in OPEN_PAGES or fragment.status_code == 401, path


def test_the_api_takes_no_cookie_and_nothing_without_a_token(api):
    browser = signed_in_client()
    for path in set(paths()) - set(pages()):
        for method in METHODS:
            assert browser.generic(method, path).status_code == 401, (method, path)


@pytest.mark.parametrize("role", Token.Role.values)
def test_each_role_opens_its_own_doors_only(api, role):
    doors = list(api_doors())
    assert set(paths()) - set(pages()) - {path for _, path, _ in doors} == {"/api/commands/1"}
    for method, path, roles in doors:
        status = api.client.generic(method, path, headers=api.headers(role)).status_code
        assert (status == 403) == (role not in roles), (path, status)


def test_every_page_refuses_a_post_without_its_csrf_token():
    browser = signed_in_client(enforce_csrf_checks=True)
    assert {path: browser.post(path).status_code for path in pages()} == dict.fromkeys(pages(), 403)


@pytest.mark.parametrize(
    ("origin", "status"),
    [("http://localhost:8470", 302), ("http://localhost:3000", 403), ("null", 403)],
)
def test_a_form_must_come_from_coops_whole_origin(origin, status):
    browser = Client(enforce_csrf_checks=True, headers={"Host": "localhost:8470"})
    link = new_link("")
    form = {"csrfmiddlewaretoken": str(browser.get(link).context["csrf_token"])}
    assert browser.post(link, form, headers={"Origin": origin}).status_code == status


@pytest.mark.parametrize("host", ["evil.test", "localhost.evil.test", "a.localhost", "a b"])
def test_another_host_name_gets_nothing(api, host):
    browser = signed_in_client()
    for path in ("/", "/signin/", "/api/todos", "/static/admin/coop.css", "/nowhere"):
        answer = browser.get(path, headers=api.headers("operator", Host=host))
        assert (answer.status_code, "public_url" in answer.text) == (400, True)


@pytest.mark.parametrize(
    ("change", "admitted"),
    [
        ({}, True),
        ({"cookie": ""}, False),
        ({"cookie": "", "authorization": "Bearer secret-of-operator"}, False),
        ({"origin": ""}, False),
        ({"origin": "null"}, False),
        ({"origin": "http://localhost:3000"}, False),
        ({"origin": "https://localhost:8470"}, False),
        ({"origin": "http://evil.test:8470", "host": "evil.test:8470"}, False),
    ],
)
def test_a_socket_needs_a_device_and_coops_whole_origin(api, change, admitted):
    cookie = signed_in_client().cookies[settings.DEVICE_COOKIE_NAME]
    headers = {"host": "localhost:8470", "origin": "http://localhost:8470"}
    headers |= {"cookie": f"{cookie.key}={cookie.value}", **change}
    sent = [(name.encode(), value.encode()) for name, value in headers.items() if value]
    assert admits_socket({"scheme": "ws", "headers": sent}) is admitted


def test_pages_are_not_cached_framed_or_given_outside_scripts():
    answer = signed_in_client().get("/admin/")
    assert "no-store" in answer["Cache-Control"]
    assert "frame-ancestors 'none'" in answer["Content-Security-Policy"]
    assert not re.search(r"unsafe|\*|http", answer["Content-Security-Policy"])


def test_a_failure_gets_a_plain_page_that_tells_nothing(monkeypatch):
    browser = signed_in_client(raise_request_exception=False)
    monkeypatch.setattr("control.signin.passwords.is_set", lambda: {}[CANARY])
    broken, missing = browser.get("/access/"), browser.get("/nowhere")
    assert (broken.status_code, missing.status_code) == (500, 404)
    assert "coop.log" in broken.text
    assert CANARY not in broken.text


@pytest.mark.live
def test_djangos_deployment_check_is_clean_behind_https(tmp_path):
    environment = {"COOP_HOME": str(tmp_path), "COOP_PUBLIC_URL": "https://office.example.ts.net"}
    check = [sys.executable, "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    ran = subprocess.run(check, cwd=CHECKOUT, env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
