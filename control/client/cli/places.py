"""Projects, hosts and scopes."""

import os
import shlex

from control.client.cli.frame import Cli
from control.client.cli.terminal import indented, one_line, styled, table
from control.client.transport import Json
from ledger.wire.operations.places import RISK, UNATTENDED
from ledger.wire.vendors import REGISTRY

UPKEEP = {
    "rename": "Give one a new name",
    "archive": "Stop offering one; its history stays",
    "restore": "Offer an archived one again",
}


def _upkeep(cli: Cli, what: str, action: str) -> None:
    words = ["name", "new_name"] if action == "rename" else ["name"]
    answer = cli.call(f"{what}.{action}", *words)
    cli.finish(answer, lambda: one_line(f"{action.capitalize()}d: {answer[what]['name']}"))


def _named(row: Json) -> str:
    return f"{row['name']}{' (archived)' if row['archived'] else ''}"


def _with_problems(words: str, problems: list[str]) -> str:
    return "\n".join([one_line(words), *(styled(indented(p), "yellow") for p in problems)])


def project(cli: Cli) -> None:
    action = cli.action(
        list="List the projects",
        add="Add a project; again with --host, that host's checkout",
        set="Change a project's defaults, and what its workers may and must do",
        allow="Open a domain or a cache folder to its sandboxed workers",
        check="Set the command that must pass before a worker's todo closes",
        **{"remove-checkout": "Stop using one of its checkouts; the folder stays"},
        **UPKEEP,
    )
    if action in UPKEEP:
        _upkeep(cli, "project", action)
    elif action == "list":
        _list_projects(cli)
    elif action == "check":
        _set_check(cli)
    elif action == "remove-checkout":
        given = _with_whole_path(cli.request("project.remove_checkout", "name", "path"))
        cli.tell(cli.command("project.remove_checkout", **given))
    elif action == "allow":
        _allow(cli)
    else:
        _save_project(cli, action)


def _list_projects(cli: Cli) -> None:
    answer = cli.call("projects")
    rows = [
        (_named(project), _permissions(project), _defaults(project), *checkout.values())
        for project in answer["items"]
        for checkout in project["all_checkouts"] or [{"host": "", "path": ""}]
    ]
    cli.finish(answer, lambda: table(("PROJECT", "UNASKED", "DEFAULTS", "HOST", "CHECKOUT"), rows))


def _set_check(cli: Cli) -> None:
    cli.arguments.epilog = RISK
    answer = cli.call("project.check", "name", "command")
    cli.finish(answer, lambda: one_line(f"{answer['message']}{_check_of(answer['project'])}"))


def _allow(cli: Cli) -> None:
    given = cli.request("project.allow", "name")
    # The shell has expanded ~, and on another host the home folder lies elsewhere.
    home = os.path.expanduser("~").rstrip("/")
    given["write"] = [
        f"~{path.removeprefix(home)}" if f"{path}/".startswith(f"{home}/") else path
        for path in given["write"] or []
    ]
    answer = cli.command("project.allow", **given)
    cli.finish(answer, lambda: one_line(answer["message"]) + _advice(cli, answer["project"]))


def _advice(cli: Cli, project: Json) -> str:
    if not project["unattended"]:
        return ""
    advice = cli.read("sandbox", name=project["name"])
    problems = _with_problems("", advice.pop("problems"))
    options = [word for key in advice for each in advice[key] for word in (f"--{key}", each)]
    command = one_line(shlex.join(["coop", "project", "allow", project["name"], *options]))
    return problems + (
        f"\nIts lock files suggest that workers need:\n  {command}" if options else ""
    )


def _check_of(project: Json) -> str:
    return f" The check is: {project['check']['command']}" if project["check"] else ""


def _permissions(project: Json) -> str:
    if project["unattended"]:
        return "anything in the sandbox (unattended)"
    return ", ".join(f"{vendor}: {key}" for vendor, key in project["permissions"].items())


def _defaults(project: Json) -> str:
    return ", ".join(f"{name} {value}" for name, value in project["defaults"].items())


def _with_whole_path(given: Json) -> Json:
    if (given["host"] or "office").strip().lower() != "office":
        return given
    return {**given, "path": os.path.realpath(os.path.expanduser(given["path"]))}


