"""From what a request asks for to the plan of an assignment."""

from dataclasses import replace
from typing import Any

from fleet.launch.options import open_chat
from fleet.reach import layout_on
from fleet.vendors import vendor_named
from fleet.worker.instructions import CallStyle
from fleet.worker.texts import set_up_prompt
from ledger.commands.assignments import Plan, new_token
from ledger.models import Assignment, Checkout, Host, Project
from ledger.queries.lookups import in_use, todo_numbered
from ledger.wire import terms
from ledger.wire.refusals import Conflict, Refused
from ledger.wire.run_options import RunOptions
from ledger.wire.vendors import REGISTRY


def plan_for(
    todo_id: int,
    project: str | None = None,
    host: str = terms.OFFICE,
    mode: str | None = None,
    candidate: str | None = None,
    **run_options: Any,
) -> Plan:
    """Calls a host only for a candidate, to see that it is still open."""
    todo, options = todo_numbered(todo_id), RunOptions(**run_options)
    if not (project := project or (todo.project.name if todo.project else None)):
        raise Refused(
            f"#{todo_id} names no project. {terms.PROJECT.help}, "
            f"as in `coop run {todo_id} --project NAME`."
        )
    chosen_project = in_use(Project, project)
    mode = _mode(mode, candidate)
    vendor, machine, native_id = (
        open_chat(candidate) if candidate else (options.vendor, in_use(Host, host), "")
    )
    if mode == "new" and not machine.is_office:
        raise Refused(f"The mode new opens the app on office. For {machine}, use remote.")
    folder = folder_of(chosen_project, machine)
    plan = plan_in(chosen_project, machine, folder, options._replace(vendor=vendor), mode)
    return replace(plan, candidate_id=native_id)


def plan_in(
    project: Project, host: Host, folder: str, options: RunOptions, mode: str = "remote"
) -> Plan:
    marker, launched = new_token(), launches(mode, options.vendor)
    prompt = set_up_prompt(CallStyle.on(host, options.vendor, launched), marker)
    return Plan(mode, options, project, host, folder, launched, marker, prompt)


def launches(mode: str, vendor: str) -> bool:
    """Whether Coop starts the chat itself, and so can set its model and effort."""
    return mode == "remote" or (mode == "new" and vendor_named(vendor).starts_in_app)


def _mode(mode: str | None, candidate: str | None) -> str:
    if candidate and mode not in (None, "existing"):
        raise Refused(f"A candidate is an open chat, so the mode cannot be {mode}. Leave one out.")
    if mode == "existing" and not candidate:
        raise Refused("The mode existing needs a candidate: the exact key of a chat, from options.")
    return "existing" if candidate else mode or "remote"


def folder_of(project: Project, host: Host) -> str:
    if project.is_none:
        return layout_on(host).scratch
    if checkout := Checkout.objects.filter(project=project, host=host).first():
        return checkout.path
    raise Conflict(
        f"The project {project} has no checkout on {host}. Choose a host from options, or add "
        f"one with `coop project add NAME PATH --host HOST`."
    )


def what_follows(assignment: Assignment) -> str:
    vendor = REGISTRY[assignment.vendor].title
    step = f"Coop is starting {vendor} on {assignment.host}."
    if assignment.mode == "manual":
        step = "Paste the brief into a chat of your choice."
    elif assignment.mode == "existing":
        step = f"Coop is inviting the open {vendor} chat on {assignment.host}."
    elif assignment.waits_for_owner:
        step = f"Coop is opening {vendor} on office; press Enter there."
    if assignment.model and not assignment.launches:
        step += " That chat keeps its own model."
    return (
        f"Assignment {assignment.pk} of #{assignment.todo_id} is recorded. {step} No worker has "
        "accepted yet; the link and the result will follow as notifications."
    )
