"""The owner's settings: config.toml in COOP_HOME, overridden by COOP_* in the environment."""

import difflib
import json
import math
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from datetime import time
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

# Not the variable TZ, which Django sets to UTC.
OFFICES_ZONE = Path("/etc/localtime")
_HOUR = r"(\d{1,2})(?:[:.](\d\d))?"


class BadConfig(Exception):
    pass


def _words(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("text")
    return value.strip()


def _seconds(value: Any) -> float:
    try:
        seconds = float(str(value))
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= 10**8:
        raise ValueError("a number of seconds above zero")
    return seconds


def _switch(value: Any) -> bool:
    spelled = str(value).strip().lower()
    if spelled not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise ValueError("true or false")
    return spelled in ("true", "yes", "on", "1")


def _url(*schemes: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        url = _words(value).rstrip("/")
        if url.lower().partition("://")[0] not in schemes or "://" not in url:
            raise ValueError("a URL that starts with " + " or ".join(f"{s}://" for s in schemes))
        try:
            urlsplit(url).port  # noqa: B018
        except ValueError:  # whose message would quote a part of the password
            raise ValueError("a valid URL, with any / ? # or [ in a password %-encoded") from None
        return url

    return parse


def _origin(value: Any) -> str:
    parts = urlsplit(_url("http", "https")(value))
    if not parts.hostname or parts.path or parts.query or parts.username:
        raise ValueError("an address without a path, such as https://office.example.ts.net")
    default_port = {"http": ":80", "https": ":443"}[parts.scheme]
    return f"{parts.scheme}://{parts.netloc.lower().removesuffix(default_port)}"


def _chief(value: Any) -> str:
    if (chief := _words(value).lower()) not in ("builtin", "external"):
        raise ValueError("builtin or external")
    return chief


def _file(value: Any) -> str:
    if not (path := Path(_words(value)).expanduser()).is_file():
        raise ValueError("the path of a file that exists")
    return str(path.absolute())


def _user_id(value: Any) -> int:
    if not str(value).strip().isdecimal():
        raise ValueError("a numeric Telegram user id, which `coop setup telegram` finds")
    return int(value)


def _urls(value: Any) -> tuple[str, ...]:
    urls = value.split() if isinstance(value, str) else value
    if not isinstance(urls, list) or not all(isinstance(u, str) and "://" in u for u in urls):
        raise ValueError("a list of Apprise URLs")
    return tuple(url.rstrip(",") for url in urls)


def _count(value: Any) -> int:
    if not str(value).strip().isdecimal() or not 1 <= int(value) <= 32:
        raise ValueError("a whole number from 1 to 32")
    return int(value)


def _zone_name(value: Any) -> str:
    names = {name.lower(): name for name in available_timezones()}
    if not (name := names.get(_words(value).lower().replace(" ", "_"))):
        raise ValueError("an IANA name, such as Asia/Seoul")
    return name


def _hours(value: Any) -> tuple[time, time]:
    wanted = 'two different times of day, such as "23:00-07:00"'
    if not (found := re.fullmatch(rf"{_HOUR}\s*[-–—~]\s*{_HOUR}", _words(value))):
        raise ValueError(wanted)
    numbers = [int(part or 0) for part in found.groups()]
    start, end = numbers[:2], numbers[2:]
    if max(start, end) > [24, 0] or max(numbers) > 59:
        raise ValueError(wanted)
    first, last = (time(hour % 24, minute) for hour, minute in (start, end))
    if first == last:
        raise ValueError(wanted)
    return first, last


def _setting(default: Any, parse: Callable[[Any], Any], about: str, secret: bool = False) -> Any:
    return field(default=default, repr=not secret, metadata={"parse": parse, "about": about})


@dataclass(frozen=True)
class Config:
    database_url: str = _setting(
        "", _url("postgres", "postgresql"), "postgres://…, in place of SQLite here", secret=True
    )
    public_url: str = _setting("", _origin, "What your browser opens behind a tailnet or proxy")
    owner_name: str = _setting("Dad", _words, "What workers call you")
    heartbeat_seconds: float = _setting(1, _seconds, "How often chats are looked at")
    launch_expiry_seconds: float = _setting(600, _seconds, "How long a new chat has to accept")
    idle_reminder_seconds: float = _setting(60, _seconds, "When an idle worker is asked to report")
    obligation_seconds: float = _setting(1800, _seconds, "When the chief looks at a silent worker")
    wait_notice_seconds: float = _setting(60, _seconds, "When you are told of a wait or an error")
    needs_input_seconds: float = _setting(900, _seconds, "When a wait for you is escalated")
    chief: str = _setting("builtin", _chief, "builtin, or external for an agent with a chief token")
    ssh_config: str = _setting("", _file, "A file, as for ssh -F")
    telegram_token: str = _setting("", _words, "Your bot's token", secret=True)
    telegram_user_id: int | None = _setting(None, _user_id, "The one user whom the bot answers")
    telegram_api_url: str = _setting(
        "https://api.telegram.org", _url("https", "http"), "The Bot API's server"
    )
    telegram_poll: bool = _setting(True, _switch, "false when another program gets the updates")
    notify_urls: tuple[str, ...] = _setting((), _urls, "Apprise URLs to notify", secret=True)
    quiet_hours: tuple[time, time] | None = _setting(
        None, _hours, 'When nothing rings, such as "23:00-07:00". One digest follows.'
    )
    time_zone: str = _setting("", _zone_name, "An IANA name, if not office's time zone")
    web_processes: int = _setting(1, _count, "How many processes answer requests")
    task_clusters: int = _setting(1, _count, "How many clusters of four task workers run")

    @cached_property
    def zone(self) -> ZoneInfo:
        """The owner's time zone, in which his hours and days are meant."""
        if self.time_zone or not OFFICES_ZONE.exists():
            return ZoneInfo(self.time_zone or "UTC")
        with OFFICES_ZONE.open("rb") as file:
            return ZoneInfo.from_file(file)


def template() -> str:
    """A config.toml that changes nothing: every setting at its default, commented out."""
    lines = [
        "# Coop's settings. To change one, remove its # and restart Coop.",
        "# The same name in capitals after COOP_ in the environment wins.",
    ]
    for setting in fields(Config):
        default = json.dumps("" if setting.default is None else setting.default)
        lines += ["", f"## {setting.metadata['about']}", f"# {setting.name} = {default}"]
    return "\n".join(lines) + "\n"


# Variables of Coop's that are not settings.
OTHER_VARIABLES = ("COOP_HOME", "COOP_WORKER")


def variables(environment: Mapping[str, str]) -> list[str]:
    """The names in an environment that are meant as settings."""
    return [
        name for name in environment if name.startswith("COOP_") and name not in OTHER_VARIABLES
    ]


def load(home: Path, environment: Mapping[str, str]) -> Config:
    path = home / "config.toml"
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
    except ValueError as error:
        raise BadConfig(f"{path} is not valid TOML: {error}") from None
    given = {key: (value, f"{key} in {path}") for key, value in written.items()}
    for variable in variables(environment):
        given[variable.removeprefix("COOP_").lower()] = (environment[variable], variable)
    return Config(
        **{key: _parse(key, value, where) for key, (value, where) in given.items() if value != ""}
    )


def _parse(key: str, value: Any, where: str) -> Any:
    parsers = {setting.name: setting.metadata["parse"] for setting in fields(Config)}
    if key not in parsers:
        near = difflib.get_close_matches(key.lower(), parsers, n=1)
        hint = f"Did you mean {near[0]}?" if near else f"The settings are {', '.join(parsers)}."
        raise BadConfig(f"{where} is not a setting. {hint}")
    try:
        return parsers[key](value)
    except ValueError as error:
        raise BadConfig(f"{where} must be {error}.") from None
