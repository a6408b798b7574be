"""A real sshd as a fleet host, behind a loopback relay that a test can cut, hang and mend.

with FleetHost(scratch, "laptop", env) as laptop:
    ...  # ssh_config = str(laptop.ssh_config), target = laptop.alias, home = laptop.home
"""

import contextlib
import getpass
import os
import shlex
import socket
import subprocess
import threading
from pathlib import Path

from fleet.host.channel import in_background
from fleet.host.sockets import hang_up
from tests.support.links import script
from tests.support.processes import SYSTEM_PATH, program


def make_key(path, kind="ed25519", passphrase=""):
    """Make a key pair, in place of any that is there, and give its public line."""
    path.unlink(missing_ok=True)
    keygen = [program("ssh-keygen"), "-q", "-t", kind, "-N", passphrase, "-C", "", "-f", path]
    subprocess.run([*keygen, *(["-b", "2048"] if kind == "rsa" else [])], check=True)
    return Path(f"{path}.pub").read_text()


class FleetHost:
    """`env` is what the host's login shell exports; its HOME, if any, is the host's home.

    A command over ssh has none of it, and only `python3` (3.9) on its PATH. Hosts in one `folder`
    share one `ssh_config`. Every connection reads the files under `etc` afresh.
    """

    def __init__(self, folder, alias="laptop", env=None):
        env = {name: str(value) for name, value in (env or {}).items()}
        self.alias = alias
        self.home = Path(env.get("HOME") or folder / f"{alias}-home")
        self.etc = folder / "ssh" / alias
        self.ssh_config = folder / "ssh_config"
        self.python = self.etc / "bin" / "python3"
        self._relay = Relay(self._start_sshd)
        self._daemons = []
        self.port = self._relay.port
        self.cut, self.hang, self.mend = self._relay.cut, self._relay.hang, self._relay.mend
        self.abandon = self._relay.abandon
        self._furnish(env)
        self._configure_sshd()
        self._configure_ssh()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._relay.close()
        for daemon in self._daemons:
            daemon.kill()
            daemon.wait()

    def _furnish(self, env):
        self.home.mkdir(parents=True, exist_ok=True)
        self.python.parent.mkdir(parents=True)
        self.python.symlink_to(program("python3.9").resolve())
        env["PATH"] = f"{self.python.parent}:{env.get('PATH', SYSTEM_PATH)}"
        exports = (f"export {name}={shlex.quote(value)}\n" for name, value in env.items())
        (self.home / ".profile").write_text("".join(exports))
        bare = [f"HOME={self.home}", f"PATH={self.python.parent}", f"USER={getpass.getuser()}"]
        script(
            self.etc / "session",
            f"cd {shlex.quote(str(self.home))}\n"
            f'exec env -i {shlex.join(bare)} SHELL=/bin/sh /bin/sh -c "$SSH_ORIGINAL_COMMAND"',
        )

    def _configure_sshd(self):
        if os.getuid() == 0:
            os.makedirs("/run/sshd", 0o755, exist_ok=True)  # as root, sshd insists on it
        host_key = make_key(self.etc / "host_key")
        (self.etc / "known_hosts").write_text(f"[127.0.0.1]:{self.port} {host_key}")
        (self.etc / "authorized_keys").write_text(make_key(self.etc / "user_key"))
        (self.etc / "sshd_config").write_text(
            f'HostKey "{self.etc}/host_key"\n'
            f'AuthorizedKeysFile "{self.etc}/authorized_keys"\n'
            f'ForceCommand "{self.etc}/session"\n'
            # Keeps the account's real shell and sshd away from its real home.
            f'SetEnv "HOME={self.etc}"\nPermitUserRC no\n'
            "StrictModes no\nUsePAM no\nPasswordAuthentication no\n"
            "KbdInteractiveAuthentication no\n"
        )

    def _configure_ssh(self):
        self.ssh_config.write_text(f'Include "{self.etc.parent}/*/config"\n')
        (self.etc / "config").write_text(
            f"Host {self.alias}\nHostName 127.0.0.1\nPort {self.port}\n"
            f'IdentityFile "{self.etc}/user_key"\nIdentitiesOnly yes\n'
            f'UserKnownHostsFile "{self.etc}/known_hosts"\nGlobalKnownHostsFile none\n'
        )

    def _start_sshd(self):
        ours, theirs = socket.socketpair()
        argv = [program("sshd"), "-i", "-f", self.etc / "sshd_config", "-E", self.etc / "log"]
        with theirs:
            streams = {"stdin": theirs, "stdout": theirs, "stderr": subprocess.DEVNULL}
            self._daemons.append(subprocess.Popen(argv, env={"HOME": str(self.etc)}, **streams))
        return ours


class Relay:
    def __init__(self, connect):
        self._connect = connect
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._lock = threading.Lock()
        self._sockets = []
        self._is_cut = False
        self._flowing = threading.Event()
        self._flowing.set()
        self._gates = [self._flowing]
        in_background(self._accept)

    def cut(self):
        """Close every connection, and each new one until `mend`."""
        with self._lock:
            self._is_cut = True
            while self._sockets:
                hang_up(self._sockets.pop())

    def hang(self):
        """Pass nothing until `mend`, not even a close."""
        self._flowing.clear()

    def mend(self):
        self._is_cut = False
        self._flowing.set()

    def abandon(self):
        """Present connections pass nothing ever again, as after a change of network."""
        self.hang()
        self._flowing = threading.Event()
        self._gates.append(self._flowing)
        self.mend()

    def close(self):
        self.cut()
        hang_up(self._listener)
        for gate in self._gates:
            gate.set()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                self._admit(self._listener.accept()[0])

    def _admit(self, client):
        with self._lock:
            if self._is_cut:
                hang_up(client)
                return
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            server = self._connect()
            self._sockets += [client, server]
        in_background(self._pass, client, server, self._flowing)
        in_background(self._pass, server, client, self._flowing)

    def _pass(self, source, sink, flowing):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                flowing.wait()
                sink.sendall(data)
        flowing.wait()
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
