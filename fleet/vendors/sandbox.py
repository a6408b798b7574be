"""What an unattended worker may touch. Each vendor's sandbox, and the check's, is told the same."""

import glob
import json
import posixpath
import shlex
from collections.abc import Sequence

from fleet.host.confinement import Limits, unproxied
from fleet.links.link import Link
from fleet.vendors.checkout import Checkout, checkout, git_says
from fleet.vendors.interface import Allowed

# In the checkout, these tell a vendor what to run and what to allow.
SETTINGS_FOLDERS = (".claude", ".codex", ".agents")
MCP_SERVERS = ".mcp.json"
VENDOR_SETTINGS = (*SETTINGS_FOLDERS, MCP_SERVERS)
# Git runs what these name, later and outside the sandbox.
REDIRECT_GIT = ("commondir", "config.worktree")
RUN_BY_GIT = ("hooks", "config", *REDIRECT_GIT)
MOVED_AWAY = "A file of settings was moved away. Permission denied."
# On Linux a sandbox guards a missing path with an empty file, for as long as a command runs.
PLACEHOLDERS = (
    *VENDOR_SETTINGS,
    *(".bash_profile", ".bashrc", ".profile", ".zprofile", ".zshrc"),
    *(".gitconfig", ".gitmodules", ".idea", ".ripgreprc", ".vscode"),
)
# Codex also sets those that npm, Yarn and Bundler prefer.
NO_PROXY_VARIABLES = (
    *("NO_PROXY", "no_proxy", "NPM_CONFIG_NOPROXY", "npm_config_noproxy"),
    *("YARN_NO_PROXY", "BUNDLE_NO_PROXY"),
)
HOW_TO_ASK = (
    "You work unattended, in a sandbox. It refuses writing outside the checkout and $TMPDIR, "
    "changing git's hooks and configuration or a coding agent's settings, reading Coop's files, "
    "and the network beyond the project's allowed domains. When that stops you, do not work "
    "around it. Go on without it, or else ask with `todo ask` (the MCP tool `ask` of the "
    "server `coop`), and name the domain or folder: the owner opens it with `coop project allow`."
)
# How the vendors, their proxies and the system word a refusal.
REFUSALS = (
    "Read-only file system|Operation not permitted|Permission denied|(has been|is) denied"
    "|Device or resource busy|No such tool|sandbox_violations|allowlist|sandbox policy"
    "|tunnel failed|Tunnel connection failed|Could not resolve host|Network is unreachable"
    "|patch rejected|approval policy"
)


def limits_in(link: Link, folder: str, allowed: Allowed, changes: bool = True) -> Limits:
    repository = checkout(link, folder)
    writable = opened_folders(link, allowed)
    protected, cleanup = [folder, *git_folders(repository)], ""
    if changes:
        writable = [*protected, *writable]
        protected = [f"{folder}/{name}" for name in VENDOR_SETTINGS]
        protected += _git_runs(link, folder, repository) if repository else []
        cleanup = _cleanup(link, folder, repository)
    return Limits(writable, protected, _coops_files(link, folder), list(allowed.domains), cleanup)


def _cleanup(link: Link, folder: str, repository: Checkout | None) -> str:
    """A file that does not exist yet cannot always be guarded. One that appears is moved away."""
    servers = f"{folder}/{MCP_SERVERS}"
    index = f"{repository.git_folder}/index" if repository else "/dev/null"
    # Not by git, which would obey a planted `commondir`.
    unless = {servers: f"grep -qF {MCP_SERVERS} {shlex.quote(index)} || "}
    unless |= {f"{each}/{name}": "" for each in git_folders(repository) for name in REDIRECT_GIT}
    present = {file.path for file in link.glob(*map(glob.escape, unless)) if file.size}
    away = shlex.quote(f"{link.facts.coop_home}/refused")
    return "".join(
        f"test ! -s {shlex.quote(path)} || {excuse}"
        f"{{ mkdir -p {away} && mv -f {shlex.quote(path)} {away} && echo {MOVED_AWAY}; }}; "
        for path, excuse in unless.items()
        if path not in present
    )


