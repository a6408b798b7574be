"""A verb's arguments, which are declared as for argparse.

argparse and what it imports would double an everyday command's time. So words that are spelled
plainly are read here, and argparse is left the rest: help, mistakes, abbreviations and `--`.
"""

from __future__ import annotations

from types import SimpleNamespace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser
    from typing import Any, NoReturn

_PLAIN_KEYS = {"help", "metavar", "type", "nargs", "action", "default"}


class Arguments:
    def __init__(self, program: str, description: str) -> None:
        self.program, self.description, self.epilog = program, description, ""
        self._declared: list[tuple[tuple[str, ...], dict[str, Any]]] = []

    def declare(self, *names: str, **how: Any) -> None:
        self._declared.append((names, how))

    def parse(self, words: list[str]) -> SimpleNamespace:
        try:
            return SimpleNamespace(**self.read_plainly(words))
        except Exception:
            return self._parse_fully(words)

    def _parse_fully(self, words: list[str]) -> SimpleNamespace:
        given, stray = self.parser().parse_known_args(words, SimpleNamespace())
        # In `add Fix --body two words`, the last word is no more of the title.
        if stray and not self._takes_free_text():
            given, stray = self.parser().parse_known_intermixed_args(words, SimpleNamespace())
        if stray:
            self.refuse(f"cannot place {' '.join(stray)!r}. {self._way_out(stray[0])}")
        return given

    def _takes_free_text(self) -> bool:
        return any(
            how.get("nargs") in ("+", "*") and "type" not in how for _, how in self._declared
        )

    def _way_out(self, stray: str) -> str:
        from difflib import get_close_matches

        options = [name for names, _ in self._declared for name in names if name.startswith("--")]
        if not stray.startswith("-"):
            return "Words that belong together go in quotes."
        if alike := get_close_matches(stray.lower().partition("=")[0], options, 1, cutoff=0.8):
            return f"Did you mean {alike[0]}?"
        return "There is no such option. Text with a dash in front goes last, after `--`."

    def refuse(self, message: str) -> NoReturn:
        self.parser().error(message)

    def parser(self) -> ArgumentParser:
        from argparse import ArgumentParser, RawDescriptionHelpFormatter

        parser = ArgumentParser(
            self.program,
            description=self.description,
            epilog=self.epilog,
            formatter_class=RawDescriptionHelpFormatter,
        )
        for names, how in self._declared:
            parser.add_argument(*names, **how)
        return parser

    def read_plainly(self, words: list[str]) -> dict[str, Any]:
        """What argparse would give. Where that is not plain to see, it raises."""
        options: dict[str, tuple[str, dict[str, Any]]] = {}
        values, positionals = {}, []
        for names, how in self._declared:
            _require(how.keys() <= _PLAIN_KEYS and not isinstance(how.get("default"), str))
            _require(how.get("action") in (None, "store_true", "extend"))
            name = names[0].lstrip("-").replace("-", "_")
            values[name] = how.get("default", False if how.get("action") == "store_true" else None)
            if names[0].startswith("-"):
                options |= dict.fromkeys(names, (name, how))
            else:
                positionals.append((name, how))
        loose, *runs = _runs(words)
        for option, *rest in runs:
            name, how = options[option]
            _take(name, how, rest, values)
            _require(not (loose and rest))
            loose += rest
        for name, how in positionals:
            _take(name, how, loose, values)
        _require(not loose)
        return values


def _runs(words: list[str]) -> list[list[str]]:
    """The words before any option, and then each option with the words that follow it."""
    runs: list[list[str]] = [[]]
    for word in words:
        if word.startswith("-") and word != "-":
            runs.append([])
        runs[-1].append(word)
    return runs


def _take(name: str, how: dict[str, Any], words: list[str], values: dict[str, Any]) -> None:
    """Move one argument's value from the front of `words` into `values`."""
    action, count, convert = how.get("action"), how.get("nargs"), how.get("type", str)
    value: Any = True
    if count:
        _require(count == "*" or (count == "+" and bool(words)))
        value = list(map(convert, words))
        words.clear()
    elif action != "store_true":
        value = convert(words.pop(0))
    values[name] = [*(values[name] or ()), *value] if action == "extend" else value


def _require(plain: bool) -> None:
    if not plain:
        raise ValueError("These words are for argparse.")
