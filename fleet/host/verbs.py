"""The worker's verbs, declared once for the `todo` command and its MCP tools."""

from __future__ import annotations

LONGEST_TEXT = 200_000
NUMBERS = ("id", "page")
ARGUMENTS = {
    "marker": "The marker from the set-up prompt.",
    "token": "The token from the invitation.",
    "id": "The todo's number. Leave it out for the todo that this chat holds.",
    "page": "Which page of a long answer to show.",
    "reason": "Why, in a sentence or two.",
    "text": "The progress so far.",
    "question": "The question, with what is needed to answer it.",
    "report": "What was done, and how it was checked.",
    "unpushed": "Why commits stay unpushed, if they must.",
    "title": "One line.",
    "body": "A description that stands alone, in Markdown.",
}


class Misuse(Exception):
    """The call is malformed, so it is neither sent nor spooled."""


class Verb:
    def __init__(self, name: str, purpose: str, words: str, options: str = "") -> None:
        """In `words`, the positional arguments, brackets mark one that may be left out."""
        self.name = name
        self.purpose = purpose
        self.positional = [word.strip("[]") for word in words.split()]
        self.required = [word for word in words.split() if not word.startswith("[")]
        self.options = options.split()
        self.arguments = self.positional + self.options
        flags = [f"[--{option} {option.upper()}]" for option in self.options]
        self.usage = " ".join(["todo", name, *words.upper().split(), *flags])

    def params(self, given: dict[str, object]) -> dict[str, object]:
        given = {name: value for name, value in given.items() if value is not None}
        for name in given:
            if name not in self.arguments:
                accepted = ", ".join(self.arguments) or "no arguments"
                raise Misuse(f"`{self.name}` has no `{name}`. It takes {accepted}.")
        for name in self.required:
            if not str(given.get(name, "")).strip():
                raise Misuse(f"`{self.name}` needs its {name}.")
        return {name: _clean(name, value) for name, value in given.items()}


def is_number(word: str) -> bool:
    digits = word.strip().removeprefix("#")
    return digits.isdecimal() and len(digits) < 19


def _clean(name: str, value: object) -> object:
    if name in NUMBERS:
        if not is_number(str(value)):
            raise Misuse(f"The {name} must be a number. Quote text, so that it is one argument.")
        return int(str(value).strip().removeprefix("#"))
    if not isinstance(value, str):
        raise Misuse(f"The {name} must be text.")
    if len(value) > LONGEST_TEXT:
        raise Misuse(f"The {name} is over {LONGEST_TEXT:,} characters. Shorten it and try again.")
    return value.encode(errors="replace").decode()


VERBS = {
    verb.name: verb
    for verb in (
        Verb("enroll", "Identify this chat to Coop, and get its invitation.", "marker", "page"),
        Verb("accept", "Accept an invitation, and get the todo's envelope.", "token", "page"),
        Verb("decline", "Refuse an invitation.", "token reason"),
        Verb("take", "Take an open todo for this chat.", "id", "page"),
        Verb("list", "List todos.", ""),
        Verb("show", "Show a todo and its thread.", "[id]", "page"),
        Verb("note", "Record progress.", "[id] text"),
        Verb("ask", "Ask the todo's owner a question.", "[id] question"),
        Verb("done", "Report the result, and close the todo.", "[id] report", "unpushed"),
        Verb("release", "Give the todo back unfinished.", "[id] reason"),
        Verb("add", "File a follow-up todo. It is not run.", "title", "body"),
    )
}
