"""Signing in and out."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from control.signin import devices, links, passwords, throttle
from control.signin.guard import device_of, origin_of, owner_only
from ledger.wire.refusals import Refused, Unauthorized

SPENT = f"It works once, for {links.MINUTES} minutes. `coop login` makes a new one."


@never_cache
def sign_in(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _onward(request) if device_of(request) else _form(request)
    try:
        return _admit(request, _prove(request))
    except Refused as refusal:
        return _form(request, refusal)


@never_cache
def follow_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Only the button spends a link, because messengers open links to draw their previews."""
    tickets = links.with_link(secret)
    if request.method == "POST" and links.spend(tickets):
        return _admit(request, "link")
    if device_of(request):
        return _onward(request)
    if tickets.exists():
        return render(request, "signin/link.html")
    return _form(request, Unauthorized(f"This link has been used or has expired. {SPENT}"))


@owner_only
@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    device = device_of(request)
    assert device
    devices.sign_out(origin_of(request), devices.signed_in().filter(pk=device.pk))
    response = redirect("signin:in")
    response.delete_cookie(settings.DEVICE_COOKIE_NAME)
    return response


def _prove(request: HttpRequest) -> str:
    """Gives the method by which the caller has proved to be the owner."""
    if "password" in request.POST:
        if throttle.attempt("password", lambda: passwords.is_right(request.POST["password"])):
            return "password"
        raise Unauthorized("That is not the password. Without it, sign in by `coop login`.")
    if throttle.attempt("code", lambda: links.spend(links.with_code(request.POST.get("code", "")))):
        return "code"
    raise Unauthorized(f"That code is wrong, used or expired. {SPENT}")


def _admit(request: HttpRequest, method: str) -> HttpResponse:
    response = _onward(request)
    devices.sign_in(request, response, method)
    return response


def _onward(request: HttpRequest) -> HttpResponse:
    wanted = request.GET.get("next", "")
    is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None)
    return redirect(wanted if is_ours else "workspace:home")


def _form(request: HttpRequest, refusal: Refused | None = None) -> HttpResponse:
    context = {"refusal": refusal, "has_password": passwords.is_set()}
    return render(request, "signin/signin.html", context, status=refusal.status if refusal else 200)
