"""The services in `notify_urls`, reached through Apprise."""

import logging
from dataclasses import dataclass, field

from django.conf import settings
from django.utils.crypto import salted_hmac

from activity.notify.channels import Notice, NotSent

SEND_SECONDS = 30
TONES = {"accepted": "info", "result": "success", "failure": "failure"}


@dataclass(frozen=True)
class Service:
    url: str = field(repr=False)

    @property
    def name(self) -> str:
        """A URL is a secret, so only its scheme shows."""
        digest = salted_hmac(__name__, self.url, algorithm="sha256").hexdigest()
        return f"{self.url.partition('://')[0]}:{digest[:12]}"

    def send(self, notice: Notice) -> None:
        if notice.hushed:
            return
        import apprise  # slow to import, and most owners have no such service

        logging.getLogger("apprise").propagate = False  # its lines quote URLs
        services = apprise.Apprise()
        if not services.add(self.url):
            raise NotSent("Apprise does not understand this URL. Correct it in notify_urls.")
        room = services[0].body_maxlen - len(notice.heading) - 2
        taken = services.notify(
            title=notice.heading,
            body=_fitted(notice.text, room),
            body_format=apprise.NotifyFormat.TEXT,
            notify_type=TONES.get(notice.type, "warning"),
            timeout=SEND_SECONDS,
        )
        if not taken:
            raise NotSent("The service did not take it. `apprise -vv -b test URL` shows why.")


def channels() -> list[Service]:
    return [Service(url) for url in settings.COOP.notify_urls]


def _fitted(text: str, room: int) -> str:
    """Cut the quotation and keep the last line, which says where to answer."""
    room = max(room, 40)
    if len(text) <= room:
        return text
    last_line = text.rpartition("\n")[2]
    ending = f"…\n{last_line}" if len(last_line) < room // 2 else "…"
    return text[: room - len(ending)] + ending
