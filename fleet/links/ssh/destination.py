"""What the user's ssh configuration says of a target, as `ssh -G` resolves it."""

import getpass
import os
import re
import shlex
import socket
import subprocess

from fleet.links.shapes import HostAway

RESOLVE_SECONDS = 10


class Destination:
    def __init__(self, target: str, ssh_config: str) -> None:
        if not re.fullmatch(r"[^-\s\0][^\s\0]*", target):
            raise HostAway(
                f"{target!r} is not an ssh target. Give an alias, user@host or "
                "ssh://user@host:port, and put any options in your ssh configuration."
            )
        self.target = target
        self._ssh = ["ssh", "-F", os.path.expanduser(ssh_config)] if ssh_config else ["ssh"]
        self._options = _resolve([*self._ssh, "-G", "-T", "--", target])
        self.hostname = self.option("hostname")
        self.port = int(self.option("port"))
        self.user = self.option("user")

    def option(self, name: str) -> str:
        """Empty when it is not set."""
        value = self._options.get(name, [""])[0]
        return "" if value == "none" else value

    def paths(self, name: str) -> list[str]:
        """The files of an option that may be repeated."""
        return [self._path(path) for path in self._options.get(name, []) if path != "none"]

    def known_hosts_files(self) -> list[str]:
        # Several paths share a line, unquoted, and any of them may hold a space.
        lines = (self.option("userknownhostsfile"), self.option("globalknownhostsfile"))
        return [self._path(path) for line in lines for path in re.split(" (?=[/~%])", line) if path]

    def agent(self) -> str:
        """The path of the agent's socket, or empty."""
        named = self._options.get("identityagent", ["SSH_AUTH_SOCK"])[0]
        if re.fullmatch(r"SSH_AUTH_SOCK|\$\w+", named):
            return os.environ.get(named.removeprefix("$"), "")
        return "" if named == "none" else self._path(named)

    def proxy(self) -> list[str]:
        """The program that carries the connection, if any does."""
        if jumps := self.option("proxyjump"):
            earlier, _, last = self._expand(jumps).rpartition(",")
            return [
                *self._ssh,
                *("-o", "BatchMode=yes", "-o", "StrictHostKeyChecking=yes"),
                *(("-J", earlier) if earlier else ()),
                *("-W", f"[{self.hostname}]:{self.port}", f"ssh://{last}"),
            ]
        if command := self.option("proxycommand"):
            return [os.environ.get("SHELL", "/bin/sh"), "-c", f"exec {self._expand(command)}"]
        return []

    def command(self, *options: str) -> str:
        """What the user would type to reach it."""
        return shlex.join([*self._ssh, *options, self.target])

    def _path(self, path: str) -> str:
        return os.path.expanduser(os.path.expandvars(self._expand(path)))

    def _expand(self, text: str) -> str:
        tokens = {
            "%": "%",
            "d": os.path.expanduser("~"),
            "h": self.hostname,
            "i": str(os.getuid()),
            "k": self.option("hostkeyalias") or self.option("host"),
            "L": socket.gethostname().partition(".")[0],
            "l": socket.gethostname(),
            "n": self.option("host") or self.target.rpartition("@")[2],
            "p": str(self.port),
            "r": self.user,
            "u": getpass.getuser(),
        }
        return re.sub("%(.)", lambda token: tokens.get(token[1], token[0]), text)


def ask_openssh(argv: list[str]) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            argv, input="", capture_output=True, errors="surrogateescape", timeout=RESOLVE_SECONDS
        )
    except FileNotFoundError:
        raise HostAway(f"office has no `{argv[0]}`. Install OpenSSH's client there.") from None
    except subprocess.TimeoutExpired:
        raise HostAway(f"`{shlex.join(argv)}` hangs on office. Check your ssh set-up.") from None


def _resolve(argv: list[str]) -> dict[str, list[str]]:
    ran = ask_openssh(argv)
    if ran.returncode:
        raise HostAway(f"ssh does not take the target or its configuration: {ran.stderr.strip()}")
    options: dict[str, list[str]] = {}
    for line in ran.stdout.splitlines():
        name, _, value = line.partition(" ")
        options.setdefault(name, []).append(value)
    return options
