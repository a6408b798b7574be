"""The Bot API. The token is part of every URL, so no URL reaches an error or a log."""

import logging
import re
from contextlib import ExitStack
from functools import cached_property
from typing import Any

import httpx
from socksio import SOCKSError

from control.telegram.screens import Call, Screen, sending
from ledger.wire.fields import Json

API_URL = "https://api.telegram.org"
BATCH = 100
PATIENCE_SECONDS = 15
TOKEN_IN_URL = re.compile(r"(?<=/bot)\d+(?::|%3A)[^/\s]+")
UNUSABLE_PROXY = (
    "Telegram cannot be reached with Coop's environment. A proxy in all_proxy or https_proxy must "
    "be an http, https or socks5 URL, and SSL_CERT_FILE must name a file of certificates."
)
# An edit that changes nothing, and the answer to a press whose spinner has long stopped.
HARMLESS = ("message is not modified", "query is too old")
ADVICE = {
    401: "Check telegram_token, or run `coop setup telegram`.",
    403: "Open the bot in Telegram, unblock it and press Start.",
    404: "Check telegram_token, or run `coop setup telegram`.",
    409: "Another program receives this bot's updates. Stop it, or set telegram_poll = false.",
}


class BotError(Exception):
    def __init__(self, words: str, status: int = 0, retry_after: float = 0) -> None:
        super().__init__(f"{words.rstrip('.')}. {ADVICE.get(status, '')}".strip())
        self.status = status
        self.retry_after = retry_after

    @property
    def is_passing(self) -> bool:
        """Whether the same request may work later, with nothing mended."""
        return self.status == 429 or not 400 <= self.status < 500


def _without_token(record: logging.LogRecord) -> bool:
    record.msg, record.args = TOKEN_IN_URL.sub("[secret]", record.getMessage()), ()
    return True


logging.getLogger("httpx").addFilter(_without_token)


class Bot:
    def __init__(self, token: str, api_url: str = API_URL) -> None:
        self._token = token
        self._url = f"{api_url.rstrip('/')}/bot{token}"
        self.id = token.partition(":")[0] if ":" in token else ""
        self._open = ExitStack()

    @cached_property
    def _http(self) -> httpx.Client:
        """Made on first use, so that a proxy that cannot be used fails a call and nothing more."""
        try:
            # A proxy may carry TLS, but would read the token in a plain request.
            return self._open.enter_context(httpx.Client(trust_env=self._url.startswith("https:")))
        except (ValueError, OSError, httpx.InvalidURL):  # its words may hold a proxy's password
            raise BotError(UNUSABLE_PROXY) from None

    def close(self) -> None:
        self._open.close()

    def username(self) -> str:
        return str(self._call("getMe", {})["username"])

    def updates(self, offset: int | None, wait: int) -> list[Json]:
        """Telegram forgets every update below `offset`."""
        # Left out, the kinds would be those that an earlier program chose. Empty is the default.
        params: Json = {"offset": offset, "timeout": wait, "allowed_updates": []}
        return list(self._call("getUpdates", params, wait))

    def send(self, chat_id: int, text: str) -> None:
        self.make(sending(chat_id, Screen(text), silent=False))

    def make(self, call: Call) -> Any:
        try:
            return self._call(*call)
        except BotError as error:
            if error.status == 400 and any(words in str(error) for words in HARMLESS):
                return None
            raise

    def _call(self, method: str, params: Json, wait: int = 0) -> Any:
        given = {name: value for name, value in params.items() if value is not None}
        seconds = wait + PATIENCE_SECONDS
        try:
            response = self._http.post(f"{self._url}/{method}", json=given, timeout=seconds)
        except (httpx.HTTPError, httpx.InvalidURL, SOCKSError) as error:
            raise BotError(self._masked(f"Telegram cannot be reached: {error!r}")) from None
        return self._result(response)

    def _result(self, response: httpx.Response) -> Any:
        try:
            answer = dict(response.json())
        except (ValueError, TypeError):
            answer = {}  # a gateway's own page
        if answer.get("ok"):
            return answer["result"]
        words = (
            f"Telegram answered {response.status_code}: {answer.get('description', 'no reason')}"
        )
        retry_after = answer.get("parameters", {}).get("retry_after", 0)
        raise BotError(self._masked(words), response.status_code, retry_after)

    def _masked(self, words: str) -> str:
        return words.replace(self._token, "[secret]")
