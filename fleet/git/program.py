"""Running git in a checkout, with nobody there to answer it."""

from collections.abc import Mapping, Sequence

from fleet.host.layout import Layout
from fleet.links.link import Link
from fleet.links.shapes import Ran
from fleet.vendors.sandbox import is_inside
from ledger.models import LIVE_STATES, Checkout, Dispatch
from ledger.wire.terms import SANDBOX

Tips = Mapping[str, str]  # the commit at which HEAD and each branch stand
_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_EDITOR": "true",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "LC_ALL": "C",
}


def sandbox_around(link: Link, folder: str) -> str:
    """The folder that sandboxed workers write. Where there is none, git runs as for the owner."""
    checkouts = Checkout.objects.filter(host__name=link.host)
    chosen = checkouts.values_list("path", "project__permissions")
    # A chat keeps its sandbox when its project gives that up.
    at_work = Dispatch.objects.filter(
        state__in=LIVE_STATES, session__host__name=link.host, session__assignments__sandboxed=True
    )
    folders = [
        Layout(link.facts.coop_home).scratch,
        *(path for path, permissions in chosen if SANDBOX in permissions.values()),
        *at_work.values_list("folder", flat=True),
    ]
    # A checkout may be a part of its repository, at whose top git is run too.
    own = folder if any(is_inside(each, [folder]) for each in folders) else ""
    return min((each for each in folders if is_inside(folder, [each])), default=own)


def run(
    link: Link,
    folder: str,
    argv: Sequence[str],
    stdin: str = "",
    seconds: float = 20,
    alone: bool = False,
) -> Ran:
    """Every git of Coop's in a checkout goes through here. One that changes it runs `alone`."""
    sandbox = sandbox_around(link, folder)
    return link.run_git(argv, folder, stdin, _UNATTENDED, seconds, alone, sandbox)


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
