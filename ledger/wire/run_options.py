"""How a todo is to be worked on. One value carries it from every door to the vendor."""

from typing import Annotated, NamedTuple, get_type_hints

from ledger.wire.amounts import amount
from ledger.wire.fields import Shape, choice, flag, line, number
from ledger.wire.vendors import DEFAULT_VENDOR, REGISTRY

# From the lowest to the highest.
EFFORTS = ("low", "medium", "high", "xhigh", "max")
ANY = "any"
VENDOR = choice("Whose agent does the work; any is one that is not at its limit.", (*REGISTRY, ANY))


class RunOptions(NamedTuple):
    """Each option with its field and its default. `RunRequest` has a column of the same name."""

    vendor: Annotated[str, VENDOR] = DEFAULT_VENDOR
    changes: Annotated[
        bool, flag("Whether the worker may change files. If false, it only investigates.")
    ] = True
    effort: Annotated[str, choice("How hard the model thinks.", EFFORTS)] = "high"
    model: Annotated[
        str, line("The model, as its vendor names it; else the vendor's own choice.", 200)
    ] = ""
    plan: Annotated[
        bool, flag("The worker changes nothing, and proposes parts for the owner to approve.")
    ] = False
    max_minutes: Annotated[int, number("Stop it after so many minutes of work; 0 is never.", 0)] = 0
    max_tokens: Annotated[int, amount("Stop it past so many tokens, like 5M; 0 is never.", 0)] = 0


# An empty default stays out of a request, so a new option changes no older request's key.
_FIELDS = {
    name: hint.__metadata__[0].optional(getattr(RunOptions(), name) or None)
    for name, hint in get_type_hints(RunOptions, include_extras=True).items()
}
RUN_OPTIONS: Shape = _FIELDS | {
    name: _FIELDS[name].or_the_project_s(_FIELDS[name].default) for name in ("vendor", "effort")
}
