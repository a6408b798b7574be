"""The address at which a browser sees Coop, which a proxy may have changed on the way."""

from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest


def is_local_only(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")


def came_by_https(request: HttpRequest) -> bool:
    """A proxy need not say so: the browser's Origin, or the name that it asked for, tells."""
    public = settings.COOP.public_url
    signs = (request.headers.get("Origin"), f"https://{request.get_host()}")
    return request.is_secure() or (public.startswith("https:") and public in signs)


def is_own_origin(origin: str, host: str, https: bool) -> bool:
    """The whole origin counts: another port on this machine is another program."""
    direct = f"{'https' if https else 'http'}://{host.lower()}"
    return bool(origin) and origin in (direct, settings.COOP.public_url)
