"""What a launched thread may do. All of it is set on that thread, and widens no other."""

import hashlib
import json
import re

from fleet.host.guard import hook_line
from fleet.host.layout import Layout
from fleet.links.link import Link
from fleet.vendors.checkout import checkout, local_repository, remote_urls, web_host
from fleet.vendors.codex.force_push import NEVER_FORCE
from fleet.vendors.codex.sandbox import (
    PROFILE,
    refuse_checkouts_hooks,
    require_strict_sandbox,
    sandbox_config,
)
from fleet.vendors.codex.server import Server
from fleet.vendors.interface import Launch
from fleet.vendors.obstacles import require_commits
from fleet.vendors.sandbox import advising_hook, git_folders, limits_in, opened_folders, run_by_git
from ledger.wire.terms import SANDBOX

PERMISSIONS = {
    SANDBOX: "Edit, run any command and commit, inside Codex's sandbox. Writing outside the "
    "checkout and using the network are refused, and nothing prompts.",
    "commit": "Edit the checkout and commit, inside Codex's sandbox. "
    "Pulling, pushing and anything else that needs the network still prompt.",
    "push": "Also pull from origin and push to it; a force push is blocked. With an HTTPS origin, "
    "all of the worker's commands can reach that host. With an ssh origin, they can reach the "
    "whole network. Writing outside the checkout, or to git's hooks and configuration, prompts.",
}
EVENTS = {"PreToolUse": "pre_tool_use", "PostToolUse": "post_tool_use"}
ONLY_INVESTIGATE = "echo 'This todo allows no changes: investigate and report.' >&2; exit 2"


def thread_settings(link: Link, launch: Launch, owners: object = None) -> dict[str, object]:
    """Parameters for thread/start, and again for each thread/resume that wakes the thread.

    `owners` is the configuration that the thread would have without them.
    """
    config: dict[str, object] = {
        "shell_environment_policy.set.COOP_WORKER": "1",
        "mcp_servers.coop.required": True,
        "hooks": _hooks(link, launch),
    }
    if launch.permission == SANDBOX:
        limits = limits_in(link, launch.folder, launch.allowed, launch.options.changes)
        config |= sandbox_config(link, launch.folder, limits, owners)
        config["hooks"] = _hooks(link, launch, after=advising_hook("PostToolUse", limits))
        return {"config": config, "permissions": PROFILE, "approvalPolicy": "never"}
    if not launch.options.changes:
        return {"config": config, "permissions": ":read-only"}
    if not launch.permission:
        return {"config": config}
    if (repository := checkout(link, launch.folder)) is None:
        return {"config": config, "permissions": ":workspace"}
    urls = remote_urls(link, repository.root) if launch.permission == "push" else set()
    origins = {url: local_repository(link, repository.root, url) for url in sorted(urls)}
    network = _network([url for url, folder in origins.items() if folder is None])
    if "domains" in network:
        config["features.network_proxy"] = True  # without it, `domains` limits nothing
    folders = [*git_folders(repository), *filter(None, origins.values())]
    filesystem = dict.fromkeys([*folders, *opened_folders(link, launch.allowed)], "write")
    filesystem |= dict.fromkeys(run_by_git(link, folders), "read")
    profile = {"extends": ":workspace", "filesystem": filesystem, "network": network}
    return {"config": config | {f"permissions.{PROFILE}": profile}, "permissions": PROFILE}


def require_permission(link: Link, server: Server, launch: Launch) -> None:
    """That a thread will be able to do what its permission promises, and no more."""
    if launch.permission == SANDBOX:
        require_strict_sandbox(link, launch)
        refuse_checkouts_hooks(link, server, launch.folder)
    elif launch.permission:
        urls = remote_urls(link, launch.folder) if launch.permission == "push" else set()
        online = any(local_repository(link, launch.folder, url) is None for url in urls)
        require_commits(link, launch, reaches_agents=online)


def _network(urls: list[str]) -> dict[str, object]:
    """Codex can limit the network to some hosts only through its proxy, which ssh does not use."""
    hosts = [web_host(url) for url in urls]
    if not hosts or not all(hosts):
        return {"enabled": bool(hosts)}
    # A name may lead to a private address, as on a tailnet, only with local binding. But with
    # that, an origin that is written as such an address bypasses the proxy, and is not reached.
    named = not any(re.fullmatch(r"[\d.]+|localhost", host) for host in hosts)
    return {
        "enabled": True,
        "domains": dict.fromkeys(hosts, "allow"),
        "allow_local_binding": named,
        # Git's credential cache and a keyring answer on these. The open network allows them too.
        "dangerously_allow_all_unix_sockets": True,
    }


def _hooks(link: Link, launch: Launch, after: str = "") -> dict[str, object]:
    guards = [_guard(".*", hook_line(Layout(link.facts.coop_home), launch.marker))]
    if not launch.options.changes:
        guards.append(_guard("^apply_patch$", ONLY_INVESTIGATE))
    elif launch.permission == "push":
        guards.append(_guard("^Bash$", NEVER_FORCE))
    events = {"PreToolUse": guards}
    if after:
        events["PostToolUse"] = [_guard(".*", after)]
    # Codex runs a hook only when its configuration also holds the hook's hash.
    state = {
        f"/<session-flags>/config.toml:{EVENTS[event]}:{place}:0": _trust(event, guard)
        for event, hooks in events.items()
        for place, guard in enumerate(hooks)
    }
    return {**events, "state": state}


def _guard(tools: str, command: str) -> dict[str, object]:
    hook = {"type": "command", "command": command, "timeout": 30, "async": False}
    return {"matcher": tools, "hooks": [hook]}


def _trust(event: str, guard: dict[str, object]) -> dict[str, str]:
    identity = {"event_name": EVENTS[event], **guard}
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return {"trusted_hash": f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()}"}
