"""What every request passes first, and every page last."""

from collections.abc import Callable

from django.conf import settings
from django.contrib.messages.storage.cookie import CookieStorage
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponseBase

from control.signin import errors
from control.signin.addresses import came_by_https

Handler = Callable[[HttpRequest], HttpResponseBase]

CONTENT_SECURITY_POLICY = "; ".join(
    (
        "default-src 'self'",
        "img-src 'self' data:",
        "object-src 'none'",
        "frame-src 'none'",
        "frame-ancestors 'none'",
        "base-uri 'none'",
        "form-action 'self'",
    )
)


def front_door(inner: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponseBase:
        try:
            request.get_host()  # Django checks the host only for those who ask
        except DisallowedHost:
            return errors.unknown_host(request)
        response = inner(request)
        response.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        if csrf_cookie := response.cookies.get(settings.CSRF_COOKIE_NAME):
            # Beside an HTTPS proxy loopback stays plain, where Safari drops a secure cookie.
            csrf_cookie["secure"] = came_by_https(request)
        return response

    return handle


class MessageCookie(CookieStorage):
    cookie_name = f"{settings.COOKIE_PREFIX}_messages"
