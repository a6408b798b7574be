import re
from dataclasses import fields
from datetime import datetime, time, timedelta
from importlib.resources import files

import pytest

from coopsite import config


def load(home, text="", **environment):
    (home / "config.toml").write_text(text)
    return config.load(home, environment)


def test_the_template_holds_every_default_and_changes_nothing_when_uncommented(tmp_path):
    uncommented, count = re.subn(r"(?m)^# (\w+ = )", r"\1", config.template())
    assert count == len(fields(config.Config))
    assert load(tmp_path, uncommented) == load(tmp_path, config.template()) == config.Config()


def test_the_environment_wins_and_values_may_be_written_as_people_do(tmp_path):
    loaded = load(
        tmp_path,
        '\ufeffowner_name = "아빠"\nchief = "builtin"\npublic_url = "HTTPS://Office.Example:443/"',
        COOP_CHIEF=" External",
        COOP_TELEGRAM_POLL="No",
        COOP_HOME="/elsewhere",
    )
    assert (loaded.owner_name, loaded.chief, loaded.telegram_poll) == ("아빠", "external", False)
    assert loaded.public_url == "https://office.example"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("heartbeat_secs = 1", "heartbeat_secs in .* Did you mean heartbeat_seconds"),
        ("heartbeat_seconds = 0", "heartbeat_seconds in .* above zero"),
        ("heartbeat_seconds = nan", "above zero"),
        ("web_processes = 1.5", "web_processes in .* whole number"),
        ("public_url = 'https://office.example/coop'", "without a path"),
        ("public_url = 'https://office.example:port'", "a valid URL"),
        ("database_url = 'mysql://office/coop'", "starts with postgres://"),
        ("time_zone = 'Seoul'", "time_zone in .* IANA name"),
        ("quiet_hours = '23:00'", "quiet_hours in .* two different times"),
        ("quiet_hours = '23:00-25:00'", "two different times"),
        ("quiet_hours = '23:60-07:00'", "two different times"),
        ("quiet_hours = '0:00-24:00'", "two different times"),
        ("owner_name = ", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, words):
    with pytest.raises(config.BadConfig, match=words):
        load(tmp_path, text)


def test_a_bad_database_url_is_not_quoted(tmp_path):
    with pytest.raises(config.BadConfig, match="%-encoded") as refusal:
        load(tmp_path, COOP_DATABASE_URL="postgres://coop:hunter/2@office/coop")
    assert "hunter" not in str(refusal.value)


@pytest.mark.parametrize("hours", ["00:00-07:00", "24:00 – 7:00", "0~7"])
def test_quiet_hours_as_people_write_them(tmp_path, hours):
    assert load(tmp_path, COOP_QUIET_HOURS=hours).quiet_hours == (time(0), time(7))


def test_the_time_zone_is_offices_unless_one_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "OFFICES_ZONE", files("tzdata") / "zoneinfo/Asia/Seoul")
    assert datetime.now(load(tmp_path).zone).utcoffset() == timedelta(hours=9)
    assert load(tmp_path, "time_zone = 'america/new york'").zone.key == "America/New_York"
