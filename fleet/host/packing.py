"""Bytes inside JSON."""

from base64 import b64decode, b64encode


def pack(data: bytes) -> str:
    return b64encode(data).decode()


def unpack(text: str) -> bytes:
    return b64decode(text)
