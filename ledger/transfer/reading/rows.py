"""One record of any format. Its fields are taken one by one, so what is left can be named."""

import functools
import re
import unicodedata
from typing import Any

from ledger.wire.fields import fold, quoted
from ledger.wire.refusals import Refused

_ABSENT = ("", None)


@functools.lru_cache(maxsize=4096)
def key(word: str) -> str:
    """The same for createdAt, created_at and "Created at"."""
    return re.sub(r"[\W_]+", "", fold(unicodedata.normalize("NFKC", word)))


class Row:
    def __init__(self, where: str, fields: Any) -> None:
        if not isinstance(fields, dict):
            raise Refused(f"{where}: expected an object with fields, not {quoted(fields)}.")
        self.where = where
        self._fields = {key(str(name)): (name, value) for name, value in fields.items()}

    def has(self, *names: str) -> bool:
        return any(key(name) in self._fields for name in names)

    def has_only(self, names: str) -> bool:
        return self._fields.keys() <= {key(name) for name in names.split()}

    def peek(self, name: str) -> Any:
        return self._fields.get(key(name), _ABSENT)[1]

    def items(self) -> dict[str, Any]:
        return dict(self._fields.values())

    def count(self, name: str) -> int:
        """How long a list is, without taking it."""
        value = self.peek(name)
        return len(value) if isinstance(value, list) else 0

    def take(self, name: str) -> Any:
        value = self._fields.pop(key(name), _ABSENT)[1]
        return value if value or value == 0 else None

    def rename(self, names: dict[str, str]) -> None:
        for old, new in names.items():
            if field := self._fields.pop(key(old), None):
                self._fields[key(new)] = field

    def ignore(self, *names: str) -> None:
        """For bookkeeping, which nobody would miss."""
        for name in names:
            self._fields.pop(key(name), None)

    def left(self) -> list[str]:
        return [name for name, value in self._fields.values() if value and value != "{}"]

    def refusal(self, problem: str) -> Refused:
        return Refused(f"{self.where}: {problem}")

    def text(self, name: str) -> str:
        field = self._fields.pop(key(name), None)
        return self._text(name, field[1]) if field else ""

    def texts(self, name: str) -> list[str]:
        return [text for item in self._list(name) if (text := self._text(name, item))]

    def number(self, name: str) -> int:
        """A count or a depth. Anything else is none."""
        try:
            return max(0, int(float(self.text(name))))
        except (ValueError, OverflowError):
            return 0

    def flag(self, name: str) -> bool:
        return self.text(name).casefold() not in ("", "false", "no", "0")

    def row(self, name: str) -> "Row":
        return Row(f"{self.where}, {name}", self.take(name) or {})

    def rows(self, name: str) -> list["Row"]:
        items = enumerate(self._list(name), 1)
        return [Row(f"{self.where}, {name} {count}", item) for count, item in items]

    def _list(self, name: str) -> list[Any]:
        value = self.take(name)
        return value if isinstance(value, list) else [] if value is None else [value]

    def _text(self, name: str, value: Any) -> str:
        if isinstance(value, str):
            return value.replace("\r\n", "\n").strip()
        if not value and value != 0:
            return ""
        if isinstance(value, list | dict):
            raise self.refusal(f"{name} must be text, not a list or an object.")
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        return str(value)
