"""The worker's verbs, for `todo`, its MCP server and the API. `fleet.worker.verbs` answers them."""

from __future__ import annotations

from typing import NamedTuple

from ledger.wire import terms
from ledger.wire.fields import Json, Shape, line, many, normalise, number, storable, text

ID = number("The todo's number. Leave it out for the todo that this chat holds.")
PAGE = number("Which page of a long answer to show.")
TOKEN = line("The token from the invitation.", 100).needed()
OPTION = line("An answer.", 300)
REASON = text("Why, in a sentence or two.").needed()


class Verb(NamedTuple):
    """`todo` takes `positional` in order and `options` as `--name`. During an outage a `patient`
    call waits, a `spooled` one is kept on the host, and any other fails."""

    name: str
    help: str
    positional: Shape = {}
    options: Shape = {}
    patient: bool = False
    spooled: bool = False

    @property
    def fields(self) -> Shape:
        return {**self.positional, **self.options}

    @property
    def usage(self) -> str:
        words = ["todo", self.name]
        for name, field in self.positional.items():
            words.append(name.upper() if field.required else f"[{name.upper()}]")
        for name, field in self.options.items():
            words.append(f"[--{name} {name.upper()}]" + "..." * (field.type == "array"))
        return " ".join(words)

    def params(self, given: Json) -> Json:
        """A chat's words are kept even when part of them is not text."""
        kept = {name: storable(v) if isinstance(v, str) else v for name, v in given.items()}
        return normalise(self.fields, kept, self.name)


VERBS = {
    verb.name: verb
    for verb in (
        Verb(
            "enroll",
            "Identify this chat to Coop, and get its invitation.",
            {"marker": line("The marker from the set-up prompt.", 100).needed()},
            {"page": PAGE},
            patient=True,
        ),
        Verb(
            "accept",
            "Accept an invitation, and get the todo's envelope.",
            {"token": TOKEN},
            {"page": PAGE},
            patient=True,
        ),
        Verb("decline", "Refuse an invitation.", {"token": TOKEN, "reason": REASON}),
        Verb("take", "Take an open todo for this chat.", {"id": terms.TODO}, {"page": PAGE}),
        Verb("list", "List todos."),
        Verb("show", "Show a todo and its thread.", {"id": ID}, {"page": PAGE}),
        Verb(
            "note",
            "Record progress.",
            {"id": ID, "text": text("The progress so far.").needed()},
            spooled=True,
        ),
        Verb(
            "ask",
            "Ask the todo's owner a question.",
            {
                "id": ID,
                "question": text("The question, with what is needed to answer it.").needed(),
            },
            {"option": many("The likely answers, each in a few words. Each is a button.", OPTION)},
            spooled=True,
        ),
        Verb(
            "done",
            "Report the result, and close the todo.",
            {"id": ID, "report": text("What was done, and how it was checked.").needed()},
            {
                "unpushed": text("Why commits stay unpushed, if they must.", 10_000),
                "uncommitted": text("Why changes stay uncommitted, if they must.", 10_000),
            },
            spooled=True,
        ),
        Verb(
            "release", "Give the todo back unfinished.", {"id": ID, "reason": REASON}, spooled=True
        ),
        Verb(
            "add",
            "File a follow-up todo, or a part of the plan that you make. It is not run.",
            {"title": terms.TITLE.needed()},
            {
                "body": text("A description that stands alone, in Markdown."),
                "after": many("The todos that must be completed before it starts.", terms.TODO),
            },
            spooled=True,
        ),
        Verb(
            "drop",
            "Take a part out of the plan that you make.",
            {"part": terms.TODO.about("The part's number."), "reason": REASON},
        ),
    )
}
