from collections.abc import Collection

from ledger.wire.run_options import EFFORTS, RunOptions


def launch_effort(requested: str | None, supported: Collection[str]) -> str | None:
    """The level to launch with: the one asked for, or else the highest supported one below it."""
    ceiling = EFFORTS.index(requested or RunOptions().effort)
    return next((level for level in reversed(EFFORTS[: ceiling + 1]) if level in supported), None)
