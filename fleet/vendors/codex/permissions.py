"""What a launched thread may do. All of it is set on that thread, and widens no other."""

import glob
import hashlib
import json
import shlex

from fleet.links.link import Link
from fleet.vendors.codex.checkout import Checkout, checkout, local_repository, origin_urls
from fleet.vendors.interface import Launch

PERMISSIONS = {
    "commit": "Edit the checkout and commit, inside Codex's sandbox. "
    "Pulling, pushing and anything else that needs the network still prompt.",
    "push": "Also pull from origin and push to it. Unless origin is a folder on the same machine, "
    "that opens the network to all of the worker's commands. "
    "Writing outside the checkout, or to git's hooks and configuration, still prompts.",
}
PROFILE = "coop"
# Git runs what these name, later and outside the sandbox.
RUN_BY_GIT = ("hooks", "config", "config.worktree", "commondir")
ONLY_INVESTIGATE = "echo 'This todo allows no changes: investigate and report.' >&2; exit 2"


def thread_settings(link: Link, launch: Launch) -> dict[str, object]:
    """Parameters for thread/start, and again for each thread/resume that wakes the thread."""
    config: dict[str, object] = {
        "shell_environment_policy.set.COOP_WORKER": "1",
        "mcp_servers.coop.required": True,
        "hooks": _hooks(link, launch),
    }
    if not launch.changes:
        return {"config": config, "permissions": ":read-only"}
    if not launch.permission:
        return {"config": config}
    if (repository := checkout(link, launch.folder)) is None:
        return {"config": config, "permissions": ":workspace"}
    config[f"permissions.{PROFILE}"] = _profile(link, repository, launch.permission == "push")
    return {"config": config, "permissions": PROFILE}


def _profile(link: Link, repository: Checkout, pushes: bool) -> dict[str, object]:
    urls = origin_urls(link, repository.root) if pushes else set()
    origins = [local_repository(link, repository.root, url) for url in sorted(urls)]
    folders = [repository.git_folder, repository.common_folder, *filter(None, origins)]
    guarded = [f"{folder}/{name}" for folder in folders for name in RUN_BY_GIT]
    present = [file.path for file in link.glob(*map(glob.escape, guarded))]
    return {
        "extends": ":workspace",
        "filesystem": dict.fromkeys(folders, "write") | dict.fromkeys(present, "read"),
        "network": {"enabled": None in origins},
    }


def _hooks(link: Link, launch: Launch) -> dict[str, object]:
    accepted = shlex.quote(f"{link.facts.coop_home}/accepted/{launch.marker}")
    guards = [_guard(".*", f"test -e {accepted} || {shlex.quote(link.facts.todo)} guard || exit 2")]
    if not launch.changes:
        guards.append(_guard("^apply_patch$", ONLY_INVESTIGATE))
    # Codex runs a hook only when its configuration also holds the hook's hash.
    state = {
        f"/<session-flags>/config.toml:pre_tool_use:{place}:0": {"trusted_hash": _hash(guard)}
        for place, guard in enumerate(guards)
    }
    return {"PreToolUse": guards, "state": state}


def _guard(tools: str, command: str) -> dict[str, object]:
    hook = {"type": "command", "command": command, "timeout": 30, "async": False}
    return {"matcher": tools, "hooks": [hook]}


def _hash(guard: dict[str, object]) -> str:
    identity = {"event_name": "pre_tool_use", **guard}
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()}"
