"""A thread that works unattended: whatever leaves Codex's sandbox is refused, and never asked."""

from fleet.links.link import Link
from fleet.vendors.interface import Launch, VendorError
from fleet.vendors.sandbox import git_environment, guardable, limits_in, unproxied
from fleet.vendors.values import Record, part


def sandbox_config(link: Link, launch: Launch, name: str, owners: object) -> dict[str, object]:
    profile, variables = _profile(link, launch)
    others = [server for server in part(owners, "mcp_servers") if server != "coop"]
    return {
        f"permissions.{name}": profile,
        "features.network_proxy": True,
        **{f"shell_environment_policy.set.{key}": value for key, value in variables.items()},
        # These would act outside the sandbox.
        **{f"mcp_servers.{server}.enabled": False for server in others},
        "features.apps": False,
        "features.plugins": False,
        "web_search": "disabled",
    }


def _profile(link: Link, launch: Launch) -> tuple[Record, dict[str, str]]:
    """The thread's permissions, and the variables that its commands need under them."""
    limits = limits_in(link, launch.folder, launch.allowed, launch.options.changes)
    scratch = _scratch_folder(link)
    variables = {"TMPDIR": scratch, "TMPPREFIX": f"{scratch}/zsh"}
    if names := unproxied(link, limits.domains):
        # Codex overwrites NO_PROXY for each command. Bash reads this file after that.
        prelude = variables["BASH_ENV"] = f"{scratch}/environment"
        link.write(prelude, f"export NO_PROXY={names} no_proxy={names}\n".encode())
        limits.protected.append(prelude)
    filesystem = {
        **dict.fromkeys([*limits.writable, scratch], "write"),
        **dict.fromkeys(guardable(link, launch.folder, limits.protected), "read"),
        # With any path denied, Codex also keeps the commands in that the owner's rules allow.
        **dict.fromkeys(limits.hidden, "deny"),
    }
    # With the network off, a test could not even start a server. On, it is the proxy's to limit.
    domains = dict.fromkeys(limits.domains, "allow")
    network = {"enabled": True, "domains": domains, "allow_local_binding": True}
    profile = {"extends": ":read-only", "filesystem": filesystem, "network": network}
    return profile, variables | git_environment(link, launch.folder)


def _scratch_folder(link: Link) -> str:
    """In place of all /tmp, where other programs keep their files."""
    ran = link.run(["sh", "-c", 'cd "$(mktemp -d "${TMPDIR:-/tmp}/coop.XXXXXX")" && pwd -P'])
    if ran.code or ran.err:
        raise VendorError(f"No temporary folder can be made on {link.host}: {ran.err.strip()}")
    return ran.out.removesuffix("\n")
