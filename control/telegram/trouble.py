"""Why polling fails, left in a file for `coop doctor`, which is another process."""

import contextlib
from pathlib import Path

from django.conf import settings


def note(words: str) -> None:
    with contextlib.suppress(OSError):  # a full disk must not stop the polling
        _file().parent.mkdir(exist_ok=True)
        _file().write_text(words, encoding="utf-8")


def forget() -> None:
    with contextlib.suppress(OSError):
        _file().unlink()


def noted() -> str | None:
    try:
        return _file().read_text(encoding="utf-8") or None
    except FileNotFoundError:
        return None


def _file() -> Path:
    return Path(settings.COOP_HOME, "run", "telegram-trouble")
