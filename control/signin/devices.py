"""Signed-in browsers, each known by a cookie."""

import contextlib
import secrets
from collections.abc import Mapping
from datetime import datetime, timedelta

from django.conf import settings
from django.db import OperationalError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase

from control.api.tokens import hashed
from control.models import Device
from control.signin.addresses import came_by_https
from ledger import clock
from ledger.commands.core import Origin, command, record

LIFETIME = timedelta(days=90)
# Use is noted this often at most, so that reading a page is seldom a write.
NOTED_EVERY = timedelta(hours=1)

# In order: most browsers also claim to be the later ones.
BROWSERS = {
    "Edg": "Edge",
    "SamsungBrowser": "Samsung Internet",
    "Firefox": "Firefox",
    "FxiOS": "Firefox",
    "Chrome": "Chrome",
    "CriOS": "Chrome",
    "Safari": "Safari",
}
SYSTEMS = ("iPhone", "iPad", "Android", "Mac", "Windows", "Linux")


def signed_in() -> QuerySet[Device]:
    return Device.objects.filter(last_used_at__gt=_lapsed_before())


def _lapsed_before() -> datetime:
    return clock.now() - LIFETIME - NOTED_EVERY


def holding(cookies: Mapping[str, str]) -> Device | None:
    if not (secret := cookies.get(settings.DEVICE_COOKIE_NAME)):
        return None
    return Device.objects.filter(
        secret_hash=hashed(secret), last_used_at__gt=_lapsed_before()
    ).first()


@command
def sign_in(request: HttpRequest, response: HttpResponseBase, method: str) -> None:
    origin = Origin(settings.COOP.owner_name, "signin")
    if former := holding(request.COOKIES):
        former.delete()
    Device.objects.exclude(pk__in=signed_in()).delete()
    secret = secrets.token_urlsafe(32)
    device = Device.objects.create(
        name=_name(request.headers.get("User-Agent", "")),
        secret_hash=hashed(secret),
        https=came_by_https(request),
        created_at=clock.now(),
        last_used_at=clock.now(),
    )
    record(origin, "signed_in", device, name=device.name, method=method)
    _set_cookie(response, device, secret)


@command
def sign_out(origin: Origin, devices: QuerySet[Device]) -> None:
    for device in devices:
        record(origin, "signed_out", device, name=device.name)
        device.delete()


def note_use(device: Device, request: HttpRequest, response: HttpResponseBase) -> None:
    if clock.now() - device.last_used_at < NOTED_EVERY:
        return
    with contextlib.suppress(OperationalError):  # a full disk must not close the pages too
        if Device.objects.filter(pk=device.pk).update(last_used_at=clock.now()):
            _set_cookie(response, device, request.COOKIES[settings.DEVICE_COOKIE_NAME])


def _set_cookie(response: HttpResponseBase, device: Device, secret: str) -> None:
    response.set_cookie(
        settings.DEVICE_COOKIE_NAME,
        secret,
        max_age=LIFETIME + NOTED_EVERY,
        secure=device.https,
        httponly=True,
        samesite="Lax",
    )


def _name(user_agent: str) -> str:
    browser = next((name for mark, name in BROWSERS.items() if mark in user_agent), "A browser")
    system = next((name for name in SYSTEMS if name in user_agent), None)
    return f"{browser} on {system}" if system else browser
