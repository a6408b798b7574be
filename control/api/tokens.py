"""The API's credentials."""

import hashlib
import secrets

from django.conf import settings
from django.db.models import QuerySet, Value
from django.db.models.functions import Concat

from control.client.home import TOKEN_FILES
from control.models import Token
from fleet.host.durable import write_file
from ledger import clock
from ledger.commands.core import Origin, command, record, update
from ledger.queries.prepared import prepared
from ledger.wire.fields import fold
from ledger.wire.refusals import Busy, Conflict, NotFound


def hashed(secret: str) -> str:
    """Secrets are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()


def adopt(name: str, role: str, secret: str) -> None:
    """Make the secret in a token file the one that counts under this name."""
    # An owner may have given the name to a token of his own, before Coop came to need it.
    Token.objects.filter(name=name).exclude(role=role).update(
        name=Concat("name", Value("-"), "role")
    )
    if not Token.objects.filter(name=name, role=role, secret_hash=hashed(secret)).exists():
        values = {"role": role, "secret_hash": hashed(secret), "created_at": clock.now()}
        Token.objects.update_or_create(name=name, defaults=values)


def holder_of(secret: str) -> Token | None:
    return next(iter(_with_hash(hashed(secret))), None)


@prepared
def _with_hash(secret_hash: str) -> QuerySet[Token]:
    return Token.objects.filter(secret_hash=secret_hash)


def mark_of(token: Token) -> str:
    """It changes with the secret, and tells nothing of it."""
    return hashed(token.secret_hash)[:16]


def require_as_seen(name: str, mark: str) -> None:
    if mark_of(_named(name)) != mark:
        raise Conflict(
            f"The secret of {name} has changed since that page was drawn, so nothing was done. "
            "The newest secret still works."
        )


def file_of(token: Token) -> str | None:
    return str(settings.COOP_HOME / TOKEN_FILES[token.name]) if token.name in TOKEN_FILES else None


@command
def create(origin: Origin, name: str, role: str) -> tuple[Token, str]:
    if _called(name):
        raise Conflict(f"There is already a token {name}. Rotate it, or pick another name.")
    secret = _new_secret()
    token = Token.objects.create(
        name=name, role=role, secret_hash=hashed(secret), created_at=clock.now()
    )
    record(origin, "created", token, name=name, role=role)
    return token, secret


@command
def rotate(origin: Origin, name: str) -> tuple[Token, str]:
    token, secret = _named(name), _new_secret()
    update(token, secret_hash=hashed(secret), created_at=clock.now())
    record(origin, "rotated", token, name=token.name)
    # Inside the transaction, so that a failed write changes nothing and rotations take turns.
    # A crash before the commit is mended at the next start, which adopts the file.
    if path := file_of(token):
        try:
            write_file(path, secret.encode())
        except OSError as error:
            raise Busy(
                f"{path} cannot be written ({error.strerror}), so it is as it was."
            ) from None
    return token, secret


@command
def revoke(origin: Origin, name: str) -> Token:
    token = _named(name)
    if file_of(token):
        raise Conflict(f"Coop needs the token {token}. To end its secret, rotate it.")
    record(origin, "revoked", token, name=token.name)
    token.delete()
    return token


def _new_secret() -> str:
    return f"coop_{secrets.token_urlsafe(32)}"


def _called(name: str) -> Token | None:
    return next((token for token in Token.objects.all() if fold(token.name) == fold(name)), None)


def _named(name: str) -> Token:
    if not (token := _called(name)):
        raise NotFound(f"There is no token {name}. `coop token list` shows them.")
    return token
