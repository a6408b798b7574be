"""A check on its host: starting it, reading its result, and clearing it away."""

import json
import re
from typing import NamedTuple

from fleet.host.confinement import Limits
from fleet.host.layout import Layout
from fleet.links.link import Link
from fleet.vendors.interface import Allowed
from fleet.vendors.sandbox import REFUSALS, guardable, limits_in
from ledger.models import Check, Dispatch
from ledger.wire.fields import Json, storable
from ledger.wire.masking import mask

OUTPUT_LIMIT = 8000
IN_THE_SANDBOX = (
    "It ran in a sandbox. If that refused it a domain or a folder, ask with `todo ask`: the owner "
    "opens one with `coop project allow`."
)
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]")


class Outcome(NamedTuple):
    passed: bool
    ending: str
    output: str = ""


def outcome(link: Link, check: Check) -> Outcome | None:
    """None while it runs. Starts it if nothing runs it, which is safe to do twice."""
    path = _path(link, check)
    try:
        return _outcome(check, json.loads(link.read(f"{path}.result")))
    except FileNotFoundError:
        pass
    if not link.is_locked(f"{path}.lock"):
        order: Json = {"command": check.command, "folder": check.dispatch.folder}
        order |= {"seconds": check.seconds, "limits": _limits(link, check.dispatch)}
        link.write(f"{path}.order", json.dumps(order).encode())
        link.start_check(path)
    return None


def _is_sandboxed(dispatch: Dispatch) -> bool:
    """The check runs the worker's code, so it gets the limits that the project's workers have."""
    return dispatch.sandboxed or bool(dispatch.project and dispatch.project.unattended)


def _limits(link: Link, dispatch: Dispatch) -> Limits | None:
    if not (project := dispatch.project) or not _is_sandboxed(dispatch):
        return None
    allowed = Allowed(project.allowed_domains, project.writable_folders)
    limits = limits_in(link, dispatch.folder, allowed)
    return limits._replace(protected=guardable(link, dispatch.folder, limits.protected))


def clear(link: Link, check: Check) -> bool:
    """Calls it off if it still runs. Gives whether nothing of it is left."""
    path = _path(link, check)
    link.remove(f"{path}.order")
    if link.is_locked(f"{path}.lock"):
        return False
    link.remove(f"{path}.result")
    link.remove(f"{path}.lock")
    return True


def _path(link: Link, check: Check) -> str:
    return f"{Layout(link.facts.coop_home).checks}/{check.name}"


def no_verdict(why: str) -> Outcome:
    return Outcome(False, f"It gave no verdict: {mask(storable(why))}.")


def _outcome(check: Check, result: Json) -> Outcome:
    if "trouble" in result:
        return no_verdict(result["trouble"])
    code = result["code"]
    if code is None:
        ending = f"It was ended at its deadline of {check.seconds} s."
    else:
        ending = f"It exited with status {code}." if code >= 0 else f"Signal {-code} ended it."
    if code and re.search(REFUSALS, result["output"]) and _is_sandboxed(check.dispatch):
        ending += f" {IN_THE_SANDBOX}"
    return Outcome(code == 0, ending, _end_of(result["output"]))


def _end_of(output: str) -> str:
    text = mask(_TERMINAL_CODES.sub("", storable(output))).strip("\n")
    return text if len(text) <= OUTPUT_LIMIT else f"…{text[1 - OUTPUT_LIMIT :]}"
