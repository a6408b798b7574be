"""The page where the owner decides who else gets in."""

import uuid
from collections.abc import Callable

import segno
from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from control.api import tokens
from control.models import Token
from control.operations import perform
from control.signin import devices, links, passwords
from control.signin.addresses import is_local_only
from control.signin.guard import device_of, origin_of, owner_only
from ledger.commands.core import writing
from ledger.wire.fields import Json, number
from ledger.wire.refusals import Refused

ROLES = {
    "chief": "reads, steals and closes",
    "control": "an assistant's seven actions",
    "worker": "a worker's verbs",
    "telegram": "the daily work, from your bot",
    "operator": "everything",
}


def _invite(request: HttpRequest) -> Json:
    invitation = links.invite(_address(request))
    if is_local_only(invitation.url):  # no phone could open it
        return {"invitation": invitation}
    picture = segno.make_qr(invitation.url).svg_data_uri(light="#fff", omitsize=True)
    return {"invitation": invitation, "qr_code": picture}


def _set_password(request: HttpRequest) -> str:
    if request.POST.get("password") != request.POST.get("again"):
        raise Refused("The two passwords differ. Type them again.")
    passwords.choose(origin_of(request), request.POST.get("password", ""))
    return "The password is set."


def _remove_password(request: HttpRequest) -> str:
    passwords.remove(origin_of(request))
    return "The password is removed."


def _sign_out(request: HttpRequest) -> str:
    this = device_of(request)
    assert this
    others = devices.signed_in().exclude(pk=this.pk)
    if one := request.POST.get("device"):
        devices.sign_out(origin_of(request), others.filter(pk=number("").parse("device", one)))
        return "That device is signed out."
    devices.sign_out(origin_of(request), others)
    links.withdraw_all()
    return "Every other device is signed out, and unused links no longer work."


def _token_command(name: str) -> Callable[[HttpRequest], Json | str]:
    def act(request: HttpRequest) -> Json | str:
        params = {field: request.POST[field] for field in ("name", "role") if field in request.POST}
        with writing():
            # A page that shows a secret is the answer to a POST, which a reload sends again.
            if seen := request.POST.get("seen"):
                tokens.require_as_seen(params.get("name", ""), seen)
            answer = perform(name, params, origin_of(request), request.POST.get("key", ""))
        token = answer["token"]
        if answer.get("secret"):
            return {"new_token": token["name"], "secret": answer["secret"]}
        if token["file"]:
            return f"The new secret is in `{token['file']}`."
        return f"The token {token['name']} is revoked."

    return act


# Each gives the words that confirm it, or what the page shows this once.
ACTIONS: dict[str, Callable[[HttpRequest], Json | str]] = {
    "invite": _invite,
    "password.set": _set_password,
    "password.remove": _remove_password,
    "sign_out": _sign_out,
    **{name: _token_command(name) for name in ("token.create", "token.rotate", "token.revoke")},
}


@owner_only
def page(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _render(request)
    if (action := request.POST.get("action", "")) not in ACTIONS:
        raise Http404
    try:
        outcome = ACTIONS[action](request)
    except Refused as refusal:
        section = action.partition(".")[0]
        return _render(request, refusal.status, refusals={section: refusal.message})
    if isinstance(outcome, dict):
        return _render(request, **outcome)
    messages.success(request, outcome)
    return redirect("signin:access")


def _address(request: HttpRequest) -> str:
    return str(settings.COOP.public_url or f"{request.scheme}://{request.get_host()}")


def _render(request: HttpRequest, status: int = 200, **shown: object) -> HttpResponse:
    context = {
        "title": "Access",
        "address": _address(request),
        "local_only": is_local_only(_address(request)),
        "has_password": passwords.is_set(),
        "this_device": device_of(request),
        "devices": devices.signed_in().order_by("-last_used_at"),
        "tokens": [
            (token, tokens.file_of(token), tokens.mark_of(token))
            for token in Token.objects.order_by("id")
        ],
        "roles": ROLES,
        "key": uuid.uuid4().hex,
    }
    return render(request, "signin/access.html", context | shown, status=status)
