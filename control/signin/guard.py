"""What keeps pages, fragments and sockets to the owner."""

import functools
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase, parse_cookie
from django.http.request import split_domain_port, validate_host
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.cache import add_never_cache_headers

from control.models import Device
from control.signin import devices, errors
from control.signin.addresses import is_own_origin
from ledger.commands.core import Origin

View = Callable[..., HttpResponseBase]


def owner_only(view: View) -> View:
    @functools.wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not (device := device_of(request)):
            return _turn_away(request)
        response = view(request, *args, **kwargs)
        devices.note_use(device, request, response)
        add_never_cache_headers(response)
        return response

    return guarded


def device_of(request: HttpRequest) -> Device | None:
    known = vars(request)
    if "device" not in known:
        known["device"] = devices.holding(request.COOKIES)
    device: Device | None = known["device"]
    return device


def origin_of(request: HttpRequest) -> Origin:
    door = "admin" if request.path.startswith(reverse("admin:index")) else "workspace"
    return Origin(settings.COOP.owner_name, door)


def admits_socket(scope: Mapping[str, Any]) -> bool:
    """Whether an ASGI WebSocket comes from one of Coop's own pages, on a signed-in device."""
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    host = headers.get("host", "")
    return (
        validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
        and is_own_origin(headers.get("origin", ""), host, scope.get("scheme") == "wss")
        and devices.holding(parse_cookie(headers.get("cookie", ""))) is not None
    )


def _turn_away(request: HttpRequest) -> HttpResponseBase:
    """A script would follow a redirect, and put the sign-in page where it expected a fragment."""
    scripted = "HX-Request" in request.headers or request.headers.get("Sec-Fetch-Dest") == "empty"
    if scripted or request.method not in ("GET", "HEAD"):
        return errors.signed_out(request)
    wanted = request.get_full_path()
    query = "" if wanted == "/" else f"?{urlencode({'next': wanted})}"
    return redirect(reverse("signin:in") + query)
