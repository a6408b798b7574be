"""What would stop a sandboxed worker in the night. It is named before the worker starts."""

import glob
import re
import shlex

from fleet.host.confinement import BUBBLEWRAP
from fleet.links.link import Link
from fleet.vendors.checkout import checkout, git_says
from fleet.vendors.interface import Launch, NotStarted
from fleet.vendors.sandbox import is_inside, on_host

COMMIT_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg")
CACHE = re.compile(
    r"""^[^#\n]*?(?:(?:~|\$\{?HOME\}?)["']?/\.cache\}?|\$\{?XDG_CACHE_HOME(?![\w:-])\}?)"""
    r"""["']?(/[\w.-]+(?=/))?""",
    re.MULTILINE,
)


def require_sandbox(link: Link, *programs: str) -> None:
    """`programs` are what a vendor needs on Linux besides bubblewrap. A Mac needs nothing."""
    if link.facts.platform != "linux":
        return
    if missing := [program for program in ("bwrap", *programs) if not link.which(program)]:
        packages = " ".join(missing).replace("bwrap", "bubblewrap")
        raise NotStarted(
            f"The sandbox cannot start on {link.host}. Run `sudo apt install {packages}` there, "
            "or the like."
        )
    if (ran := link.run([*BUBBLEWRAP, "true"])).code:
        raise NotStarted(
            f"The sandbox cannot start on {link.host}: {ran.err.strip()}\nLet bubblewrap make "
            "user namespaces there. Ubuntu needs an AppArmor profile for it, and a container "
            "needs more privileges."
        )


def require_commits(
    link: Link, launch: Launch, reaches_agents: bool = False, hides_keys: bool = False
) -> None:
    """A sandbox may let commands talk to gpg's and ssh's agents, and may hide ~/.ssh's keys."""
    if not launch.options.changes or not (repository := checkout(link, launch.folder)):
        return
    if not reaches_agents and _cannot_sign(link, launch.folder, hides_keys):
        raise NotStarted(
            f"git signs each commit in {launch.folder} on {link.host}, and a sandboxed worker "
            "cannot reach that key or its agent. Run "
            f"`git -C {shlex.quote(launch.folder)} config commit.gpgsign false` there, or have "
            "that checkout sign with an ssh key file outside ~/.ssh that needs no passphrase."
        )
    opened = [on_host(link, folder) for folder in launch.allowed.folders]
    for hook, cache in _caches_of_hooks(link, repository.hooks):
        wanted = on_host(link, cache)
        if not is_inside(wanted, opened) and not any(is_inside(each, [wanted]) for each in opened):
            raise NotStarted(
                f"The git hook {hook} on {link.host} uses {cache}, where a sandboxed worker cannot "
                f"write. Run `coop project allow PROJECT --write '{cache}'`."
            )


def _cannot_sign(link: Link, folder: str, hides_keys: bool) -> bool:
    if git_says(link, folder, "config", "--bool", "commit.gpgsign") != ["true"]:
        return False
    if git_says(link, folder, "config", "gpg.format") != ["ssh"]:
        return True
    key = "".join(git_says(link, folder, "config", "--path", "user.signingkey"))
    if hides_keys and is_inside(key, [on_host(link, "~/.ssh")]):
        return True
    opening = ["ssh-keygen", "-y", "-P", "", "-f", key.removesuffix(".pub")]
    return bool(link.run(opening, cwd=folder).code)


def _caches_of_hooks(link: Link, hooks: str) -> list[tuple[str, str]]:
    """By their text, since running a hook would run the checkout's code."""
    scripts = link.read_all(*(glob.escape(f"{hooks}/{name}") for name in COMMIT_HOOKS))
    return [
        (path, f"~/.cache{below}")
        for path, script in scripts.items()
        for below in CACHE.findall(script.decode(errors="replace"))
    ]
