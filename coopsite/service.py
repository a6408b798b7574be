"""Having launchd or systemd keep `coop serve` running, as the user who installs it."""

import os
import plistlib
import shlex
import subprocess
import sys
import time
from pathlib import Path

from coopsite import config, home
from fleet.host.durable import write_file
from ledger.wire.refusals import Refused
from ledger.wire.vendors import REGISTRY

# A service starts with none of the shell's environment. Workers get these from the shell that
# installs it, and the rest from a login shell.
PASSED = ("PATH", "LANG", "LC_ALL", "SHELL", *(each.home_variable for each in REGISTRY.values()))

START_LOG = "service.log"
OPEN_FILES = 10_240  # the most that every macOS grants; a job gets 256 unless it asks


class Launchd:
    LABEL = "local.coop"
    note = f"It starts whenever you log in. If it cannot, {START_LOG} in Coop's home says why."

    def __init__(self) -> None:
        self.path = Path.home() / "Library" / "LaunchAgents" / f"{self.LABEL}.plist"
        self._domain = f"gui/{os.getuid()}"

    def definition(self, argv: list[str], environment: dict[str, str]) -> str:
        job = {
            "Label": self.LABEL,
            "ProgramArguments": argv,
            "EnvironmentVariables": environment,
            "WorkingDirectory": str(Path.home()),
            "StandardErrorPath": str(home.folder() / START_LOG),
            "SoftResourceLimits": {"NumberOfFiles": OPEN_FILES},
            "KeepAlive": True,
            "AbandonProcessGroup": True,  # workers outlive Coop
            "ProcessType": "Interactive",  # or they inherit a throttle on CPU and disk
        }
        return plistlib.dumps(job).decode()

    def start(self) -> None:
        self.stop()
        _run("launchctl", "bootstrap", self._domain, str(self.path))

    def stop(self) -> None:
        job = f"{self._domain}/{self.LABEL}"
        _succeeds("launchctl", "bootout", job)
        deadline = time.monotonic() + 30  # bootout may return before the job has gone
        while _succeeds("launchctl", "print", job) and time.monotonic() < deadline:
            time.sleep(0.2)


class Systemd:
    UNIT = "coop.service"
    note = "To keep it running while you are logged out: loginctl enable-linger"

    def __init__(self) -> None:
        configuration = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
        self.path = Path(configuration, "systemd", "user", self.UNIT)

    def definition(self, argv: list[str], environment: dict[str, str]) -> str:
        if agent := os.environ.get("SSH_AUTH_SOCK"):  # launchd sets this by itself
            environment = {**environment, "SSH_AUTH_SOCK": agent}
        lines = [
            "[Unit]",
            "Description=Coop",
            "",
            "[Service]",
            # The colon keeps a $ in a path from being read as a variable.
            "ExecStart=" + " ".join(map(_quoted, [f":{argv[0]}", *argv[1:]])),
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in environment.items()),
            "Restart=always",
            "RestartSec=5",
            "# Workers share this unit's control group, and must outlive Coop.",
            "KillMode=process",
            "OOMPolicy=continue",
            "",
            "[Install]",
            "WantedBy=default.target",
        ]
        return "\n".join(lines) + "\n"

    def start(self) -> None:
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", self.UNIT)
        _run("systemctl", "--user", "restart", self.UNIT)

    def stop(self) -> None:
        _run("systemctl", "--user", "disable", "--now", self.UNIT)


def _quoted(word: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "%": "%%", "\n": "\\n"}
    return f'"{word.translate(str.maketrans(escapes))}"'


def manager() -> Launchd | Systemd:
    return Launchd() if sys.platform == "darwin" else Systemd()


def definition(service: Launchd | Systemd, bind: str, port: int) -> str:
    config.load(home.folder(), {})
    if variables := config.variables(os.environ):
        raise Refused(
            f"A service would not see {', '.join(variables)}. Put the setting in "
            f"{home.folder() / 'config.toml'} and unset the variable."
        )
    argv = [sys.executable, "-P", "-m", "coopsite", "serve", "--bind", bind, "--port", str(port)]
    passed = {name: os.environ[name] for name in PASSED if name in os.environ}
    return service.definition(argv, {**passed, "COOP_HOME": str(home.folder())})


def install(service: Launchd | Systemd, bind: str, port: int) -> None:
    text = definition(service, bind, port)
    is_new = not service.path.exists()
    if is_new and (server := home.running_server()):
        raise Refused(f"Coop is running as process {server['pid']}. Stop it first.")
    home.folder().mkdir(mode=0o700, parents=True, exist_ok=True)  # for the job's errors
    service.path.parent.mkdir(parents=True, exist_ok=True)
    write_file(service.path, text.encode())
    try:
        service.start()
    except Refused:
        if is_new:
            service.path.unlink()
        raise


def uninstall(service: Launchd | Systemd) -> None:
    if not service.path.exists():
        raise Refused(f"No service is installed: there is no {service.path}.")
    service.stop()
    service.path.unlink()


def _succeeds(*argv: str) -> bool:
    return subprocess.run(argv, capture_output=True).returncode == 0


def _run(*argv: str) -> None:
    try:
        subprocess.run(argv, capture_output=True, text=True, check=True)
    except FileNotFoundError:
        raise Refused(f"This machine has no {argv[0]}. Run `coop serve` another way.") from None
    except subprocess.CalledProcessError as error:
        raise Refused(f"`{shlex.join(argv)}` failed: {error.stderr.strip()}") from None
