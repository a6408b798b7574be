"""One bounded log. Whatever a part prints reaches the supervisor, which masks it and keeps it."""

import io
import logging
import multiprocessing
import os
import re
import sys
from logging.handlers import RotatingFileHandler
from multiprocessing.connection import Connection
from pathlib import Path
from urllib.parse import unquote, urlsplit

from coopsite.config import Config
from coopsite.home import SECRET_FILES

Pipe = Connection
LOG_FILE = "coop.log"
FILE_BYTES = 2 * 2**20
OLDER_FILES = 2
LONGEST_LINE = 64 * 1024
FORMAT = "%(asctime)s %(levelname)s %(processName)s: %(message)s"
# A failing view logs its path, and a sign-in link carries its secret there.
SIGN_IN_SECRET = r"(?<=/signin/)[\w-]{16,}"


def write_to(pipe: Pipe | None) -> None:
    """Send a child's output to the supervisor. Without a pipe, it has inherited one."""
    if pipe:
        os.dup2(pipe.fileno(), sys.stdout.fileno())
        os.dup2(pipe.fileno(), sys.stderr.fileno())
    _log_through(logging.StreamHandler())


def _log_through(handler: logging.Handler) -> None:
    logging.basicConfig(format=FORMAT, level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("django.request").setLevel(logging.ERROR)  # a refusal is no news
    for package in ("coopsite", "control", "activity", "fleet", "ledger"):
        logging.getLogger(package).setLevel(logging.INFO)


class _PrivateFile(RotatingFileHandler):
    def _open(self) -> io.TextIOWrapper:
        Path(self.baseFilename).touch(0o600)
        return super()._open()

    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk loses the line and stops nothing."""


class Log:
    """The supervisor's end."""

    def __init__(self, home: Path, config: Config) -> None:
        self.reader, self.writer = multiprocessing.Pipe(duplex=False)
        self._unfinished = b""
        self._secrets = _secrets(home, config)
        self._keepers: list[logging.Handler] = [
            _PrivateFile(home / LOG_FILE, "a", FILE_BYTES, OLDER_FILES, encoding="utf-8")
        ]
        if sys.stderr.isatty():
            self._keepers.append(logging.StreamHandler())
        _log_through(logging.StreamHandler(self))

    def write(self, text: str) -> None:
        record = logging.makeLogRecord({"msg": self._secrets.sub("[secret]", text.rstrip("\n"))})
        for keeper in self._keepers:
            keeper.emit(record)

    def collect(self) -> None:
        """Keep the whole lines that have come, so that no secret is cut in two."""
        if not self.reader.poll():
            return
        text = self._unfinished + os.read(self.reader.fileno(), LONGEST_LINE)
        lines, _, unfinished = text.rpartition(b"\n")
        self._unfinished = unfinished[:LONGEST_LINE]
        if lines:
            self.write(lines.decode(errors="replace"))


def _secrets(home: Path, config: Config) -> re.Pattern[str]:
    password = urlsplit(config.database_url).password or ""
    known = [(home / name).read_text().strip() for name in SECRET_FILES]
    known += [config.telegram_token, password, unquote(password), *config.notify_urls]
    longest_first = sorted(filter(None, known), key=len, reverse=True)
    return re.compile("|".join([*map(re.escape, longest_first), SIGN_IN_SECRET]))
