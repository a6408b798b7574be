"""Seeing that a checkout is ready for an entry, and taking the place. Each task may run twice."""

import contextlib
from dataclasses import replace
from shlex import quote

from fleet.evidence.assessment import assess
from fleet.git import checkouts
from fleet.git.containment import Checkout, has_their_change
from fleet.git.holds import SECONDS_BETWEEN as SECONDS_BETWEEN
from fleet.git.holds import Held
from fleet.launch.plans import plan_in
from fleet.links.link import Link
from fleet.links.shapes import HostAway
from fleet.queue import facts, rules, seats
from fleet.queue.commits import Need, Needs, needs_of
from fleet.queue.rules import Choice, Spot
from fleet.reach import TROUBLE, link_for
from fleet.worker.branches import require_fit
from ledger.commands import queue, standbys
from ledger.commands.assignments import Plan
from ledger.commands.core import command
from ledger.commands.queue import Obstacle
from ledger.models import Dispatch, Evidence, Host, Project, QueueEntry
from ledger.queries.lookups import in_use, named
from ledger.queries.queue import on_standby, waiting
from ledger.wire.masking import excerpt
from ledger.wire.terms import Mode

_BY_HAND = "run the todo by hand: `coop run ID`, with its --host."


def start_follower(entry_id: int, host_name: str, folder: str) -> None:
    """For an entry that comes after others, or that an earlier look there has held."""
    if not (entry := waiting().filter(pk=entry_id).first()):
        return
    host, spot = named(Host, host_name), (host_name, folder)
    needs = needs_of(entry, spot)
    if any(need.comes_soon for need in needs.values()):
        return  # it keeps its turn
    try:
        was_held = entry.changes and entry.obstacle_in(*spot)
        unfit = _unfit(entry.todo_id, host, entry.project, folder) if was_held else None
        obstacle = unfit or _unknown(host, needs) or _absent(entry.project, host, folder, needs)
    except HostAway:
        return
    except TROUBLE as trouble:
        obstacle = Obstacle(f"Coop could not read its checkout: {excerpt(str(trouble))}", True)
    queue.note_look(entry_id, host, folder, obstacle, SECONDS_BETWEEN)
    if not obstacle:
        start(entry_id, spot, needs)


def _unfit(todo_id: int, host: Host, project: Project, folder: str) -> Obstacle | None:
    try:
        require_fit(link_for(host), todo_id, host, project, folder)
    except Held as held:
        return held.obstacle
    return None


def foreseen(todo_id: int, plan: Plan) -> dict[Spot, Obstacle]:
    """What will hold a todo that is being queued, so that the owner hears it while he is here."""
    [request], found = seats.requests([queue.entry_for(todo_id, plan)]), {}
    for place, _ in request.seats:
        host = named(Host, place.host)
        # A checkout in use is as its worker has it just now.
        if place.changes and host.reachable and not facts.is_in_use(*place.spot):
            with contextlib.suppress(*TROUBLE):
                if obstacle := _unfit(todo_id, host, plan.project, place.folder):
                    found[place.spot] = obstacle
    return found


def _unknown(host: Host, needs: Needs) -> Obstacle | None:
    for todo_id, need in needs.items():
        what = f"what #{todo_id} committed on {need.host}"
        if need.state == Evidence.State.PENDING and not need.host.archived:
            return Obstacle(f"Waits for {need.host}, to learn {what}.", False, todo_id)
        if not need.commits:
            text = f"Coop cannot learn {what}. See that {host} has it, and {_BY_HAND}"
            return Obstacle(text, True, todo_id)
    return None


def _absent(project: Project, host: Host, folder: str, needs: Needs) -> Obstacle | None:
    """What keeps the commits from its checkout, after a pull if Coop may make one."""
    if not needs:
        return None
    link = link_for(host)
    todo_id, not_pulled = _lacking(link, folder, needs), ""
    if todo_id and project.syncs_on(host):
        if facts.is_in_use(host.name, folder):
            text = f"Waits for the commits of #{todo_id}, until its checkout is free to pull."
            return Obstacle(text, False, todo_id)
        not_pulled = checkouts.fast_forward(link, folder)
        todo_id = _lacking(link, folder, needs)
    if not todo_id:
        return None
    need = needs[todo_id]
    text = (
        f"Waits for the commits of #{todo_id} (up to {need.commits[-1][:7]}) to be in the checkout "
        f"on {host}. {_way_out(project, host, folder, need, not_pulled)} "
        f"If they were changed on the way, {_BY_HAND}"
    )
    return Obstacle(text, True, todo_id)


