"""Signing in with what needs no typing: nothing at all, an agent, key files and certificates."""

import contextlib
import io
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from paramiko import ECDSAKey, Ed25519Key, PKey, RSAKey, SSHException, Transport
from paramiko.agent import AgentKey, AgentSSH
from paramiko.pkey import PublicBlob, UnknownKeyType

from fleet.host import sockets
from fleet.links.shapes import HostAway
from fleet.links.ssh.destination import Destination

AGENT_SECONDS = 10
APPLES_SSH_ADD = "/usr/bin/ssh-add"  # Homebrew's knows no Keychain
# TypeError is how a key with a passphrase is refused.
UNUSABLE = (OSError, ValueError, TypeError, SSHException, UnknownKeyType, UnsupportedAlgorithm)


def sign_in(transport: Transport, destination: Destination) -> None:
    with contextlib.suppress(SSHException):
        transport.auth_none(destination.user)  # Tailscale SSH knows the caller already
    if transport.is_authenticated():
        return
    if not transport.is_active():
        raise EOFError
    locked = _offer_keys(transport, destination)
    if locked and not transport.is_authenticated() and _load_keychain(destination.agent()):
        locked = _offer_keys(transport, destination)
    if not transport.is_authenticated():
        raise HostAway(_refusal(destination, locked))


def _offer_keys(transport: Transport, destination: Destination) -> list[str]:
    """Gives the key files that need a passphrase."""
    with _agent_keys(destination.agent()) as held:
        identities = _Identities(destination, held)
        for key in identities.offers():
            with contextlib.suppress(SSHException, OSError):
                transport.auth_publickey(destination.user, key)
            if transport.is_authenticated():
                break
    return identities.locked


def _load_keychain(agent: str) -> bool:
    """Apple's ssh unlocks a key from the Keychain as it needs it, so after a reboot the agent is
    empty. This asks for nothing: it loads only the keys whose passphrases are stored."""
    if sys.platform != "darwin" or not agent:
        return False
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(
            [APPLES_SSH_ADD, "--apple-load-keychain"],
            env={**os.environ, "SSH_AUTH_SOCK": agent},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=AGENT_SECONDS,
        )
    return True


def _refusal(destination: Destination, locked: list[str]) -> str:
    unlock = f" Coop cannot unlock {', '.join(locked)}: `ssh-add` it." if locked else ""
    return (
        f"The host refused every key for {destination.user}.{unlock} Make "
        f"`{destination.command('-o', 'BatchMode=yes')}` work on office, for instance with "
        "`ssh-copy-id`."
    )


class _Identities:
    def __init__(self, destination: Destination, held: tuple[AgentKey, ...]) -> None:
        self.locked: list[str] = []
        # An agent lists a certified key twice, and signs as the bare one.
        self._held = [key for key in held if "-cert-" not in key.name]
        self._files = destination.paths("identityfile")
        self._only_files = destination.option("identitiesonly") == "yes"
        beside = [f"{path.removesuffix('.pub')}-cert.pub" for path in self._files]
        named = filter(None, map(_public_key, destination.paths("certificatefile") or beside))
        self._certified = [*named, *filter(None, (_parsed(key.name, key.blob) for key in held))]

    def offers(self) -> Iterator[PKey]:
        """Each key with each of its certificates, and then bare."""
        for key in {key.asbytes(): key for key in self._keys()}.values():
            for certificate in [*self._certificates(key), None]:
                key.public_blob = certificate
                yield key

    def _keys(self) -> Iterator[PKey]:
        # Named keys go first, since a server allows few tries.
        yield from filter(None, map(self._key_of, filter(os.path.exists, self._files)))
        if not self._only_files:
            yield from self._held

    def _key_of(self, path: str) -> PKey | None:
        public = _public_key(f"{path}.pub") or _public_key(path)
        for key in self._held:
            if public and key.asbytes() == public.asbytes():
                return key
        try:
            return private_key(path)
        except UNUSABLE:
            self.locked.append(path)
            return None

    def _certificates(self, key: PKey) -> list[PublicBlob]:
        own = (each.public_blob for each in self._certified if each.asbytes() == key.asbytes())
        return list(filter(None, own))


def private_key(path: str) -> PKey:
    """Read by cryptography: paramiko's own parser fails on keys that happen to need no padding."""
    data = Path(path).read_bytes()
    if b"OPENSSH PRIVATE KEY" in data:
        key: object = serialization.load_ssh_private_key(data, None)
    else:
        key = serialization.load_pem_private_key(data, None)
    if isinstance(key, rsa.RSAPrivateKey):
        return RSAKey(key=key)
    if isinstance(key, ec.EllipticCurvePrivateKey):
        return ECDSAKey(vals=(key, key.public_key()))
    if isinstance(key, ed25519.Ed25519PrivateKey):
        form = serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH
        text = key.private_bytes(*form, serialization.NoEncryption()).decode()
        return Ed25519Key(file_obj=io.StringIO(text))
    raise ValueError(f"{path} is a kind of key that paramiko cannot use")


def _public_key(path: str) -> PKey | None:
    try:
        blob = PublicBlob.from_file(path)
    except UNUSABLE:
        return None
    return _parsed(blob.key_type, blob.key_blob)


def _parsed(kind: str, blob: bytes) -> PKey | None:
    """A certificate gives its key, with itself as `public_blob`."""
    try:
        return PKey.from_type_string(kind.removesuffix("-cert-v01@openssh.com"), blob)
    except UNUSABLE:
        return None


@contextlib.contextmanager
def _agent_keys(path: str) -> Iterator[tuple[AgentKey, ...]]:
    agent = AgentSSH()
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError, SSHException):
            # paramiko's own Agent reaches only SSH_AUTH_SOCK, and has no deadline.
            connection = stack.enter_context(sockets.connect(path, AGENT_SECONDS))
            agent._connect(connection)  # type: ignore[attr-defined]
        yield agent.get_keys()
