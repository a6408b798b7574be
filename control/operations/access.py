"""Sign-in links and tokens. An answer that holds a secret is never stored."""

from django.conf import settings

from control.api import tokens
from control.client.transport import server_url
from control.models import Token
from control.operations.declaration import OPERATOR, Command, Read
from control.signin import links
from control.signin.addresses import is_local_only
from ledger.commands.core import Origin, Provisional
from ledger.wire.fields import Json, choice, name

NAME = name("What the token is called. Changes made with it carry this name.").needed()


def find_address() -> Json:
    return {"base_url": settings.COOP.public_url or server_url(str(settings.COOP_HOME))}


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


COMMANDS = {
    "login": Command("Make a one-time sign-in link and its short code.", {}, login, find_address),
    "token.create": Command(
        "Make a token. Its secret is shown this once.",
        {"name": NAME, "role": choice("What it may do.", Token.Role.values).needed()},
        lambda origin, name, role: _with_secret(*tokens.create(origin, name, role)),
    ),
    "token.rotate": Command(
        "Give a token a new secret, in its file if it has one. The old one stops working.",
        {"name": NAME},
        lambda origin, name: _with_secret(*tokens.rotate(origin, name)),
    ),
    "token.revoke": Command(
        "End a token.",
        {"name": NAME},
        lambda origin, name: {"token": token_json(tokens.revoke(origin, name))},
    ),
}


def list_tokens() -> Json:
    return {"items": [token_json(token) for token in Token.objects.order_by("id")]}


READS = {"tokens": Read("Every token, without its secret.", {}, list_tokens, OPERATOR)}
