import pytest

from control.models import Token
from ledger.models import Answer, Event


@pytest.fixture(autouse=True)
def home(settings, tmp_path):
    settings.COOP_HOME = tmp_path
    return tmp_path


def works(api, secret):
    return (
        api.client.get("/api/schema", headers={"Authorization": f"Bearer {secret}"}).status_code
        == 200
    )


def test_a_token_is_created_rotated_and_revoked_without_a_stored_secret(api):
    first = api.post(
        "/api/commands/token.create",
        {"name": "Night", "role": "chief"},
        "operator",
        **{"Idempotency-Key": "k"},
    ).json()["secret"]
    assert works(api, first)
    second = api.command("token.rotate", name="night").json()["secret"]
    assert (works(api, first), works(api, second)) == (False, True)
    kept = str(
        [api.get("tokens").json(), *(list(m.objects.values()) for m in (Token, Event, Answer))]
    )
    assert "Night" in kept
    assert first not in kept
    assert second not in kept
    api.command("token.revoke", name="NIGHT")
    assert not works(api, second)


def test_rotating_a_token_with_a_file_rewrites_the_file(api, home):
    assert api.command("token.rotate", name="control").json()["secret"] is None
    file = home / "control.token"
    assert (works(api, "secret-of-control"), works(api, file.read_text())) == (False, True)
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_file_that_cannot_be_written_leaves_the_old_secret(api, home):
    (home / "operator.token").mkdir()
    assert api.command("token.rotate", name="operator").status_code == 503
    assert works(api, "secret-of-operator")


def test_a_token_that_coop_needs_is_not_revoked(api):
    assert "rotate it" in api.command("token.revoke", name="operator").json()["error"]["message"]
