"""Running git in a checkout, with nobody there to answer it."""

from collections.abc import Mapping, Sequence

from fleet.links.link import Link
from fleet.links.shapes import Ran

Tips = Mapping[str, str]  # the commit at which HEAD and each branch stand
_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_EDITOR": "true",
    "GIT_OPTIONAL_LOCKS": "0",
    "LC_ALL": "C",
}


def run(
    link: Link,
    folder: str,
    argv: Sequence[str],
    stdin: str = "",
    seconds: float = 20,
    alone: bool = False,
) -> Ran:
    """Every git of Coop's in a checkout goes through here, and runs nothing that a worker wrote.

    One that changes the repository runs `alone`.
    """
    return link.run_git(argv, folder, stdin, _UNATTENDED, seconds, alone)


def git(
    link: Link,
    folder: str,
    *arguments: str,
    stdin: str = "",
    seconds: float = 20,
    alone: bool = False,
) -> Ran:
    return run(link, folder, ["git", *arguments], stdin, seconds, alone)


def not_from(tips: Tips) -> str:
    """For git's --stdin: leave out whatever these tips reach."""
    return "".join(f"^{commit}\n" for commit in set(tips.values()))
