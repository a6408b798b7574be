"""What the run dialog offers, and which of it is chosen.

Each choice narrows the next, so that whatever the dialog shows can really be run.
"""

from collections.abc import Mapping, Sequence

from django.db.models import Subquery

from fleet.launch.options import RECENT_ASSIGNMENTS, options
from fleet.launch.plans import launches, request_of
from ledger.models import Assignment, Host, Project, Todo
from ledger.queries.lookups import assignments, named, newest_assignment
from ledger.queries.shapes import host_json, project_json
from ledger.wire import terms
from ledger.wire.fields import Json
from ledger.wire.run_options import ANY, EFFORTS, RunOptions
from ledger.wire.terms import Mode
from ledger.wire.vendors import DEFAULT_VENDOR

MODES = {
    "remote": ("Background", "A new chat, on any host."),
    "new": ("Desktop app", "A new chat, in the app on office."),
    "existing": ("Open chat", "One that is running already."),
    "manual": ("Paste a brief", "Into any chat that you choose."),
}


DEFAULTED = ("host", "vendor", "model", "model_of", "effort")


def wanted_for(todo: Todo, typed: Mapping[str, str]) -> dict[str, str]:
    """What is `typed` in the dialog, over the todo's own last request, over its project's defaults.

    Choosing another project starts again from that one's defaults.
    """
    own = _request_of(last) if (last := newest_assignment(todo.pk)) else _usual_project(todo)
    wanted = {**own, **typed}
    project = _pick(wanted.get("project"), list(_places([])))
    if wanted.get("defaults_of", project) != project:
        wanted = {name: value for name, value in wanted.items() if name not in DEFAULTED}
    defaults = named(Project, project).run_defaults
    return {"model_of": defaults.get("vendor", DEFAULT_VENDOR), **defaults, **wanted}


def _usual_project(todo: Todo) -> dict[str, str]:
    """Its own, or else the last that was used in its scope."""
    if todo.project:
        return {"project": todo.project.name}
    newest = Subquery(Assignment.objects.order_by("-id").values("id")[:1])
    recent = assignments().filter(id__gt=newest - RECENT_ASSIGNMENTS, todo__scope=todo.scope_id)
    return {"project": last.project.name} if (last := recent.order_by("id").last()) else {}


def _request_of(assignment: Assignment) -> dict[str, str]:
    return {
        **{name: _as_typed(value) for name, value in request_of(assignment).items()},
        "mode": assignment.mode,
        "changes": _as_typed(assignment.changes or assignment.plan),  # once the plan is unticked
        "model_of": assignment.vendor,
        "retried_vendor": assignment.vendor,
    }


def _as_typed(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def choices_for(wanted: Mapping[str, str], modes: Sequence[str] = terms.MODES) -> Json:
    hosts = {h.name: host_json(h) for h in Host.objects.filter(archived=False).order_by("id")}
    places = _places(list(hosts))
    project = _pick(wanted.get("project"), list(places))
    modes = [mode for mode in modes if mode != Mode.NEW or terms.OFFICE in places[project]]
    mode = _pick(wanted.get("mode"), modes)
    host_names = [terms.OFFICE] if mode == Mode.NEW else places[project]
    if mode == Mode.REMOTE and (len(host_names) > 1 or wanted.get("host") == ANY):
        host_names = list(dict.fromkeys([*host_names, ANY]))
        hosts.setdefault(ANY, {"name": ANY, "is_any": True, "reachable": True, "programs": {}})
    host = hosts[_pick(wanted.get("host"), host_names)]
    # A host that has not been inspected yet may have either.
    vendors = host["vendors"] if host["programs"] and mode != Mode.MANUAL else terms.VENDORS
    if (retried := wanted.get("retried_vendor")) and retried not in vendors:
        vendors = [*vendors, retried]  # it may be back by now, and the dialog shows the problem
    if mode == Mode.REMOTE and (len(vendors) > 1 or wanted.get("vendor") == ANY):
        vendors = [*vendors, ANY]
    vendor = _pick(wanted.get("vendor"), vendors)
    chosen = {"project": project, "host": host["name"], "vendor": vendor}
    return {
        "projects": list(places),
        "project": project,
        "modes": [(mode, *MODES[mode]) for mode in modes],
        "mode": mode,
        "hosts": [hosts[name] for name in host_names],
        "host": host,
        "vendors": vendors,
        "vendor": vendor,
        "problem": host["programs"].get(vendor, {}).get("problem"),
        "replaced": [
            (n, wanted[n]) for n, value in chosen.items() if wanted.get(n) not in (None, value, ANY)
        ],
        "model": wanted.get("model", "") if wanted.get("model_of", vendor) == vendor else "",
        "efforts": EFFORTS,
        "effort": wanted.get("effort", RunOptions().effort),
        "takes_effort": bool(vendor) and launches(mode, vendor),
        "changes": wanted.get("changes") != "false",
        "limits": {name: wanted[name] for name in ("max_minutes", "max_tokens") if name in wanted},
        "plan": wanted.get("plan") == "true",
        "candidates": options(project=project)["candidates"] if mode == Mode.EXISTING else [],
        "candidate": wanted.get("candidate"),
    }


def _places(every_host: list[str]) -> dict[str, list[str]]:
    """Each project that can be run, with its hosts. `:none` comes last."""
    projects = Project.objects.filter(archived=False).prefetch_related("checkouts__host")
    places = {project.name: project_json(project)["hosts"] for project in projects}
    return {name: hosts for name, hosts in places.items() if hosts} | {terms.NO_PROJECT: every_host}


def _pick(wanted: str | None, offered: Sequence[str]) -> str:
    return wanted if wanted and wanted in offered else next(iter(offered), "")
