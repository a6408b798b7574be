"""Whether a host's key is one that the user has accepted. Coop never accepts one itself."""

import os
import shlex
import time
from base64 import b64encode
from collections.abc import Sequence
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from paramiko import PKey

from fleet.links.shapes import HostAway
from fleet.links.ssh.destination import Destination, ask_openssh

PLAIN, AUTHORITY, REVOKED = "", "@cert-authority", "@revoked"


class Entry(NamedTuple):
    marker: str
    kind: str
    key: str  # in base64
    file: str


class KnownHost:
    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        alias, files = destination.option("hostkeyalias"), destination.known_hosts_files()
        self._bare_name = self._name = alias or destination.hostname
        if not alias and destination.port != 22:
            self._name = f"[{destination.hostname}]:{destination.port}"
        self._entries = _look_up(self._name, files)
        # As in ssh, an entry without the port can vouch for a key, but not call one changed.
        self._vouching = self._entries or _look_up(self._bare_name, files)

    def algorithms(self, supported: Sequence[str]) -> tuple[str, ...]:
        """In the order that makes the host show a key of a kind that is known for it."""
        kinds = {entry.kind for entry in self._vouching if entry.marker == PLAIN}
        known = [name for name in supported if ("ssh-rsa" if "rsa" in name else name) in kinds]
        certified = [f"{name}-cert-v01@openssh.com" for name in supported if self._keys(AUTHORITY)]
        return tuple(dict.fromkeys([*certified, *known, *supported]))

    def check(self, key: PKey) -> None:
        if key.get_base64() in self._keys(REVOKED):
            raise HostAway(f"The host's key ({key.fingerprint}) is revoked. Give it a new one.")
        if key.get_base64() not in self._keys(PLAIN) and not self._is_certified(key):
            raise HostAway(self._refusal(key))

    def _keys(self, marker: str) -> set[str]:
        return {entry.key for entry in self._vouching if entry.marker == marker}

    def _is_certified(self, key: PKey) -> bool:
        certificate = _signed_certificate(key)
        return (
            certificate is not None
            and _authority(certificate) in self._keys(AUTHORITY) - self._keys(REVOKED)
            and certificate.type is serialization.SSHCertificateType.HOST
            and certificate.valid_after <= time.time() < certificate.valid_before
            and not certificate.critical_options
            and self._is_named(certificate.valid_principals)
        )

    def _is_named(self, principals: list[bytes]) -> bool:
        return not principals or self._bare_name.encode() in principals

    def _refusal(self, key: PKey) -> str:
        login = self._destination.command("-o", "StrictHostKeyChecking=ask")
        accept = f"run `{login}` on office, and accept the key if its fingerprint is right."
        files = [entry.file for entry in self._entries if entry.marker == PLAIN]
        if not files:
            return f"The host key ({key.fingerprint}) is unknown. To trust it, {accept}"
        forget = shlex.join(["ssh-keygen", "-R", self._name, "-f", files[0]])
        return (
            f"The host key has changed (it is now {key.fingerprint}), so this may be another "
            f"machine. If you expected that, run `{forget}`, then {accept}"
        )


def _look_up(name: str, files: list[str]) -> list[Entry]:
    """By ssh-keygen, which knows hashed names, patterns and negations."""
    entries = []
    for file in filter(os.path.isfile, files):
        for line in ask_openssh(["ssh-keygen", "-F", name, "-f", file]).stdout.splitlines():
            words = line.split() if line.startswith("@") else [PLAIN, *line.split()]
            if len(words) >= 4 and not line.startswith("#"):
                entries.append(Entry(words[0], words[2], words[3], file))
    return entries


def _signed_certificate(key: PKey) -> serialization.SSHCertificate | None:
    if key.public_blob is None:
        return None
    line = key.public_blob.key_type.encode() + b" " + b64encode(key.public_blob.key_blob)
    try:
        certificate = serialization.load_ssh_public_identity(line)
        assert isinstance(certificate, serialization.SSHCertificate)
        certificate.verify_cert_signature()
    except (ValueError, InvalidSignature, UnsupportedAlgorithm):
        return None
    return certificate


def _authority(certificate: serialization.SSHCertificate) -> str:
    form = serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH
    return certificate.signature_key().public_bytes(*form).split()[1].decode()
