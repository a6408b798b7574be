from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings
from django.db import connection
from django.test import Client

from control.models import Device, Ticket
from control.signin import links, passwords, throttle
from ledger.models import Answer, Event
from ledger.wire.refusals import Refused
from tests.support.ledger import OWNER

pytestmark = pytest.mark.django_db
PASSWORD = "비밀 correct horse"


def type_code(code, path="/signin/"):
    return Client().post(path, {"code": code})


def type_password(password):
    return Client().post("/signin/", {"password": password})


def test_a_link_survives_previews_and_works_once():
    link = links.new_link("")
    for preview in (Client().get(link), Client().head(link)):
        assert preview.status_code == 200
        assert settings.DEVICE_COOKIE_NAME not in preview.cookies
    assert Client().post(link).url == "/"
    again = Client().post(link)
    assert again.status_code == 401
    assert "coop login" in again.text
    assert Device.objects.count() == 1


@pytest.mark.parametrize(("seconds", "status"), [(599, 302), (600, 401)])
def test_links_and_codes_expire(clock, seconds, status):
    first, second = links.invite(""), links.invite("")
    clock.advance(seconds)
    assert Client().post(first.url).status_code == status
    assert type_code(second.code).status_code == status


def test_a_code_and_its_link_are_spent_together():
    invitation = links.invite("")
    assert type_code(invitation.code).status_code == 302
    assert type_code(invitation.code).status_code == 401
    assert Client().post(invitation.url).status_code == 401


@pytest.mark.parametrize("typed", ["0A1B-0A1B", "0a1b0a1b", " oaLb – OAib\n", "０Ａ１ｂ ０ａ１Ｂ"])
def test_a_code_is_read_as_people_type_it(monkeypatch, typed):
    letters = iter("0A1B" * 2)
    monkeypatch.setattr("secrets.choice", lambda alphabet: next(letters))
    links.invite("")
    assert type_code(typed).status_code == 302


def test_of_many_who_race_for_a_link_one_gets_in(transactional_db):
    link = links.new_link("")

    def press(_):
        try:
            return Client().post(link).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(press, range(6))) == [302] + [401] * 5


def test_the_login_command_stores_no_secret(api, monkeypatch):
    monkeypatch.setattr("control.operations.access.server_url", lambda home: "http://[::1]:1")
    answer = api.command("login").json()
    cookie = Client().post(api.command("login").json()["url"]).cookies[settings.DEVICE_COOKIE_NAME]
    stored = str([list(model.objects.values()) for model in (Ticket, Device, Event, Answer)])
    assert answer["url"].startswith("http://[::1]:1/signin/")
    assert answer["local_only"]
    for secret in (answer["url"][-20:], answer["code"][:4] + "-", cookie.value):
        assert secret not in stored
    assert not Answer.objects.exists()


@pytest.mark.parametrize(
    ("wanted", "landing"),
    [("/todos/3", "/todos/3"), ("//evil.test", "/"), ("https://evil.test", "/"), ("word", "/")],
)
def test_signing_in_leads_on_to_coops_own_pages_only(wanted, landing):
    assert type_code(links.invite("").code, f"/signin/?next={wanted}").url == landing


def test_a_password_works_however_its_syllables_are_composed():
    assert type_password("").status_code == 401
    passwords.choose(OWNER, PASSWORD)
    assert type_password(PASSWORD.upper()).status_code == 401
    assert type_password("\u1107\u1175\u1106\u1175\u11af correct horse").status_code == 302
    passwords.remove(OWNER)
    assert type_password(PASSWORD).status_code == 401


@pytest.mark.parametrize("weak", ["", "short one", "1234567890"])
def test_a_weak_password_is_refused(weak):
    with pytest.raises(Refused, match=r"too short|too common"):
        passwords.choose(OWNER, weak)


@pytest.mark.parametrize("guess", [type_code, type_password])
def test_guessing_is_throttled_but_never_locks_the_owner_out(clock, guess):
    passwords.choose(OWNER, PASSWORD)
    right = PASSWORD if guess is type_password else links.invite("").code
    assert {guess("wrong").status_code for _ in range(throttle.TRIES)} == {401}
    clock.advance(throttle.WINDOW_SECONDS - 1)
    assert {guess(typed).status_code for typed in [right, *["wrong"] * throttle.TRIES]} == {429}
    assert Client().post(links.new_link("")).status_code == 302
    clock.advance(1)
    assert guess(right).status_code == 302


def test_right_passwords_do_not_count_as_guesses():
    passwords.choose(OWNER, PASSWORD)
    assert {type_password(PASSWORD).status_code for _ in range(throttle.TRIES + 1)} == {302}
