"""What the set-ups share: reading a file of settings, showing changes, and asking."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from control.client.cli.frame import Cli, Failed
from control.client.cli.terminal import indented, one_line
from control.client.transport import Json

T = TypeVar("T")
NEEDS_YES = "Nothing was changed. Run it again with --yes, or in a terminal."


def text_of(path: Path) -> str:
    """With its own line endings. A missing file is an empty one."""
    return path.read_bytes().decode("utf-8-sig") if path.exists() else ""


def parsed(path: Path, parse: Callable[[str], T]) -> T:
    try:
        return parse(text_of(path))
    except (ValueError, TypeError) as error:
        raise Failed(f"{path} cannot be read: {error}. Nothing was changed; mend it.") from None


def agree(cli: Cli, changes: list[Json], yes: bool) -> None:
    """Returns only if the changes may be made."""
    for change in changes:
        cli.say(f"In {one_line(change['path'])} (+ is added, ~ is replaced):")
        cli.say(indented("\n".join(change["lines"])))
    if yes or not changes:
        return
    if not cli.can_ask:
        raise Failed(NEEDS_YES, "not_confirmed", changes=changes)
    if input("Make these changes? [y/N] ").strip().lower() not in ("y", "yes"):
        raise Failed("Nothing was changed.", "not_confirmed")
