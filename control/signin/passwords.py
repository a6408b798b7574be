"""The owner's password, which is optional."""

import unicodedata

from django.contrib.auth import hashers, password_validation
from django.core.exceptions import ValidationError

from control.models import Password
from ledger import clock
from ledger.commands.core import Origin, command, record, writing
from ledger.wire.refusals import Refused


def is_set() -> bool:
    return Password.objects.exists()


def is_right(typed: str) -> bool:
    stored = Password.objects.first()
    return stored is not None and hashers.check_password(_canonical(typed), stored.secret_hash)


def choose(origin: Origin, typed: str) -> None:
    try:
        # Padding with spaces makes no password longer.
        password_validation.validate_password(" ".join(_canonical(typed).split()))
    except ValidationError as error:
        raise Refused(" ".join(error.messages)) from None
    secret_hash = hashers.make_password(_canonical(typed))  # slow, so before the transaction
    with writing():
        Password.objects.all().delete()
        password = Password.objects.create(secret_hash=secret_hash, created_at=clock.now())
        record(origin, "set", password)


@command
def remove(origin: Origin) -> None:
    for password in Password.objects.all():
        record(origin, "removed", password)
        password.delete()


def _canonical(typed: str) -> str:
    """Keyboards differ in how they compose a syllable or an accent."""
    return unicodedata.normalize("NFKC", typed)
