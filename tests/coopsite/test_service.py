import os
import plistlib
import shutil
import subprocess

import pytest

from coopsite import service
from ledger.wire.refusals import Refused
from tests.support.server import Server

AWKWARD = '/opt/my "tools"/100%/$x/도구'


@pytest.fixture
def home(tmp_path, monkeypatch):
    for variable in ("COOP_DATABASE_URL", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("COOP_HOME", str(tmp_path / "coop"))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "not for a file")
    return tmp_path


def test_the_launchd_job_has_the_shells_path_and_spares_workers(home, monkeypatch):
    monkeypatch.setenv("PATH", AWKWARD)
    job = plistlib.loads(service.definition(service.Launchd(), "::1", 9000).encode())
    assert job["ProgramArguments"][-5:] == ["serve", "--bind", "::1", "--port", "9000"]
    assert job["EnvironmentVariables"]["PATH"] == AWKWARD
    assert job["EnvironmentVariables"]["COOP_HOME"] == str(home / "coop")
    assert "ANTHROPIC_API_KEY" not in job["EnvironmentVariables"]
    assert job["KeepAlive"] is job["AbandonProcessGroup"] is True
    assert job["StandardErrorPath"] == str(home / "coop" / "service.log")
    assert job["SoftResourceLimits"]["NumberOfFiles"] > 256


def test_the_systemd_unit_has_the_shells_path_and_spares_workers(home, monkeypatch):
    analyze = shutil.which("systemd-analyze")
    monkeypatch.setenv("PATH", AWKWARD)
    text = service.definition(service.Systemd(), "127.0.0.1", 8470)
    assert r'Environment="PATH=/opt/my \"tools\"/100%%/$x/도구"' in text
    assert "\nKillMode=process\n" in text
    if analyze:
        (unit := home / "coop.service").write_text(text)
        checked = subprocess.run([analyze, "verify", unit], capture_output=True, text=True)
        assert checked.returncode == 0
        assert "coop.service" not in checked.stderr


def test_a_setting_that_the_service_would_miss_is_refused(home, monkeypatch):
    monkeypatch.setenv("COOP_DATABASE_URL", "postgres://office/coop")
    with pytest.raises(Refused, match="would not see COOP_DATABASE_URL"):
        service.install(service.Systemd(), "127.0.0.1", 8470)
    assert os.listdir(home) == []


def test_a_machine_without_the_manager_is_told_so(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    with pytest.raises(Refused, match="has no systemctl"):
        service.install(service.Systemd(), "127.0.0.1", 8470)
    assert not service.Systemd().path.exists()


@pytest.mark.live
def test_a_worker_cannot_change_coop_itself(scratch):
    server = Server(scratch, env={"COOP_WORKER": "1", "PATH": scratch})
    for argv in (["service", "install"], ["restore", "old", "--yes"], ["move-to-postgres"]):
        ran = server.coop(*argv)
        assert ran.returncode == 1
        assert "A worker cannot" in ran.stderr
