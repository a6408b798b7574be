import re

import pytest
from django.conf import settings
from django.test import Client

from control.api import tokens
from control.models import Token
from control.signin import links, passwords
from tests.support.signin import signed_in_client

pytestmark = pytest.mark.django_db
DAY = 24 * 3600


def is_in(client):
    return client.get("/access/").status_code == 200


def act(client, action, **fields):
    return client.post("/access/", {"action": action, "key": action, **fields})


def test_a_device_stays_for_ninety_days_from_its_last_use(clock):
    client = signed_in_client()
    for _ in range(3):
        clock.advance(90 * DAY)
        assert client.get("/access/").cookies[settings.DEVICE_COOKIE_NAME]["max-age"] >= 90 * DAY
    clock.advance(91 * DAY)
    assert not is_in(client)


def test_reading_a_page_is_not_a_write(clock, django_assert_max_num_queries):
    client = signed_in_client()
    clock.advance(3599)
    with django_assert_max_num_queries(30) as queries:
        assert is_in(client)
    assert all(query["sql"].startswith("SELECT") for query in queries)


def test_no_qr_code_leads_to_an_address_that_only_this_machine_can_open():
    invite = {"action": "invite"}
    page = signed_in_client().post("/access/", invite, headers={"Host": "127.0.0.1:8470"}).text
    assert "</output>" in page
    assert "data:image" not in page


def test_a_phone_signs_in_with_the_code_on_the_page():
    page = act(signed_in_client(), "invite").text
    assert 'src="data:image/svg+xml' in page
    phone = Client(headers={"User-Agent": "Mozilla/5.0 (iPhone; like Mac OS X) Safari/604.1"})
    phone.post("/signin/", {"code": re.search(r">(\w{4}-\w{4})</output>", page)[1]})
    assert "Safari on iPhone" in phone.get("/access/").text


def test_signing_out_one_device_all_others_and_this_one():
    desk, phone, tablet = (signed_in_client() for _ in range(3))
    act(desk, "sign_out", device=phone.get("/access/").context["this_device"].pk)
    assert [is_in(client) for client in (desk, phone, tablet)] == [True, False, True]
    unused = links.new_link("")
    act(desk, "sign_out")
    assert [is_in(desk), is_in(tablet), Client().post(unused).status_code] == [True, False, 401]
    tablet.cookies[settings.DEVICE_COOKIE_NAME] = desk.cookies[settings.DEVICE_COOKIE_NAME].value
    assert is_in(tablet)
    desk.post("/signout/")
    assert not is_in(tablet)


def test_setting_a_password():
    client, password = signed_in_client(), "a long enough one"
    assert "differ" in act(client, "password.set", password=password, again="another").text
    assert act(client, "password.set", password=password, again=password).status_code == 302
    assert Client().post("/signin/", {"password": password}).status_code == 302


def test_a_new_token_is_shown_once_and_can_be_revoked(api):
    client = signed_in_client()
    secret = act(client, "token.create", name="Night chief", role="chief").context["secret"]
    assert secret not in client.get("/access/").text
    assert act(client, "token.create", name="night CHIEF", role="chief").status_code == 409
    assert Client().get("/api/todos", headers={"Authorization": f"Bearer {secret}"}).json()
    act(client, "token.revoke", name="Night chief")
    assert not Token.objects.filter(name="Night chief").exists()


def test_reloading_after_a_rotation_leaves_the_new_secret_alive():
    client = signed_in_client()
    page = act(client, "token.create", name="Night", role="chief").text
    seen = re.search(r'value="Night"><input type="hidden" name="seen" value="(\w+)"', page)[1]
    secret = act(client, "token.rotate", name="Night", seen=seen).context["secret"]
    for stale in ("token.rotate", "token.revoke"):
        assert act(client, stale, name="Night", seen=seen).status_code == 409
    assert tokens.holder_of(secret).name == "Night"


@pytest.mark.parametrize("password", [" " * 10, "\u3000" * 10, "x" + " " * 10 + "y"])
def test_spaces_make_no_password(password):
    refused = act(signed_in_client(), "password.set", password=password, again=password)
    assert (refused.status_code, passwords.is_set()) == (400, False)
