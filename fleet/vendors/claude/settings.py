"""Claude Code's settings files, as far as they could undo a launch's lock or its sandbox."""

import glob
import posixpath
import re
from collections.abc import Iterator

from fleet.links.link import Link
from fleet.vendors.checkout import checkout
from fleet.vendors.claude.records import under_home
from fleet.vendors.interface import Launch
from fleet.vendors.sandbox import is_inside, on_host
from fleet.vendors.values import listed, parsed, part, pick, text

MANAGED = {"linux": "/etc/claude-code", "darwin": "/Library/Application Support/ClaudeCode"}
WAYS_OUT = ("excludedCommands", "network.allowUnixSockets")


def _read(link: Link, *patterns: str) -> dict[str, object]:
    return {path: parsed(data) for path, data in link.read_all(*patterns).items()}


def _owners(link: Link) -> list[str]:
    return [under_home(link, "settings.json")]


def _checkouts(folder: str) -> list[str]:
    names = ("settings.json", "settings.local.json")
    return [f"{glob.escape(folder)}/.claude/{name}" for name in names] if folder else []


def _managed(link: Link) -> list[str]:
    folder = MANAGED.get(link.facts.platform, MANAGED["linux"])
    return [f"{folder}/managed-settings.json", f"{folder}/managed-settings.d/*.json"]


def hooks_problem(link: Link, folder: str = "") -> str:
    """Coop does not turn them on, since that would also run the hooks that the owner turned off."""
    sources = (_owners(link), _checkouts(folder), _managed(link))  # a later one overrides
    files = {path: each for source in sources for path, each in _read(link, *source).items()}
    for key in ("disableAllHooks", "allowManagedHooksOnly"):
        deciding = [path for path in files if pick(files[path], key) is not None]
        if deciding and pick(files[deciding[-1]], key) is True:
            return (
                f"`{key}` in {deciding[-1]} on {link.host} turns off the hook that keeps a chat "
                "from working before it accepts its todo. Remove that setting."
            )
    return ""


def sandbox_problem(link: Link, launch: Launch) -> str:
    """Lists add up across these files, so a launch's own settings cannot empty one."""
    repository = checkout(link, launch.folder)
    folders = {launch.folder, repository.root if repository else ""}
    owners = _read(link, *_owners(link), *_managed(link))
    local = _read(link, *(pattern for folder in folders for pattern in _checkouts(folder)))
    for path, settings in (owners | local).items():
        base = posixpath.dirname(path) if path in owners else launch.folder
        found = [*_writes(link, launch, base, settings)]
        # Beside a launch's strict sandbox, Claude Code ignores a checkout's ways out of it.
        found += _ways_out(link, launch, settings) if path in owners else _commands(settings)
        if found:
            return (
                f"{path} on {link.host} would let a worker past its sandbox: {', '.join(found)}. "
                "Remove that there, or open a domain or folder with `coop project allow`."
            )
    return ""


def _ways_out(link: Link, launch: Launch, settings: object) -> Iterator[str]:
    for key in WAYS_OUT:
        if listed(settings, "sandbox", *key.split(".")):
            yield f"`sandbox.{key}`"
    for key in ("httpProxyPort", "socksProxyPort"):
        if pick(settings, "sandbox", "network", key):
            yield f"`sandbox.network.{key}`"
    for path in map(text, listed(settings, "sandbox", "filesystem", "allowRead")):
        if is_inside(on_host(link, path), [link.facts.coop_home]):
            yield f"reading {path}"
    domains = [*map(text, listed(settings, "sandbox", "network", "allowedDomains"))]
    domains += [rule.removeprefix("domain:") for rule in _allowed(settings, "WebFetch") if rule]
    yield from (f"the domain {each}" for each in domains if each not in launch.allowed.domains)


def _commands(settings: object) -> Iterator[str]:
    """These run outside the sandbox, and as a rule they run code that the worker can change."""
    for key in ("hooks", "statusLine"):
        if any(part(settings, key).values()):
            yield f"`{key}`"


def _writes(link: Link, launch: Launch, base: str, settings: object) -> Iterator[str]:
    opened = [launch.folder, *(on_host(link, folder) for folder in launch.allowed.folders)]
    paths = [*map(text, listed(settings, "permissions", "additionalDirectories"))]
    paths += map(text, listed(settings, "sandbox", "filesystem", "allowWrite"))
    for rule in _allowed(settings, "Edit|Write|NotebookEdit"):
        if not rule:
            yield "an allow rule for `Edit` or `Write` with no path (`Edit(./**)` would do)"
        elif rule.startswith("/") and not rule.startswith("//"):  # it starts from `base`
            paths.append(base + rule)
        else:
            paths.append(rule.removeprefix("/"))
    for path in paths:
        if not is_inside(posixpath.join(launch.folder, on_host(link, path)), opened):
            yield f"writing in {path}"


def _allowed(settings: object, tools: str) -> list[str]:
    """What stands in the brackets of each allow rule for these tools; empty without brackets."""
    rules = map(text, listed(settings, "permissions", "allow"))
    found = (re.fullmatch(rf"(?:{tools})(?:\((.*)\))?", rule) for rule in rules)
    return ["" if rule[1] in (None, "*") else rule[1] for rule in found if rule]
