"""Imports, corrections, sign-in links and tokens."""

from ledger.wire import terms
from ledger.wire.fields import choice, flag, line, name, number, text
from ledger.wire.operations.declaration import (
    OPERATOR,
    ROLES,
    command,
    read,
)

FORMATS = {
    "beads": "Beads",
    "backlog": "Backlog.md",
    "github": "GitHub",
    "checklist": "a checklist",
    "taskwarrior": "Taskwarrior",
    "todoist": "Todoist",
    "trello": "Trello",
    "csv": "CSV",
    "coop": "Coop's export",
}
# Escaped, a part of this many ASCII characters still fits in a request.
PART_LIMIT = 1_000_000
UPLOAD = line("Any name that is new for this import.", 100).needed()
TOKEN = name("What the token is called. Changes made with it carry this name.").needed()

OPERATIONS = [
    command(
        "import_part",
        "Upload part of an import. The ledger does not change.",
        {
            "upload": UPLOAD,
            "offset": number("How many bytes come before this part.", 0).optional(0),
            "lines": text("JSON Lines, one todo each, cut anywhere.", PART_LIMIT).optional(""),
        },
    ),
    command(
        "import",
        "Add the uploaded todos that are not here yet: all or none. No work starts.",
        {
            "upload": UPLOAD,
            "format": choice("Where they come from.", list(FORMATS)).needed(),
            "name": line("The name of the file or folder.").optional(""),
            "project": terms.PROJECT.about("The project of every todo, which must exist."),
            "dry_run": flag("Only say what would be added.").optional(False),
        },
    ),
    command(
        "redact",
        "Remove a pasted secret from every place in the ledger. This cannot be undone.",
        {
            "secret": text("The secret, exactly as it was pasted.", 10_000).needed(),
            "dry_run": flag("Only say which rows hold it.").optional(False),
        },
    ),
    command(
        "discharge",
        "Waive the result that a worker owes. Its binding ends, and it is told.",
        {
            "obligation_id": number("The obligation's number, which is not the todo's.").needed(),
            "todo": choice("What becomes of the todo.", ["open", "completed", "dropped"]).optional(
                "open"
            ),
            "reason": terms.REASON.needed(),
        },
    ),
    command("login", "Make a one-time sign-in link and its short code.", {}),
    command(
        "token.create",
        "Make a token. Its secret is shown this once.",
        {"name": TOKEN, "role": choice("What it may do.", ROLES).needed()},
    ),
    command(
        "token.rotate",
        "Give a token a new secret, in its file if it has one. The old one stops working.",
        {"name": TOKEN},
    ),
    command("token.revoke", "End a token.", {"name": TOKEN}),
    read("tokens", "Every token, without its secret.", {}, OPERATOR),
]
