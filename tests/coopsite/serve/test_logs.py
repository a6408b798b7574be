import logging
import os

import pytest

from coopsite import home
from coopsite.config import Config
from coopsite.serve import logs


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "FILE_BYTES", 1000)
    monkeypatch.setattr(logs, "_log_through", logging.Handler.close)  # pytest keeps its handlers
    for name in home.SECRET_FILES:
        (tmp_path / name).write_text(f"the-{name}\n")
    return logs.Log(tmp_path, Config(database_url="postgres://coop:p%40ss-word@office/coop"))


def test_the_log_stays_bounded_and_private(log, tmp_path):
    for number in range(1000):
        log.write(f"line {number}: 100% %s\n")
    files = list(tmp_path.glob("coop.log*"))
    assert len(files) == logs.OLDER_FILES + 1
    assert all(file.stat().st_size <= 1000 and file.stat().st_mode & 0o77 == 0 for file in files)
    assert (tmp_path / "coop.log").read_text().endswith("line 999: 100% %s\n")


def test_secrets_are_masked_even_when_they_arrive_in_pieces(log, tmp_path):
    for piece in (b"a the-operator", b".token b p@ss-word\nc p%40ss", b"-word\n"):
        os.write(log.writer.fileno(), piece)
        log.collect()
    assert (tmp_path / "coop.log").read_text() == "a [secret] b [secret]\nc [secret]\n"
