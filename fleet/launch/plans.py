"""From what a request asks for to the plan of an assignment."""

from dataclasses import replace
from typing import Any

from fleet.launch.options import lies_in, open_chat
from fleet.reach import layout_on
from fleet.vendors import vendor_named
from fleet.worker.instructions import CallStyle
from fleet.worker.texts import set_up_prompt
from ledger.commands.assignments import Plan, new_token
from ledger.models import Assignment, Host, Project, QueueEntry, Repeat
from ledger.queries.lookups import in_use, means_any_host, todo_numbered
from ledger.wire import terms
from ledger.wire.fields import Json
from ledger.wire.refusals import Conflict, Refused
from ledger.wire.run_options import ANY, RunOptions
from ledger.wire.terms import Mode
from ledger.wire.vendors import DEFAULT_VENDOR, REGISTRY


def plan_for(
    todo_id: int,
    project: str | None = None,
    host: str | None = None,
    mode: str | None = None,
    candidate: str | None = None,
    **run_options: Any,
) -> Plan:
    """Calls a host only for a candidate, to see that it is still open."""
    todo = todo_numbered(todo_id)
    if not (project := project or (todo.project.name if todo.project else None)):
        raise Refused(
            f"#{todo_id} names no project. {terms.PROJECT.help}, "
            f"as in `coop run {todo_id} --project NAME`."
        )
    chosen_project = in_use(Project, project)
    mode = _mode(mode, candidate)
    defaults = _defaults(chosen_project, mode)
    usual_host, usual = defaults.pop("host", terms.OFFICE), defaults.get("vendor", DEFAULT_VENDOR)
    host, vendor = host or usual_host, run_options.get("vendor", usual)
    any_host, any_vendor = means_any_host(host), vendor == ANY
    if (any_host or any_vendor) and mode != Mode.REMOTE:
        raise Refused(f"any is for new background chats, so the mode cannot be {mode}.")
    if any_vendor and run_options.get("model"):
        raise Refused("A model is one vendor's. Name that vendor, or leave the model out.")
    native_id = around = ""
    if candidate:
        vendor, machine, chat = open_chat(candidate)
        native_id, around = chat.native_id, chat.folder
    else:
        machine = _first_host(chosen_project) if any_host else in_use(Host, host)
        vendor = next(each for each in (vendor, usual, DEFAULT_VENDOR) if each != ANY)
    if mode == Mode.NEW and not machine.is_office:
        raise Refused(f"The mode new opens the app on office. For {machine}, use remote.")
    if vendor != usual or not launches(mode, vendor):
        defaults.pop("model", None)
    options = RunOptions(**{**defaults, **run_options, "vendor": vendor})
    options = options._replace(changes=options.changes and not options.plan)
    folder = folder_of(chosen_project, machine, around)
    plan = plan_in(chosen_project, machine, folder, options, mode)
    return replace(plan, candidate_id=native_id, any_host=any_host, any_vendor=any_vendor)


def request_of(asked: Assignment | QueueEntry | Repeat) -> Json:
    """What `plan_for` is given to ask for the same again. What was left to Coop still is."""
    request = {
        **asked.options._asdict(),
        "project": asked.project.name,
        "host": ANY if asked.any_host else asked.host.name,
    }
    if asked.any_vendor:  # its model is the project's default, which `plan_for` applies again
        request |= {"vendor": ANY, "model": ""}
    return {name: value for name, value in request.items() if value != ""}


def _defaults(project: Project, mode: str) -> dict[str, Any]:
    """Those that the mode can follow."""
    return {
        name: value
        for name, value in project.run_defaults.items()
        if mode == Mode.REMOTE or (value != ANY and (name, mode) != ("host", "new"))
    }


def _first_host(project: Project) -> Host:
    checkout = project.checkouts.filter(host__archived=False).first()
    return checkout.host if checkout else in_use(Host, terms.OFFICE)


def plan_in(
    project: Project, host: Host, folder: str, options: RunOptions, mode: str = "remote"
) -> Plan:
    marker, launched = new_token(), launches(mode, options.vendor)
    prompt = set_up_prompt(CallStyle.on(host, options.vendor, launched), marker)
    return Plan(mode, options, project, host, folder, launched, marker, prompt)


def launches(mode: str, vendor: str) -> bool:
    """Whether Coop starts the chat itself, and so can set its model and effort."""
    return mode == Mode.REMOTE or (mode == Mode.NEW and vendor_named(vendor).starts_in_app)


def _mode(mode: str | None, candidate: str | None) -> str:
    if candidate and mode not in (None, "existing"):
        raise Refused(f"A candidate is an open chat, so the mode cannot be {mode}. Leave one out.")
    if mode == Mode.EXISTING and not candidate:
        raise Refused("The mode existing needs a candidate: the exact key of a chat, from options.")
    return "existing" if candidate else mode or "remote"


def folder_of(project: Project, host: Host, around: str = "") -> str:
    """The checkout that the folder `around` lies in, or else the main one."""
    if project.is_none:
        return layout_on(host).scratch
    if paths := [checkout.path for checkout in project.checkouts.filter(host=host)]:
        return next((path for path in paths if lies_in(around, path)), paths[0])
    raise Conflict(
        f"The project {project} has no checkout on {host}. Choose a host from options, or add "
        f"one with `coop project add NAME PATH --host HOST`."
    )


def what_follows(assignment: Assignment) -> str:
    vendor = REGISTRY[assignment.vendor].title
    step = f"Coop is starting {vendor} on {assignment.host}."
    if assignment.mode == Mode.MANUAL:
        step = "Paste the brief into a chat of your choice."
    elif assignment.mode == Mode.EXISTING:
        step = f"Coop is inviting the open {vendor} chat on {assignment.host}."
    elif assignment.waits_for_owner:
        step = f"Coop is opening {vendor} on office; press Enter there."
    if assignment.chosen_because:
        step += f" It works in {assignment.folder}. {assignment.chosen_because}"
    if assignment.model and not assignment.launches:
        step += " That chat keeps its own model."
    return (
        f"Assignment {assignment.pk} of #{assignment.todo_id} is recorded. {step} No worker has "
        "accepted yet; the link and the result will follow as notifications."
    )
