"""What git says of the folder in which a thread is to work."""

import posixpath
import re
from typing import NamedTuple

from fleet.links.link import Link


class Checkout(NamedTuple):
    root: str
    git_folder: str
    common_folder: str  # differs from git_folder in a linked worktree


def checkout(link: Link, folder: str) -> Checkout | None:
    asked = ("--show-toplevel", "--absolute-git-dir", "--git-common-dir")
    found = _git(link, folder, "rev-parse", "--path-format=absolute", *asked)
    return Checkout(*found) if len(found) == len(asked) else None


def origin_urls(link: Link, folder: str) -> set[str]:
    """Those that are fetched from and those that are pushed to."""
    lines = (
        re.fullmatch(r"origin\t(.+) \((fetch|push)\).*", line)
        for line in _git(link, folder, "remote", "-v")
    )
    return {found[1] for found in lines if found}


def web_host(url: str) -> str:
    """The host of an HTTP or HTTPS address; empty for any other kind."""
    found = re.match(
        r"https?://(?:[^/]*@)?([\w.-]+)(?::\d*)?(?:/|$)", url, re.ASCII | re.IGNORECASE
    )
    return found[1].lower() if found else ""


def local_repository(link: Link, root: str, url: str) -> str | None:
    """The git folder that a remote's address names, if that is on the same machine."""
    path = url.removeprefix("file://")
    if ":" in path.partition("/")[0]:
        return None
    found = _git(link, posixpath.join(root, path), "rev-parse", "--absolute-git-dir")
    return found[0] if found else ""


def _git(link: Link, folder: str, *arguments: str) -> list[str]:
    ran = link.run(["git", "-C", folder, *arguments])
    return [] if ran.code else ran.out.removesuffix("\n").split("\n")
