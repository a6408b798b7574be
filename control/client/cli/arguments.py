"""A verb's arguments. Those of an operation come from its declared fields."""

import argparse
from collections.abc import Collection, Sequence
from typing import Any

from ledger.wire.fields import Field, Shape

SHORT = {"all": "-a", "body": "-b", "project": "-p", "reason": "-r", "scope": "-s", "title": "-t"}
METAVARS = {
    **dict.fromkeys(("ids", "todo", "after", "not_after", "before"), "ID"),
    "at": "WHEN",
    "candidate": "KEY",
    "default_host": "HOST",
    "instructions": "TEXT",
    **dict.fromkeys(("per_checkout", "max_minutes", "max_tokens", "tokens_per_day"), "N"),
    "stop_at": "PERCENT",
}


def number(written: str) -> int:
    try:
        return int(written.strip().removeprefix("#"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{written!r} is not a number such as 12") from None


def numbers(written: str) -> list[int]:
    return [number(each) for each in written.replace(",", " ").split() or [written]]


class _Flattened(argparse.Action):
    """Each word may hold several numbers, as in `1,2 3`."""

    def __call__(self, parser: Any, given: Any, lists: Any, option: Any = None) -> None:
        setattr(given, self.dest, [each for one in lists for each in one])


class Parser(argparse.ArgumentParser):
    def __init__(self, program: str, description: str) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(program, description=description, formatter_class=formatter)
        self.declared: list[argparse.Action] = []

    def declare(self, *names: str, **how: Any) -> None:
        if how.get("type") is number and how.get("nargs") in ("+", "*"):
            how |= {"type": numbers, "action": _Flattened}
        self.declared.append(self.add_argument(*names, **how))

    def declare_fields(self, fields: Shape, words: Sequence[str], without: Collection[str]) -> None:
        """`words` are the positional ones, where `title...` takes several words. Every other
        field becomes an option, unless the verb has declared it itself or goes without it."""
        for word in words:
            name = word.removesuffix("...")
            self._declare_positional(name, fields[name], several=word != name)
        taken = {*without, *(argument.dest for argument in self.declared)}
        for name, field in fields.items():
            if name not in taken:
                self._declare_option(name, field)

    def _declare_positional(self, name: str, field: Field, several: bool) -> None:
        count = None if field.required else "?"
        if several or field.type == "array":
            count = "+" if field.required else "*"
        self.declare(
            name, nargs=count, type=number if _counts(field) else str, **_shown(name, field)
        )

    def _declare_option(self, name: str, field: Field) -> None:
        """None has a default here: what is left out is left to the server."""
        spelling, how = name.replace("_", "-"), _shown(name, field)
        if field.type == "boolean":
            del how["metavar"]
            if field.default:
                spelling, how["action"] = f"no-{spelling}", "store_false"
            else:
                how["action"] = argparse.BooleanOptionalAction if field.switches else "store_true"
        elif field.type == "array":
            how |= {"type": numbers, "action": "extend"} if _counts(field) else {"action": "append"}
        elif _counts(field):
            how["type"] = number
        names = filter(None, [f"--{spelling}", SHORT.get(name)])
        self.declare(*names, dest=name, default=None, required=field.required, **how)

    def read(self, words: list[str]) -> argparse.Namespace:
        given, stray = self.parse_known_args(words)
        # In `add Fix --body two words`, the last word is no more of the title.
        if stray and not self._takes_free_text():
            given, stray = self.parse_known_intermixed_args(words)
        if stray:
            self.error(f"cannot place {' '.join(stray)!r}. {self._way_out(stray[0])}")
        return given

    def _takes_free_text(self) -> bool:
        return any(each.nargs in ("+", "*") and each.type in (None, str) for each in self.declared)

    def _way_out(self, stray: str) -> str:
        from difflib import get_close_matches

        options = [name for each in self.declared for name in each.option_strings]
        if not stray.startswith("-"):
            return "Words that belong together go in quotes."
        if alike := get_close_matches(stray.lower().partition("=")[0], options, 1, cutoff=0.8):
            return f"Did you mean {alike[0]}?"
        return "There is no such option. Text with a dash in front goes last, after `--`."


def _counts(field: Field) -> bool:
    return bool(field.schema.get("items", field.schema)["type"] == "integer")


def _shown(name: str, field: Field) -> dict[str, Any]:
    notes = [field.help]
    if choices := field.schema.get("enum"):
        notes.append(f"One of {', '.join(choices)}.")
    if field.default and field.type != "boolean":
        notes.append(f"Default: {field.default}")
    if field.is_long:
        notes.append("- reads standard input.")
    return {"metavar": METAVARS.get(name, name.upper()), "help": " ".join(notes).replace("%", "%%")}
