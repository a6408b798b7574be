"""From `/coop …`, as a phone types it, to one of the facade's actions.

Names and options are read through the phone's changes. Titles, bodies and replies keep them.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from ledger.wire import terms
from ledger.wire.fields import Json, number, quoted
from ledger.wire.refusals import Refused

USAGE = {
    "list": "/coop list [open|taken|done] [words]",
    "show": "/coop show ID [page]",
    "options": "/coop options [project]",
    "add": "/coop add TITLE [scope=… priority=…], with the body on further lines",
    "run": "/coop run ID PROJECT [vendor=… host=… model=… effort=… candidate=… changes=no]",
    "reply": "/coop reply ID TEXT",
    "cancel": "/coop cancel ASSIGNMENT_ID",
}
SWITCHES = {"yes": True, "true": True, "on": True, "no": False, "false": False, "off": False}

_COMMAND = re.compile(r"\s*/coop(?:@\w+)?(?!\S)\s*(\S*)\s*(.*)", re.IGNORECASE | re.DOTALL)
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
    action: str  # one of the facade's, or "inbox" or "help"
    params: Json
    page: int = 1


def is_command(text: str) -> bool:
    return bool(_COMMAND.match(text))


def parse(text: str) -> Command:
    """For a text that `is_command`. Raises Refused with the right form."""
    word, rest = found.groups() if (found := _COMMAND.match(text)) else ("help", "")
    action = word.lower().strip("-—–.:")
    if action in ("", "help", "inbox"):
        return Command("help" if word and action != "inbox" else "inbox", {})
    if action not in _PARSERS:
        raise Refused("\n".join([f"/coop has no {quoted(word)}. It has:", *USAGE.values()]))
    try:
        return _PARSERS[action](rest)
    except Refused as refusal:
        raise Refused(f"{refusal.message}\n{USAGE[action]}") from None


def _list(rest: str) -> Command:
    words, params = _words_and_options(rest, _SCOPE_OR_WORD)
    if words and (status := words[0].lower().rstrip(".")) in terms.STATUS.schema["enum"]:
        params["status"], words = status, words[1:]
    # Without the marks that phones change, a word is found however it was typed.
    sought = re.sub("--|[—–'‘’\"“”]", " ", " ".join(words))
    return Command("list", {**params, "q": " ".join(sought.split()) or None})


def _show(rest: str) -> Command:
    todo_id, rest = _number(rest)
    page = re.sub(rf"(?i)^{_DASHES}?page\s*=?", "", rest).rstrip(". \n")
    return Command("show", {"id": todo_id}, number("").parse("The page", page) if page else 1)


def _options(rest: str) -> Command:
    words, params = _words_and_options(rest)
    return Command("options", _with_project(params, words))


def _add(rest: str) -> Command:
    first, _, body = rest.partition("\n")
    title = " ".join(first.split())
    params: Json = {}
    while not re.fullmatch(_QUOTED, title) and (option := _LAST_OPTION.search(title)):
        _take(params, option)
        title = title[: option.start()]
    if not (title := _unquoted(title).strip()):
        raise Refused("A todo needs a title.")
    return Command("add", {**params, "title": title, "body": body.strip("\r\n")})


def _run(rest: str) -> Command:
    todo_id, rest = _number(rest)
    words, params = _words_and_options(_NO_CHANGES.sub("changes=no", rest))
    if "changes" in params:
        if (changes := SWITCHES.get(params["changes"].lower())) is None:
            raise Refused(f"changes must be yes or no, not {quoted(params['changes'])}.")
        params["changes"] = changes
    _put(params, "id", todo_id)
    if not (words or "project" in params):
        raise Refused(
            f"Name a project from /coop options, or :none, as in /coop run {todo_id} :none"
        )
    return Command("run", _with_project(params, words))


def _reply(rest: str) -> Command:
    todo_id, body = _number(rest)
    if not body.strip():
        raise Refused("A reply needs some text.")
    return Command("reply", {"id": todo_id, "body": body.rstrip()})


def _cancel(rest: str) -> Command:
    assignment_id, rest = _number(rest)
    if rest:
        raise Refused("cancel takes the assignment's number and nothing else.")
    return Command("cancel", {"assignment_id": assignment_id})


_PARSERS: dict[str, Callable[[str], Command]] = {
    "list": _list,
    "show": _show,
    "options": _options,
    "add": _add,
    "run": _run,
    "reply": _reply,
    "cancel": _cancel,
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
        _put(params, "project", " ".join(words))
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
