"""How a request's fields are declared, checked and normalised."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ledger.wire.refusals import Refused, TooLarge
from ledger.wire.wording import cut

Json = dict[str, Any]

NAME_LIMIT = 100
TITLE_LIMIT = 500
BODY_LIMIT = 200_000
LIST_LIMIT = 1_000
REQUEST_LIMIT = 2 * 1024 * 1024
LARGEST_ID = 2**31 - 1

# Neither UTF-8 nor PostgreSQL can hold these.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class Field(NamedTuple):
    help: str
    schema: Json
    parse: Callable[[str, Any], Any]
    required: bool = False
    default: Any = None
    caseless: bool = False
    switches: bool = False
    assumed: Any = None  # the default that a key is made with, where the real one comes later

    @property
    def type(self) -> object:
        return self.schema["type"]

    @property
    def is_long(self) -> bool:
        return bool(self.schema.get("maxLength") == BODY_LIMIT)

    def about(self, help: str) -> Field:
        return self._replace(help=help)

    def needed(self) -> Field:
        return self._replace(required=True, default=None)

    def optional(self, default: Any = None) -> Field:
        return self._replace(required=False, default=default)

    def never_blank(self) -> Field:
        """For a change, where a blank must not pass for "leave it as it is"."""

        def parse(field_name: str, value: Any) -> Any:
            if (parsed := self.parse(field_name, value)) is None:
                raise Refused(f"{field_name.capitalize()} cannot be empty.")
            return parsed

        return self._replace(parse=parse)

    def or_the_project_s(self, usual: str) -> Field:
        help = f"{self.help} By default the project's, or else {usual}."
        return self._replace(help=help, default=None, assumed=usual)


Shape = Mapping[str, Field]


def fold(words: str) -> str:
    """The form in which names and search words are compared."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", words).casefold())


def storable(words: str) -> str:
    """For text from a chat or a host, which is kept even when part of it is not text."""
    return UNSTORABLE.sub("\ufffd", words)


def normalise(shape: Shape, given: Any, what: str) -> Json:
    """Check `given` against `shape`. Defaults are filled in; nulls and absent fields left out."""
    if not isinstance(given, dict):
        raise Refused(f"The fields of {what} must be a JSON object.")
    for field_name in given:
        if field_name not in shape:
            accepted = ", ".join(shape) or "none"
            raise Refused(f"{what} has no field {quoted(field_name)}. Accepted fields: {accepted}.")
    values = {}
    for field_name, field in shape.items():
        value = given.get(field_name)
        if value is not None:
            value = field.parse(field_name, value)
        if field.required and (value is None or (isinstance(value, str) and not value.strip())):
            raise Refused(f"{what} needs {field_name}. {field.help}")
        if value is None:
            value = field.default
        if value is not None:
            values[field_name] = value
    return values


def as_keyed(shape: Shape, values: Json) -> Json:
    """What a key is made of. A project's defaults may change between a request and its retry."""
    return {name: field.assumed for name, field in shape.items() if field.assumed} | values


def json_schema(shape: Shape) -> Json:
    properties = {}
    for field_name, field in shape.items():
        default = {} if field.default is None else {"default": field.default}
        properties[field_name] = {**field.schema, **default, "description": field.help}
    return {
        "type": "object",
        "properties": properties,
        "required": [field_name for field_name, field in shape.items() if field.required],
        "additionalProperties": False,
    }


def quoted(value: object) -> str:
    """A caller's value, short and printable enough for a message."""
    return cut(repr(value), 60)


def text(help: str, limit: int = BODY_LIMIT) -> Field:
    """Text that is kept exactly as it was written."""

    def parse(field_name: str, value: Any) -> str:
        if not isinstance(value, str):
            raise Refused(f"{field_name} must be text, not {quoted(value)}.")
        if len(value) > limit:
            raise TooLarge(f"{field_name} has {len(value):,} characters; the limit is {limit:,}.")
        if found := UNSTORABLE.search(value):
            raise Refused(f"{field_name} holds U+{ord(found[0]):04X}, which is not text.")
        return value

    return Field(help, {"type": "string", "maxLength": limit}, parse)


def line(help: str, limit: int = TITLE_LIMIT) -> Field:
    """Short text without the space around it. A blank one is absent."""
    field = text(help, limit)
    return field._replace(parse=lambda name, value: field.parse(name, value).strip() or None)


def name(help: str) -> Field:
    """The name of a scope, project or host, which is compared without case."""
    field = text(help, NAME_LIMIT)

    def parse(field_name: str, value: Any) -> str | None:
        return (
            unicodedata.normalize("NFC", " ".join(field.parse(field_name, value).split())) or None
        )

    return field._replace(parse=parse, caseless=True)


def choice(help: str, choices: Sequence[str]) -> Field:
    spellings = {option.lower(): option for option in choices}

    def parse(field_name: str, value: Any) -> str:
        if isinstance(value, str) and (chosen := spellings.get(value.strip().lower())):
            return chosen
        raise Refused(f"{field_name} must be one of {', '.join(choices)}, not {quoted(value)}.")

    return Field(help, {"type": "string", "enum": list(choices)}, parse)


def flag(help: str) -> Field:
    def parse(field_name: str, value: Any) -> bool:
        if not isinstance(value, bool):
            raise Refused(f"{field_name} must be true or false, not {quoted(value)}.")
        return value

    return Field(help, {"type": "boolean"}, parse)


def switch(help: str) -> Field:
    """A setting that is turned on, turned off, or left as it is."""
    return flag(help)._replace(switches=True)


def number(help: str, least: int = 1, most: int = LARGEST_ID) -> Field:
    """A whole number, which may be written 12, "12" or "#12"."""

    def parse(field_name: str, value: Any) -> int:
        if isinstance(value, str) and (digits := re.fullmatch(r"\s*#?(\d{1,19})\s*", value)):
            value = int(digits[1])
        elif isinstance(value, float) and value.is_integer():
            value = int(value)  # some models' tool calls know no other kind of number
        if type(value) is not int or not least <= value <= most:
            raise Refused(
                f"{field_name} must be a whole number from {least} to {most:,}, "
                f"not {quoted(value)}."
            )
        return value

    return Field(help, {"type": "integer", "minimum": least, "maximum": most}, parse)


def many(help: str, item: Field) -> Field:
    """A list, in the order given and without repeats."""

    def parse(field_name: str, values: Any) -> list[Any]:
        if not isinstance(values, list):
            raise Refused(f"{field_name} must be a list, not {quoted(values)}.")
        if len(values) > LIST_LIMIT:
            raise TooLarge(f"{field_name} has {len(values):,} items; the limit is {LIST_LIMIT:,}.")
        return list(dict.fromkeys(item.parse(field_name, value) for value in values))

    return Field(help, {"type": "array", "items": item.schema, "maxItems": LIST_LIMIT}, parse)


def foreign_id(help: str) -> Field:
    """Another program's id, where an integer and its digits are the same."""
    field = line(help, 200)
    return field._replace(
        schema={"type": ["string", "integer"]},
        parse=lambda name, value: field.parse(name, str(value) if type(value) is int else value),
    )


def nested(help: str, shape: Shape) -> Field:
    return Field(help, json_schema(shape), lambda name, value: normalise(shape, value, name))
