"""The words and fields that every door shares."""

from ledger.wire.fields import choice, flag, line, name, number, text

OFFICE = "office"
NO_PROJECT = ":none"
DEFAULT_SCOPE = "general"
DEFAULT_EFFORT = "high"
# The permission that every vendor has: any command, unasked, inside the vendor's own sandbox.
SANDBOX = "sandbox"

VENDORS = ("claude", "codex")
MODES = ("remote", "new", "existing", "manual")
# Both run from the lowest to the highest.
PRIORITIES = ("low", "normal", "high", "urgent")
EFFORTS = ("low", "medium", "high", "xhigh", "max")

KIND = choice("What the id names.", ["todo"]).optional("todo")
TODO = number("The todo's number.").needed()
ASSIGNMENT = number("The assignment's number, which is not the todo's.").needed()
SCOPE = name("A label that groups todos.")
TITLE = line("What is to be done, in one line.")
BODY = text("The details, in Markdown.")
PRIORITY = choice("How soon it matters.", PRIORITIES)
STATUS = choice("active means open or taken.", ["active", "open", "taken", "done"])
WORDS = line("Words that must all occur in the title or body.")
PROJECT = name("Choose project from options, or :none")
HOST = name("The machine, from options.")
VENDOR = choice("Whose coding agent does the work.", VENDORS)
CANDIDATE = line("The exact key of an open chat, from options. It gives vendor and host.")
CHANGES = flag("Whether the worker may change files. If false, it only investigates.")
EFFORT = choice("How hard the model thinks.", EFFORTS)
REASON = text("Why, in words that are kept in the todo's history.", 10_000)
