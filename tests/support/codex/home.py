"""A scratch home in which the real Codex program talks to a scripted model."""

import json
from pathlib import Path

import psutil
import tomlkit

from tests.support.processes import SYSTEM_PATH, program, until


def prepare(home, model_url, trusted=()):
    """Write HOME/.codex, and give the whole environment to run `codex` with."""
    codex_home = Path(home, ".codex")
    # The daemon copies 400 MB of itself to this place, unless it finds itself there already.
    installed = codex_home / "packages/app-server-daemon/current"
    installed.parent.mkdir(parents=True)
    installed.symlink_to(_package())
    (codex_home / "config.toml").write_text(tomlkit.dumps(_config(model_url, trusted)))
    return {
        "HOME": str(home),
        "PATH": f"{_package() / 'bin'}:{SYSTEM_PATH}",
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
    }


def daemon(home):
    record = Path(home, ".codex/app-server-daemon/daemon.pid")
    return psutil.Process(json.loads(record.read_text())["pid"])


def kill_daemon(home):
    process = daemon(home)
    process.kill()
    until("the daemon to die", lambda: _is_dead(process))


def _is_dead(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
    except psutil.NoSuchProcess:
        return True


def _package():
    """The folder of the native program, which npm's `codex` only starts."""
    launcher = program("codex").resolve()
    if launcher.suffix != ".js":
        return launcher.parents[1]
    return next(launcher.parents[2].glob("**/vendor/*/codex-package.json")).parent


def _config(model_url, trusted):
    provider = {
        "name": "Scripted model",
        "base_url": model_url,
        "wire_api": "responses",
        "request_max_retries": 0,
        "stream_max_retries": 0,
    }
    return {
        "model_provider": "scripted",
        "check_for_update_on_startup": False,
        "model_providers": {"scripted": provider},
        "analytics": {"enabled": False},
        # Both would reach for the network.
        "features": {"daemon_updates": False, "plugins": False},
        "projects": {str(folder): {"trust_level": "trusted"} for folder in trusted},
    }