def guardable(link: Link, folder: str, paths: Sequence[str]) -> list[str]:
    """For a sandbox that on Linux guards only what exists. Git does not see an empty folder."""
    if link.facts.platform != "linux":
        return list(paths)
    if folders := [path for path in paths if path in (f"{folder}/{n}" for n in SETTINGS_FOLDERS)]:
        link.run(["mkdir", "-p", *folders])
    return [file.path for file in link.glob(*map(glob.escape, paths))]


def opened_folders(link: Link, allowed: Allowed) -> list[str]:
    """Made if they are missing, since a sandbox opens only what exists."""
    folders = [on_host(link, folder) for folder in allowed.folders]
    if folders:
        link.run(["mkdir", "-p", *folders])
    return folders


def on_host(link: Link, path: str) -> str:
    return link.facts.home + path[1:] if path.startswith("~/") else path


def is_inside(path: str, folders: Sequence[str]) -> bool:
    return any(f"{posixpath.normpath(path)}/".startswith(f"{folder}/") for folder in folders)


def git_folders(repository: Checkout | None) -> list[str]:
    return sorted({repository.git_folder, repository.common_folder}) if repository else []


def run_by_git(link: Link, folders: Sequence[str]) -> list[str]:
    """Only those that exist: git would stumble over a placeholder."""
    patterns = [
        f"{glob.escape(folder)}/{below}{name}"
        for folder in folders
        for below in ("", "modules/*/", "modules/*/*/", "worktrees/*/")
        for name in RUN_BY_GIT
    ]
    return [file.path for file in link.glob(*patterns)]


def _git_runs(link: Link, folder: str, repository: Checkout) -> list[str]:
    # `core.hooksPath` may lead into the checkout. In a linked worktree, `.git` names the folder.
    others = {repository.hooks, f"{folder}/.git"} - {repository.git_folder}
    present = [file.path for file in link.glob(*map(glob.escape, others))]
    return sorted({*run_by_git(link, git_folders(repository)), *present})


def _coops_files(link: Link, folder: str) -> list[str]:
    home = link.facts.coop_home
    if not is_inside(folder, [home]):
        return [home]
    beside = link.glob(f"{glob.escape(home)}/*")  # work of no project runs in Coop's home
    return [file.path for file in beside if not is_inside(folder, [file.path])]


def prelude(link: Link, domains: Sequence[str]) -> str:
    """A line to run before each command, where the vendor's own NO_PROXY would hide a domain."""
    if link.facts.platform != "linux" or not domains:
        return ""
    return " ".join(["export", *(f"{name}={unproxied(domains)}" for name in NO_PROXY_VARIABLES)])


def git_environment(link: Link, folder: str) -> dict[str, str]:
    """Has the worker's git, and no other, overlook the placeholders."""
    if link.facts.platform != "linux" or not (repository := checkout(link, folder)):
        return {}
    below = glob.escape(folder.removeprefix(repository.root))
    # A folder of such a name is the project's own, unless it is one that a worker cannot write.
    lines = [f"{below}/{name}\n!{below}/{name}/\n" for name in PLACEHOLDERS]
    lines += [f"{below}/{name}/\n" for name in (*SETTINGS_FOLDERS, ".aws")]
    path = f"{repository.git_folder}/coop-exclude"
    link.remove(path)  # a worker may have left a symbolic link there
    link.write(path, _own_excludes(link, folder) + "".join(["\n", *lines]).encode())
    setting = {"GIT_CONFIG_KEY_0": "core.excludesFile", "GIT_CONFIG_VALUE_0": path}
    return {"GIT_CONFIG_COUNT": "1", **setting}


def _own_excludes(link: Link, folder: str) -> bytes:
    chosen = git_says(link, folder, "config", "--path", "core.excludesFile")
    script = 'cat -- "${1:-${XDG_CONFIG_HOME:-$HOME/.config}/git/ignore}"'
    return link.run(["sh", "-c", script, "sh", *chosen], cwd=folder).out.encode(errors="replace")


def advising_hook(event: str, limits: Limits) -> str:
    """A hook for after a tool call. It cleans up, and follows a refusal with how to ask."""
    advice = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": HOW_TO_ASK}}
    refused = f"{{ {limits.cleanup}cat; }} | grep -Ec {shlex.quote(REFUSALS)} > /dev/null"
    return f"{refused} && echo {shlex.quote(json.dumps(advice))}; exit 0"
