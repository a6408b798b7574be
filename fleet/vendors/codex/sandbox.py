"""A thread that works unattended: whatever leaves Codex's sandbox is refused, and never asked."""

from fleet.host.confinement import Limits
from fleet.links.link import Link
from fleet.vendors.codex.scratch import PROFILE as PROFILE
from fleet.vendors.codex.scratch import VARIABLE, fresh_path
from fleet.vendors.codex.server import Server
from fleet.vendors.interface import Launch, VendorError
from fleet.vendors.obstacles import require_commits, require_sandbox
from fleet.vendors.sandbox import HOW_TO_ASK, git_environment, guardable, prelude
from fleet.vendors.values import Record, joined, listed, part, pick, text

ADVICE = f"{HOW_TO_ASK} Codex rejects any command that holds `rm -f` or `rm -rf`. `rm -r` works."


def require_strict_sandbox(link: Link, launch: Launch) -> None:
    require_sandbox(link)
    require_commits(link, launch)


def refuse_checkouts_hooks(link: Link, server: Server, folder: str) -> None:
    """They run outside the sandbox, and as a rule they run code that the worker can change."""
    for found in listed(server.call("hooks/list", cwds=[folder]), "data"):
        for hook in listed(found, "hooks"):
            runs = pick(hook, "enabled") and text(hook, "trustStatus") == "trusted"
            if runs and text(hook, "source") == "project":
                raise VendorError(
                    f"A hook in {text(hook, 'sourcePath')} on {link.host} would let a worker past "
                    "its sandbox. Remove it, or turn it off with Codex's /hooks."
                )


def sandbox_config(link: Link, folder: str, limits: Limits, owners: object) -> Record:
    profile, variables = _profile(link, folder, limits)
    others = [server for server in part(owners, "mcp_servers") if server != "coop"]
    return {
        f"permissions.{PROFILE}": profile,
        "features.network_proxy": True,
        **{VARIABLE + key: value for key, value in variables.items()},
        # No hook follows a refused patch, escalation or domain.
        "developer_instructions": joined([text(owners, "developer_instructions"), ADVICE]),
        # These would act outside the sandbox.
        **{f"mcp_servers.{server}.enabled": False for server in others},
        "features.apps": False,
        "features.plugins": False,
        "web_search": "disabled",
    }


def _profile(link: Link, folder: str, limits: Limits) -> tuple[Record, dict[str, str]]:
    """The thread's permissions, and the variables that its commands need under them."""
    scratch = fresh_path(link)
    variables = {"TMPDIR": scratch, "TMPPREFIX": f"{scratch}/zsh"}
    protected = guardable(link, folder, limits.protected)
    if prelude(link, limits.domains):
        # Codex overwrites NO_PROXY for each command. Bash reads this file after that.
        protected.append(variables.setdefault("BASH_ENV", f"{scratch}/environment"))
    filesystem = {
        **dict.fromkeys([*limits.writable, scratch], "write"),
        **dict.fromkeys(protected, "read"),
        # With any path denied, Codex also keeps the commands in that the owner's rules allow.
        **dict.fromkeys(limits.hidden, "deny"),
    }
    # With the network off, a test could not even start a server. On, it is the proxy's to limit.
    domains = dict.fromkeys(limits.domains, "allow")
    network = {"enabled": True, "domains": domains, "allow_local_binding": True}
    profile = {"extends": ":read-only", "filesystem": filesystem, "network": network}
    return profile, variables | git_environment(link, folder)
