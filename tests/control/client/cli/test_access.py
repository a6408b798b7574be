import io
import json

import pytest
import segno

from tests.support.server import Server

pytestmark = pytest.mark.live


def test_login_draws_a_qr_code_of_an_address_that_a_phone_can_open(scratch):
    with Server(scratch, settings={"public_url": "https://office.test"}) as server:
        printed = server.coop("login").stdout
    link = printed.partition("Open ")[2].split()[0]
    segno.make_qr(link).terminal(drawn := io.StringIO(), border=2, compact=True)
    assert printed.startswith(f"{drawn.getvalue()}\nOpen https://office.test/signin/")


def test_login_tokens_and_redaction_from_a_terminal(scratch):
    with Server(scratch) as server:
        printed = server.coop("login").stdout
        link = printed.partition("Open ")[2].split()[0]
        assert printed.startswith("Open http://127.0.0.1:")  # no QR code, which is for a phone
        assert server.get(link.removeprefix(server.url), role=None).status_code == 200

        secret = server.coop("token", "create", "night", "--role", "Chief").stdout.strip()
        chief = {"Authorization": f"Bearer {secret}"}
        assert server.get("/api/todos", headers=chief).status_code == 200
        old = {"Authorization": f"Bearer {server.token('operator')}"}
        assert "operator.token" in server.coop("token", "rotate", "operator").stdout
        assert server.get("/api/todos", headers=old).status_code == 401
        assert "night" in server.coop("token").stdout

        server.coop("add", "Deploy", "--body", f"Use {secret}")
        assert "backups" in server.coop("redact", stdin=f"{secret}\n").stdout
        assert (
            json.loads(server.coop("show", 1, "--json").stdout)["todo"]["body"] == "Use [redacted]"
        )
        for file in filter(lambda path: path.is_file(), server.coop_home.iterdir()):
            assert secret.lower().encode() not in file.read_bytes().lower(), file

        assert server.coop("token", "revoke", "night").returncode == 0
        assert server.get("/api/todos", headers=chief).status_code == 401
