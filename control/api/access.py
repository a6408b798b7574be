"""Who is calling, and whether their role lets them."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from django.db.models import QuerySet
from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import BasePermission

from control.api.tokens import holder_of
from control.models import Token
from ledger.models import Session
from ledger.queries.prepared import prepared
from ledger.wire.refusals import Forbidden, Unauthorized

if TYPE_CHECKING:
    from rest_framework.request import Request
    from rest_framework.views import APIView


class BearerToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Token]:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() == "bearer" and (token := holder_of(secret.strip())):
            return None, token
        raise Unauthorized(
            "No valid credential. Send `Authorization: Bearer` with a token, such as the one in "
            "control.token or operator.token in Coop's home."
        )


class HasRole(BasePermission):
    def has_permission(self, request: Request, view: APIView) -> bool:
        require_role(request, getattr(view, "roles", ()))
        return True


def token_of(request: Request) -> Token:
    assert isinstance(request.auth, Token)
    return request.auth


def require_role(request: Request, roles: Collection[str]) -> None:
    if (role := token_of(request).role) not in roles:
        needed = " or ".join(roles) or "none"
        raise Forbidden(f"This token's role is {role}. The role that may do this is {needed}.")


@prepared
def _launched(native_id: str) -> QuerySet[Session, int]:
    return Session.objects.filter(native_id=native_id, launched=True).values_list("pk", flat=True)


def refuse_launched_chat(native_id: str) -> None:
    """A worker never starts work, whichever credential it has laid hands on."""
    if native_id and _launched(native_id):
        raise Forbidden(
            "This chat is a worker that Coop launched, so it cannot use the ledger this way. "
            "Use the `todo` command; `todo add` files a follow-up."
        )
