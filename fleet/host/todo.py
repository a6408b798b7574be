"""`todo`, the worker's command. It lies on the path of every launch, so it imports little."""

from __future__ import annotations

import os
import sys

from fleet.host.layout import Layout
from fleet.host.verbs import LONGEST_TEXT, VERBS, Misuse, Verb, is_number

HELP_WORDS = ("help", "--help", "-h")
CHAT_VARIABLES = {"claude": "CLAUDE_CODE_SESSION_ID", "codex": "CODEX_THREAD_ID"}
NO_CHAT = (
    "`todo` works only inside a Claude Code or Codex chat: neither CLAUDE_CODE_SESSION_ID nor "
    "CODEX_THREAD_ID is set. From a terminal, use `coop`."
)


def main() -> None:
    home, *words = sys.argv[1:]
    status = _run(Layout(home), words[0].lower() if words else "", words[1:])
    sys.stdout.flush()
    os._exit(status)  # the interpreter's clean-up would add milliseconds


def _run(layout: Layout, name: str, words: list[str]) -> int:
    if name == "guard":
        from fleet.host.guard import guard

        return guard(layout.todo)
    if name == "mcp":
        from fleet.host.mcp import serve

        return serve(layout, chat_in_environment())
    if name in HELP_WORDS or (name in VERBS and words in (["--help"], ["-h"])):
        print(_help())
        return 0
    if name not in VERBS:
        return _complain(f"There is no verb `{name}`.\n\n{_help()}" if name else _help(), 2)
    return _call(layout, VERBS[name], words)


def _call(layout: Layout, verb: Verb, words: list[str]) -> int:
    from fleet.host.calls import call_office

    try:
        params = verb.params(_parse(verb, words))
    except Misuse as misuse:
        return _complain(f"{misuse}\nUsage: {verb.usage}", 2)
    chat = chat_in_environment()
    if chat is None:
        return _complain(NO_CHAT, 1)
    text, ok = call_office(layout, verb.name, params, *chat)
    print(text)
    return 0 if ok else 1


def chat_in_environment() -> tuple[str, str] | None:
    for vendor, variable in CHAT_VARIABLES.items():
        if native_id := os.environ.get(variable):
            return vendor, native_id
    return None


def _parse(verb: Verb, words: list[str]) -> dict[str, object]:
    positional, options = _split(verb, words)
    if len(positional) > len(verb.positional):
        raise Misuse("Too many arguments. Quote text, so that it is one argument.")
    # A lone number is the id of a call whose text is missing, and is never taken as that text.
    has_id = len(positional) == len(verb.positional) or any(map(is_number, positional[:1]))
    given = {**dict(zip(verb.positional if has_id else verb.required, positional)), **options}
    if list(given.values()).count("-") > 1:
        raise Misuse("Only one argument can be `-`, which reads standard input.")
    return {name: _standard_input() if word == "-" else word for name, word in given.items()}


def _split(verb: Verb, words: list[str]) -> tuple[list[str], dict[str, str]]:
    """Text may start with a dash, so only a lone `--word` is taken for an option."""
    positional: list[str] = []
    options = {}
    remaining = iter(words)
    for word in remaining:
        name, equals, value = word[2:].partition("=")
        if word == "--":
            positional.extend(remaining)
        elif word.startswith("--") and name in verb.options:
            options[name] = value if equals else next(remaining, "")
            if not options[name] and name != "body":
                raise Misuse(f"--{name} needs a value.")
        elif word.startswith("--") and word[2:].isalpha():
            raise Misuse(f"There is no option {word}. If it is text, put `--` before it.")
        else:
            positional.append(word)
    return positional, options


def _standard_input() -> str:
    return sys.stdin.read(LONGEST_TEXT + 2).removesuffix("\n")


def _help() -> str:
    lines = [f"{verb.usage:46} {verb.purpose}" for verb in VERBS.values()]
    lines.append(f"{'todo mcp':46} Serve these verbs as MCP tools.")
    return "\n".join([*lines, "", "Text given as `-` is read from standard input."])


def _complain(text: str, status: int) -> int:
    print(text, file=sys.stderr, flush=True)
    return status
