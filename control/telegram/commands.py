"""From `/coop …`, as a phone types it, to a verb and its operation's fields.

Names and options are read through the phone's changes. Titles, bodies and replies keep them.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from control.telegram.buttons import ACTIONS
from control.telegram.text import one_line
from ledger.wire import terms
from ledger.wire.fields import TITLE_LIMIT, Json, number, quoted
from ledger.wire.operations import OPERATIONS
from ledger.wire.refusals import Refused

ASKING_FOR_HELP = ("help", "start", "")
SWITCHES = {"yes": True, "true": True, "on": True, "no": False, "false": False, "off": False}

_COMMAND = re.compile(r"\s*/coop(?:@\w+)?(?!\S)\s*(\S*)\s*(.*)", re.IGNORECASE | re.DOTALL)
_BARE = re.compile(r"\s*/([a-z_]+)(?:@\w+)?(?!\S)\s*(.*)", re.IGNORECASE | re.DOTALL)
_NUMBER = re.compile(r"#?\s*(\d{1,18})[.,:]?(?!\S)\s*(.*)", re.DOTALL)
_DASHES = "(?:--|[—–])"
_QUOTED = r"""["“”„«][^"“”«»]*["“”»]|['‘][^'‘’]*['’]"""
_WORD = rf"(?:{_QUOTED})(?!\S)|\S+"


def _option(names: str) -> str:
    """`name=value` or `--name value`."""
    name = rf"(?:{_DASHES}?(?P<name>{names}) ?= ?|{_DASHES}(?P<flag>{names}) )"
    return rf"{name}(?P<value>{_WORD})"


_NO_CHANGES = re.compile(rf"(?<!\S){_DASHES}no-changes(?!\S)", re.IGNORECASE)
_OPTION_OR_WORD = re.compile(rf"{_option('[a-z_]+')}|{_WORD}", re.IGNORECASE)
_SCOPE_OR_WORD = re.compile(rf"{_option('scope')}|{_WORD}", re.IGNORECASE)
_LAST_OPTION = re.compile(rf"(?:^| ){_option('scope|priority')}$", re.IGNORECASE)


class Command(NamedTuple):
    action: str  # a verb
    params: Json
    page: int = 1
    is_literal: bool = False  # its title was in quotes, so it ends in no #scope, !high or @project


class Verb(NamedTuple):
    operation: str
    arguments: str
    parse: Callable[[str, str], Command]


def is_command(text: str, bare: bool = False, known_only: bool = False) -> bool:
    """With `bare`, `/list` counts as well as `/coop list`."""
    found = _BARE.match(text) if bare else None
    is_bare = found and (not known_only or found[1].lower() in (*VERBS, *ACTIONS, *ASKING_FOR_HELP))
    return bool(_COMMAND.match(text) or is_bare)


def parse(text: str) -> Command:
    """For a text that `is_command`. Raises Refused with the right form."""
    found = _COMMAND.match(text) or _BARE.match(text)
    word, rest = found.groups() if found else ("help", "")
    action = word.lower().strip("-—–.:") if word else "inbox"
    if action in ASKING_FOR_HELP:
        return Command("help", {})
    if action not in (*VERBS, *ACTIONS):
        raise Refused(f"/coop has no {quoted(word)}. /coop help lists what it has.")
    try:
        return (VERBS[action].parse if action in VERBS else _todo)(action, rest)
    except Refused as refusal:
        raise Refused(f"{refusal.message}\n{usage(action)}") from None


def usage(action: str) -> str:
    return f"/coop {action} {VERBS[action].arguments if action in VERBS else 'ID'}".rstrip()


def new_todo(text: str) -> Command:
    """From a message that was no command. A first line too long for a title stays in the body."""
    if len(text.strip().partition("\n")[0]) > TITLE_LIMIT:
        return Command("add", {"title": one_line(text, 100), "body": text}, is_literal=True)
    return _add("add", text.strip())


def _list(action: str, rest: str) -> Command:
    words, params = _words_and_options(rest, _SCOPE_OR_WORD)
    if words and (status := words[0].lower().rstrip(".")) in terms.STATUS.schema["enum"]:
        params["status"], words = status, words[1:]
    # Without the marks that phones change, a word is found however it was typed.
    sought = re.sub("--|[—–'‘’\"“”]", " ", " ".join(words))
    return Command(action, {**params, "q": " ".join(sought.split()) or None})


def _show(action: str, rest: str) -> Command:
    todo_id, rest = _number(rest)
    page = re.sub(rf"(?i)^{_DASHES}?page\s*=?", "", rest).rstrip(". \n")
    return Command(action, {"id": todo_id}, number("").parse("The page", page) if page else 1)


def _options(action: str, rest: str) -> Command:
    words, params = _words_and_options(rest)
    return Command(action, _with_project(params, words))


def _add(action: str, rest: str) -> Command:
    first, _, body = rest.partition("\n")
    title = " ".join(first.split())
    params: Json = {}
    while not re.fullmatch(_QUOTED, title) and (option := _LAST_OPTION.search(title)):
        _take(params, option)
        title = title[: option.start()]
    is_literal = bool(re.fullmatch(_QUOTED, title))
    if not (title := _unquoted(title).strip()):
        raise Refused("A todo needs a title.")
    params |= {"title": title, "body": body.strip("\r\n")}
    return Command(action, params, is_literal=is_literal)


def _run(action: str, rest: str) -> Command:
    todo_id, rest = _number(rest)
    words, params = _words_and_options(_NO_CHANGES.sub("changes=no", rest))
    fields = OPERATIONS[VERBS[action].operation].fields
    for name in (name for name in params if name in fields and fields[name].type == "boolean"):
        if (value := SWITCHES.get(params[name].lower())) is None:
            raise Refused(f"{name} must be yes or no, not {quoted(params[name])}.")
        params[name] = value
    _put(params, "id", todo_id)
    return Command(action, _with_project(params, words))


def _with_text(field: str, missing: str = "") -> Callable[[str, str], Command]:
    def parse(action: str, rest: str) -> Command:
        todo_id, words = _number(rest)
        if missing and not words.strip():
            raise Refused(missing)
        return Command(action, {"id": todo_id, **({field: words.rstrip()} if words else {})})

    return parse


def _todo(action: str, rest: str, field: str = "id") -> Command:
    found, rest = _number(rest)
    if rest:
        raise Refused(f"{action} takes a number and nothing else.")
    return Command(action, {field: found})


def _or_nothing(parse: Callable[[str, str], Command]) -> Callable[[str, str], Command]:
    return lambda action, rest: parse(action, rest) if rest else Command(action, {})


_PLACE = "[PROJECT] [vendor=… host=… model=… effort=… changes=no]"
# Besides these, each of `ACTIONS` is a verb that takes an ID alone.
VERBS = {
    "inbox": Verb("inbox", "", lambda action, rest: Command(action, {})),
    "list": Verb("todos", "[open|taken|done|any] [words]", _list),
    "show": Verb("todos/{id}/card", "ID [page]", _show),
    "tail": Verb("todos/{id}/conversation", "ID", _todo),
    "options": Verb("options", "[project]", _options),
    "add": Verb("add", "TITLE [#scope !high @project], with the body on further lines", _add),
    "run": Verb("run", f"ID {_PLACE}", _run),
    "queue": Verb("queue.add", "[ID, and as for run]", _or_nothing(_run)),
    "handover": Verb("handover", "ID [as for run]", _run),
    "pause": Verb("queue.pause", "[ID]", _or_nothing(_todo)),
    "resume": Verb("queue.resume", "[ID]", _or_nothing(_todo)),
    "reply": Verb("reply", "ID TEXT", _with_text("body", "A reply needs some text.")),
    "back": Verb("review.back", "ID TEXT", _with_text("body", "Say what is to change.")),
    "close": Verb("close", "ID [REASON]", _with_text("reason")),
    "cancel": Verb("cancel", "ASSIGNMENT_ID", partial(_todo, field="assignment_id")),
}


def _number(rest: str) -> tuple[int, str]:
    if not (found := _NUMBER.match(rest)):
        raise Refused("A number must come first, such as 12 or #12.")
    return int(found[1]), found[2]


def _words_and_options(
    rest: str, pattern: re.Pattern[str] = _OPTION_OR_WORD
) -> tuple[list[str], Json]:
    words: list[str] = []
    params: Json = {}
    for found in pattern.finditer(" ".join(rest.split())):
        if found["value"]:
            _take(params, found)
        else:
            words.append(_name(found[0]))
    return words, params


def _with_project(params: Json, words: list[str]) -> Json:
    if words:
        _put(params, "project", " ".join(words).removeprefix("@"))
    return params


def _take(params: Json, option: re.Match[str]) -> None:
    _put(params, (option["name"] or option["flag"]).lower(), _name(option["value"]))


def _put(params: Json, name: str, value: object) -> None:
    if name in params:
        raise Refused(f"{name} is given twice.")
    params[name] = value


def _name(word: str) -> str:
    return re.sub("[—–]", "--", _unquoted(word))


def _unquoted(words: str) -> str:
    return words[1:-1] if re.fullmatch(_QUOTED, words) else words
