"""The environment that the user's own terminal would give a program."""

from __future__ import annotations

import contextlib
import json
import os
import pwd
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile

from ledger.wire.vendors import REGISTRY

USUAL_FOLDERS = (
    "~/.local/bin",
    *(folder for vendor in REGISTRY.values() for folder in vendor.program_folders),
    "~/.npm-global/bin",
    "~/.bun/bin",
    "~/.volta/bin",
    "/opt/homebrew/bin",
    "/usr/local/bin",
    "/usr/bin",
    "/bin",
)
# Coop's own, those of a chat from which Coop was started, and a shell's notes to itself.
WITHHELD = {
    "DJANGO_SETTINGS_MODULE",
    *(vendor.chat_variable for vendor in REGISTRY.values()),
    *(name for vendor in REGISTRY.values() for name in vendor.inside_variables),
    "OLDPWD",
    "PWD",
    "SHLVL",
    "_",
}
# A Mac's /usr/bin/python3 is a stub that sets these, and a worker's compiler would obey them.
SET_BY_STUB = {"SDKROOT", "CPATH", "LIBRARY_PATH", "MANPATH"}
LOGIN_SECONDS = 4
MARK = "coop-environment:"
PRINT_ENVIRONMENT = f'import json, os; print(); print("{MARK}" + json.dumps(dict(os.environ)))'


class Environment:
    """The login shell's. Where Coop was started in a terminal, that terminal has the last word."""

    def __init__(self, on_office: bool, scratch: str) -> None:
        self._scratch = scratch
        foreign = SET_BY_STUB if sys.platform == "darwin" and not on_office else set()
        inherited = {name: os.environ[name] for name in os.environ.keys() - foreign}
        self._inherited = _without_withheld(inherited)
        self.variables = self._learn(on_office)

    def which(self, program: str) -> str | None:
        return shutil.which(program, path=self.variables["PATH"])

    def _learn(self, on_office: bool) -> dict[str, str]:
        # Many people set PATH only for interactive shells; some of those never reach a prompt.
        login = self._ask_login_shell("-i") or self._ask_login_shell()
        first, second = (self._inherited, login) if on_office else (login, self._inherited)
        folders = [
            *first.get("PATH", "").split(":"),
            *second.get("PATH", "").split(":"),
            *map(os.path.expanduser, USUAL_FOLDERS),
        ]
        path = ":".join(dict.fromkeys(filter(os.path.isabs, folders)))
        # A service has no TERM, and its SSH_AUTH_SOCK is the system's, which a profile may replace.
        last_word = self._inherited if on_office and "TERM" in self._inherited else login
        return {**self._inherited, **login, **last_word, "PATH": path}

    def _ask_login_shell(self, *flags: str) -> dict[str, str]:
        with contextlib.suppress(OSError, KeyError, ValueError):
            for line in self._login_shell_output(flags).splitlines():
                if line.startswith(MARK.encode()):
                    return _without_withheld(json.loads(line[len(MARK) :]))
        return {}

    def _login_shell_output(self, flags: tuple[str, ...]) -> bytes:
        shell = self._inherited.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell
        command = shlex.join([sys.executable, "-ISc", PRINT_ENVIRONMENT])
        with tempfile.TemporaryFile(dir=self._scratch) as output:
            process = subprocess.Popen(
                # Every shell takes a dash before its name to mean a login; csh refuses `-l -c`.
                [f"-{os.path.basename(shell)}", *flags, "-c", command],
                executable=shell,
                env=self._inherited,
                stdout=output,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            try:
                process.wait(LOGIN_SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            output.seek(0)
            return output.read()


def _without_withheld(variables: dict[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in variables.items()
        if name not in WITHHELD and not name.startswith("COOP_")
    }
