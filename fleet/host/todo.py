"""`todo`, the worker's command."""

from __future__ import annotations

import sys

from fleet.host.calls import call_office
from fleet.host.guard import guard
from fleet.host.layout import Layout
from fleet.host.mcp import serve
from ledger.wire.fields import BODY_LIMIT, Json
from ledger.wire.refusals import Refused
from ledger.wire.vendors import ANY_TITLE, REGISTRY, calling_chat
from ledger.wire.worker_verbs import VERBS, Verb

QUOTE = "Quote text, so that it is one argument."
HELP_WORDS = ("help", "--help", "-h")
NO_CHAT = (
    f"`todo` works only inside a {ANY_TITLE} chat: neither "
    f"{' nor '.join(vendor.chat_variable for vendor in REGISTRY.values())} is set. "
    "From a terminal, use `coop`."
)


def main() -> None:
    home, *words = sys.argv[1:]
    sys.exit(_run(Layout(home), words[0].lower() if words else "", words[1:]))


def _run(layout: Layout, name: str, words: list[str]) -> int:
    if name == "guard":
        return guard(layout.todo)
    if name == "mcp":
        return serve(layout, calling_chat())
    if name in HELP_WORDS or (name in VERBS and words in (["--help"], ["-h"])):
        print(_help())
        return 0
    if name not in VERBS:
        return _complain(f"There is no verb `{name}`.\n\n{_help()}" if name else _help(), 2)
    return _call(layout, VERBS[name], words)


def _call(layout: Layout, verb: Verb, words: list[str]) -> int:
    try:
        params = verb.params(_parse(verb, words))
    except Refused as refusal:
        return _complain(f"{refusal.message}\nUsage: {verb.usage}", 2)
    chat = calling_chat()
    if chat is None:
        return _complain(NO_CHAT, 1)
    text, ok = call_office(layout, verb, params, *chat)
    print(text)
    return 0 if ok else 1


def _parse(verb: Verb, words: list[str]) -> Json:
    positional, options = _split(verb, words)
    if len(positional) > len(verb.positional):
        raise Refused(f"Too many arguments. {QUOTE}")
    # A lone number is the id of a call whose text is missing, and is never taken as that text.
    has_id = len(positional) == len(verb.positional) or any(map(_is_number, positional[:1]))
    names = [name for name, field in verb.positional.items() if has_id or field.required]
    given = {**dict(zip(names, positional)), **options}
    if not _is_number(given.get("id", "0")):
        raise Refused(f"The id must be a number. {QUOTE}")
    if list(given.values()).count("-") > 1:
        raise Refused("Only one argument can be `-`, which reads standard input.")
    return {name: _standard_input() if word == "-" else word for name, word in given.items()}


def _is_number(word: str) -> bool:
    return word.strip().removeprefix("#").isdecimal() and len(word) < 19


def _split(verb: Verb, words: list[str]) -> tuple[list[str], Json]:
    """Text may start with a dash, so only a lone `--word` is taken for an option."""
    positional: list[str] = []
    options: Json = {}
    remaining = iter(words)
    for word in remaining:
        name, equals, value = word[2:].partition("=")
        if word == "--":
            positional.extend(remaining)
        elif word.startswith("--") and name in verb.options:
            value = value if equals else next(remaining, "")
            if not value and name != "body":
                raise Refused(f"--{name} needs a value.")
            repeats = verb.options[name].type == "array"
            options[name] = [*options.get(name, []), value] if repeats else value
        elif word.startswith("--") and word[2:].isalpha():
            raise Refused(f"There is no option {word}. If it is text, put `--` before it.")
        else:
            positional.append(word)
    return positional, options


def _standard_input() -> str:
    words = sys.stdin.read(BODY_LIMIT + 2).removesuffix("\n")
    if len(words) > BODY_LIMIT:
        raise Refused(f"Standard input is over {BODY_LIMIT:,} characters. Shorten it.")
    return words


def _help() -> str:
    lines = [f"{verb.usage:46} {verb.help}" for verb in VERBS.values()]
    lines.append(f"{'todo mcp':46} Serve these verbs as MCP tools.")
    return "\n".join([*lines, "", "Text given as `-` is read from standard input."])


def _complain(text: str, status: int) -> int:
    print(text, file=sys.stderr, flush=True)
    return status