def _save_project(cli: Cli, action: str) -> None:
    given = cli.request(f"project.{action}", *(["name", "path"] if action == "add" else ["name"]))
    if action == "add":
        given = _with_whole_path(given)
    answer = cli.command(f"project.{action}", **given)
    said = {name for name, value in given.items() if value is not None}
    unsaid = not said & {"unattended", *(vendor.permission_field for vendor in REGISTRY.values())}
    first = answer.get("new") or (action == "set" and said == {"name"})
    if cli.can_ask and unsaid and first:
        answer |= cli.command("project.set", name=given["name"], **_ask_permissions(cli))
    saved, problems = answer["project"], answer.get("problems", [])
    cli.finish(answer, lambda: _with_problems(_saved(saved), problems) + _advice(cli, saved))


def _saved(project: Json) -> str:
    places = "; ".join(f"{each['path']} on {each['host']}" for each in project["all_checkouts"])
    unasked = (
        f"Its workers may do this unasked: {_permissions(project)}."
        if project["permissions"]
        else "Its workers run under your own vendor settings, and stop at whatever those do not "
        "allow. `coop project set` changes that."
    )
    where = f"The project {project['name']} is at {places or 'no checkout'}."
    syncs = " They pull first and push last on office too." if project["syncs_on_office"] else ""
    if project["deliver"] == "pr":
        syncs = " Each todo ends in a pull request, for which each host needs a signed-in `gh`."
    defaults = f" Its defaults are {_defaults(project)}." if project["defaults"] else ""
    return f"{where}{defaults} {unasked}{syncs}{_check_of(project)}"


def _ask_permissions(cli: Cli) -> Json:
    ways = {"unattended": UNATTENDED, "attended": "Choose for each vendor what may go unasked."}
    if _choose("How do this project's workers run?", ways) == "unattended":
        return {"unattended": True}
    question = "What may this project's {title} workers do without asking you?"
    return {
        vendor["field"]: _choose(question.format_map(vendor), vendor["choices"])
        for vendor in cli.read("permissions")["items"]
    }


def _choose(question: str, choices: dict[str, str]) -> str:
    print(question)
    for position, key in enumerate(choices, 1):
        print(f"  {position}. {styled(key, 'bold')}: {choices[key]}")
    accepted = {str(n): key for n, key in enumerate(choices, 1)} | {k.lower(): k for k in choices}
    while (typed := input(f"Choose 1 to {len(choices)}: ").strip().lower()) not in accepted:
        pass
    print()
    return accepted[typed]


def host(cli: Cli) -> int:
    action = cli.action(
        list="List the hosts",
        add="Check a machine over ssh, and add it",
        check="Check a host's programs, sign-in and checkouts",
        **UPKEEP,
    )
    if action in UPKEEP:
        _upkeep(cli, "host", action)
    elif action == "list":
        _list_hosts(cli)
    elif action == "add":
        added = cli.call("host.add", "name", "ssh_target")
        cli.finish(
            added, lambda: _with_problems(f"Added {_host_line(added['host'])}", added["problems"])
        )
    else:
        answer = cli.call("host.check", "name")
        reports = [_with_problems(_host_line(host), host["problems"]) for host in answer["hosts"]]
        cli.finish(answer, lambda: "\n".join(reports))
        return int(any(host["problems"] for host in answer["hosts"]))
    return 0


def _versions(host: Json) -> str:
    found = [f"{vendor} {host['programs'][vendor]['version']}" for vendor in host["vendors"]]
    return ", ".join(found) or "no coding agent"


def _host_line(host: Json) -> str:
    return f"{host['name']}: {_versions(host) if host['reachable'] else 'not reachable'}"


def _list_hosts(cli: Cli) -> None:
    answer = cli.call("hosts")
    rows = [
        (
            _named(h),
            h["ssh_target"],
            _versions(h),
            "up" if h["reachable"] else h["problem"] or "down",
        )
        for h in answer["items"]
    ]
    cli.finish(answer, lambda: table(("HOST", "SSH", "VENDORS", "STATE"), rows))


def scope(cli: Cli) -> None:
    action = cli.action(list="List the scopes", **UPKEEP)
    if action in UPKEEP:
        _upkeep(cli, "scope", action)
        return
    answer = cli.call("scopes")
    cli.finish(answer, lambda: table(("SCOPE",), [(_named(scope),) for scope in answer["items"]]))
