"""Codex, driven through its app server and read from its rollouts."""

from fleet.vendors.codex.authors import typed_turn

__all__ = ["typed_turn"]


def __getattr__(name: str) -> object:
    """VENDOR loads on first use, so that `typed_turn` alone starts quickly."""
    if name != "VENDOR":
        raise AttributeError(name)
    from fleet.vendors.codex.vendor import VENDOR

    return VENDOR
