"""Sign-in links and their short codes, which work once and expire."""

import secrets
import unicodedata
from datetime import datetime
from typing import NamedTuple

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.crypto import salted_hmac

from control.api.tokens import hashed
from control.models import Ticket
from ledger import clock
from ledger.commands.core import command

MINUTES = 10
# Crockford's alphabet, which reads the letters that look like digits as those digits.
ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
LOOKALIKES = str.maketrans("OIL", "011")


class Invitation(NamedTuple):
    url: str
    code: str
    expires_at: datetime


@command
def invite(base_url: str) -> Invitation:
    Ticket.objects.filter(expires_at__lte=clock.now()).delete()
    secret = secrets.token_urlsafe(24)
    code = "-".join("".join(secrets.choice(ALPHABET) for _ in range(4)) for _ in range(2))
    ticket = Ticket.objects.create(
        link_hash=hashed(secret), code_hash=_code_hash(code), expires_at=clock.after(MINUTES * 60)
    )
    return Invitation(base_url + reverse("signin:link", args=[secret]), code, ticket.expires_at)


def new_link(base_url: str) -> str:
    return invite(base_url).url


def withdraw_all() -> None:
    Ticket.objects.all().delete()


def with_link(secret: str) -> QuerySet[Ticket]:
    return Ticket.objects.filter(link_hash=hashed(secret), expires_at__gt=clock.now())


def with_code(typed: str) -> QuerySet[Ticket]:
    return Ticket.objects.filter(code_hash=_code_hash(typed), expires_at__gt=clock.now())


def spend(tickets: QuerySet[Ticket]) -> bool:
    """One DELETE, so that of two who race only one wins."""
    return tickets.exists() and tickets.delete()[0] > 0


def _code_hash(typed: str) -> str:
    """Keyed, because a code is short enough to be found from a plain hash."""
    code = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", typed).upper()))
    return salted_hmac(__name__, code.translate(LOOKALIKES), algorithm="sha256").hexdigest()
