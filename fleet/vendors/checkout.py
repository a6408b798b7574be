"""What git says of the folder in which a chat is to work."""

import posixpath
import re
from typing import NamedTuple

from fleet.links.link import Link


class Checkout(NamedTuple):
    root: str
    git_folder: str
    common_folder: str  # differs from git_folder in a linked worktree
    hooks: str


def checkout(link: Link, folder: str) -> Checkout | None:
    asked = ("--show-toplevel", "--absolute-git-dir", "--git-common-dir")
    found = git_says(
        link, folder, "rev-parse", "--path-format=absolute", *asked, "--git-path", "hooks"
    )
    return Checkout(*found) if len(found) == len(Checkout._fields) else None


def remotes(link: Link, folder: str) -> list[str]:
    """`origin`, and any other that a branch follows or is pushed to."""
    keys = r"^(branch\..*\.(push)?remote|remote\.pushdefault)$"
    named = {line.split()[-1] for line in git_says(link, folder, "config", "--get-regexp", keys)}
    every = git_says(link, folder, "remote")
    return [name for name in every if name in ("origin", *named)] or every


def remote_urls(link: Link, folder: str) -> set[str]:
    """Those that are fetched from and those that are pushed to."""
    names = remotes(link, folder)
    lines = (
        re.fullmatch(r"(\S+)\t(.+) \((fetch|push)\).*", line)
        for line in git_says(link, folder, "remote", "-v")
    )
    return {found[2] for found in lines if found and found[1] in names}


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
    found = git_says(link, posixpath.join(root, path), "rev-parse", "--absolute-git-dir")
    return found[0] if found else ""


def git_says(link: Link, folder: str, *arguments: str) -> list[str]:
    ran = link.run(["git", "-C", folder, *arguments])
    return [] if ran.code else ran.out.removesuffix("\n").split("\n")
