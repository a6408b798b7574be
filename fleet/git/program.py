"""Running git in a checkout, with nobody there to answer it."""

from collections.abc import Mapping

from fleet.links.link import Link
from fleet.links.shapes import Ran

Tips = Mapping[str, str]  # the commit at which HEAD and each branch stand
UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}


def git(link: Link, folder: str, *arguments: str, stdin: str = "", seconds: float = 20) -> Ran:
    command = ["git", "-C", folder, *arguments]
    return link.run(command, stdin=stdin, env=UNATTENDED, seconds=seconds)


def tips_in(listing: str) -> dict[str, str]:
    """What `git show-ref` printed, by name."""
    return {name: commit for commit, name in (line.split(" ", 1) for line in listing.splitlines())}


def not_from(tips: Tips) -> str:
    """For git's --stdin: leave out whatever these tips reach."""
    return "".join(f"^{commit}\n" for commit in set(tips.values()))
