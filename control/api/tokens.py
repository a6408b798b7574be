import hashlib

from control.models import Token
from ledger import clock


def hashed(secret: str) -> str:
    """Secrets are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()


def adopt(name: str, role: str, secret: str) -> None:
    """Make the secret in a token file the one that counts under this name."""
    if not Token.objects.filter(name=name, role=role, secret_hash=hashed(secret)).exists():
        values = {"role": role, "secret_hash": hashed(secret), "created_at": clock.now()}
        Token.objects.update_or_create(name=name, defaults=values)


def holder_of(secret: str) -> Token | None:
    return next(iter(Token.objects.filter(secret_hash=hashed(secret))), None)
