"""The words and fields that every door shares."""

from enum import Enum

from ledger.wire.fields import choice, line, name, number, text
from ledger.wire.vendors import REGISTRY

OFFICE = "office"
NO_PROJECT = ":none"
DEFAULT_SCOPE = "general"
# The permission that every vendor has: any command, unasked, inside the vendor's own sandbox.
SANDBOX = "sandbox"

VENDORS = tuple(REGISTRY)


class Mode(str, Enum):
    """How a todo gets its chat."""

    REMOTE = "remote"
    NEW = "new"
    EXISTING = "existing"
    MANUAL = "manual"


MODES = tuple(mode.value for mode in Mode)
# From the lowest to the highest.
PRIORITIES = ("low", "normal", "high", "urgent")

KIND = choice("What the id names.", ["todo"]).optional("todo")
TODO = number("The todo's number.").needed()
ASSIGNMENT = number("The assignment's number, which is not the todo's.").needed()
SCOPE = name("A label that groups todos.")
TITLE = line("What is to be done, in one line.")
BODY = text("The details, in Markdown.")
PRIORITY = choice("How soon it matters.", PRIORITIES)
STATUS = choice("active means open or taken.", ["active", "open", "taken", "done", "any"])
WORDS = line("Words that must all occur in the title, body or thread; or a #number.")
PROJECT = name("Choose project from options, or :none")
HOST = name("The machine, from options.")
CANDIDATE = line("The exact key of an open chat, from options. It gives vendor and host.")
SEEN = line(
    "The mark of the standing that you saw, or several with spaces between. "
    "If that todo has since changed hands, this is a conflict.",
    50_000,
)
REASON = text("Why, in words that are kept in the todo's history.", 10_000)


# The states that an assignment can leave, and where to.
TRANSITIONS: dict[str, tuple[str, ...]] = {
    "prepared": ("awaiting_session", "failed", "cancelled"),
    "awaiting_session": ("enrolling", "failed", "expired", "cancelled"),
    "enrolling": ("dispatched", "failed", "expired", "cancelled"),
    "dispatched": ("resolved", "declined", "expired", "cancelled"),
}
ACTIVE_STATES = tuple(TRANSITIONS)

# Evidence that ends in this is of a dialog whose name is not known yet.
NAME_FOLLOWS = "/"
