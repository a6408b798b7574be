"""Sign-in links and tokens. An answer that holds a secret is never stored."""

from django.conf import settings

from control.api import tokens
from control.client.transport import server_url
from control.models import Token
from control.operations.binding import handles
from control.signin import links
from control.signin.addresses import is_local_only
from ledger.commands.core import Origin, Provisional
from ledger.wire.fields import Json


def find_address() -> Json:
    return {"base_url": settings.COOP.public_url or server_url(str(settings.COOP_HOME))}


@handles("login", find_address)
def login(origin: Origin, base_url: str) -> Json:
    url, code, expires_at = links.invite(base_url)
    return Provisional(
        url=url,
        code=code,
        address=base_url,
        local_only=is_local_only(base_url),
        expires_at=expires_at.isoformat(),
    )


def token_json(token: Token) -> Json:
    return {
        "name": token.name,
        "role": token.role,
        "created_at": token.created_at.isoformat(),
        "file": tokens.file_of(token),
    }


def _with_secret(token: Token, secret: str) -> Json:
    return Provisional(token=token_json(token), secret=None if tokens.file_of(token) else secret)


@handles("token.create")
def create_token(origin: Origin, name: str, role: str) -> Json:
    return _with_secret(*tokens.create(origin, name, role))


@handles("token.rotate")
def rotate_token(origin: Origin, name: str) -> Json:
    return _with_secret(*tokens.rotate(origin, name))


@handles("token.revoke")
def revoke_token(origin: Origin, name: str) -> Json:
    return {"token": token_json(tokens.revoke(origin, name))}


@handles("tokens")
def list_tokens() -> Json:
    return {"items": [token_json(token) for token in Token.objects.order_by("id")]}