def _lacking(link: Link, folder: str, needs: Needs) -> int:
    """The first predecessor whose commits are not all there, or 0."""
    return next((n for n, need in needs.items() if not _is_met(Checkout(link, folder), need)), 0)


def _is_met(checkout: Checkout, need: Need) -> bool:
    if checkout.contains("HEAD", need.commits):
        return True
    # Commits that were rewritten before their push exist only where they were made.
    return need.host.reachable and has_their_change(
        checkout, Checkout(link_for(need.host), need.folder), need.commits, need.began_at
    )


def _way_out(project: Project, host: Host, folder: str, need: Need, not_pulled: str) -> str:
    sync = f"`coop project set {quote(project.name)} --sync`"
    if (need.host, need.folder) == (host, folder):
        return "They were made there, and are not on its present branch. Merge them into it."
    if not project.syncs_on(host):
        return f"Run `git -C {quote(folder)} pull` there, or let Coop pull on office: {sync}."
    if not_pulled:
        return f"Coop did not pull, because {not_pulled}."
    push = f"Run `git -C {quote(need.folder)} push` on {need.host}, and Coop goes on by itself"
    if project.syncs_on(need.host):
        return f"{push}. If they are pushed to another branch, merge that."
    return f"{push}. Workers on office push only after {sync}."


def free_place(dispatch_id: int, episode: int) -> None:
    """A worker that has asked gives up its place, if it left nothing behind and has not moved."""
    resting = facts.resting_askers().filter(pk=dispatch_id, session__episode=episode)
    with contextlib.suppress(*TROUBLE):
        if (dispatch := resting.first()) and _left_nothing(dispatch):
            standbys.stand_by(resting.filter(question=dispatch.question_id))


def _left_nothing(dispatch: Dispatch) -> bool:
    """Where work ends with a push, the next worker would push this one's half-done commits."""
    if not dispatch.changes_a_checkout:
        return True
    after, verdict, *_ = assess(link_for(dispatch.session.host), dispatch)
    unpushed = dispatch.syncs and (after.unpushed or verdict.ahead or verdict.astray)
    return not (after.uncommitted or verdict.hidden or unpushed)


@command
def start(entry_id: int, spot: Spot, found: Needs | None = None) -> None:
    """`found` are the predecessors' commits that were seen in the checkout at `spot`."""
    entries = list(waiting())
    if not (entry := next((each for each in entries if each.pk == entry_id), None)):
        return
    choice = rules.decide(facts.gather(entries)).start.get(entry.todo_id)
    if choice and choice.place.spot == spot and needs_of(entry, spot) == (found or {}):
        queue.start(entry, _plan_of(entry, choice))


def placed_now(todo_id: int, plan: Plan) -> Plan:
    """For a run that does not wait: the plan, with whatever it leaves open chosen as it stands."""
    is_open = plan.any_host or plan.any_vendor
    if plan.mode != Mode.REMOTE or not (
        is_open or plan.project.checkouts.filter(host=plan.host)[1:]
    ):
        return plan
    known = facts.gather([entry := queue.entry_for(todo_id, plan)])
    return _plan_of(entry, rules.choose_now(known.requests[0], known))


def _plan_of(entry: QueueEntry, choice: Choice) -> Plan:
    options = entry.options
    if choice.vendor != entry.vendor:  # a model is one vendor's
        options = options._replace(vendor=choice.vendor, model="")
    plan = plan_in(entry.project, in_use(Host, choice.place.host), choice.place.folder, options)
    return replace(
        plan, any_host=entry.any_host, any_vendor=entry.any_vendor, chosen_because=choice.because
    )


@command
def bring_back() -> None:
    decision = rules.decide(facts.gather([]))
    for dispatch in on_standby().filter(todo__in=decision.come_back):
        standbys.come_back(dispatch)
