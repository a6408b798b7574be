"""Fields for numbers that people write with separators, a size or a percent sign."""

import re
from typing import Any

from ledger.wire.fields import LARGEST_ID, Field, number


def amount(help: str, least: int = 1, most: int = LARGEST_ID) -> Field:
    """A whole number, which may also be written "2,000,000", "500k", "1.5M" or "50만"."""
    field, sizes = (
        number(help, least, most),
        {"": 1, "k": 10**3, "만": 10**4, "m": 10**6, "b": 10**9},
    )
    pattern = r"(\d{1,3}(?:,\d{3}){1,4}|\d{1,15}(?:\.\d{1,3}(?= ?[kmb만]))?) ?([kmb만]?)"

    def parse(field_name: str, value: Any) -> Any:
        if isinstance(value, str) and (found := re.fullmatch(pattern, value.strip().lower())):
            value = round(float(found[1].replace(",", "")) * sizes[found[2]])
        return field.parse(field_name, value)

    return Field(help, {**field.schema, "type": ["integer", "string"]}, parse)


def percentage(help: str) -> Field:
    """A whole one, which may be written "80%"."""
    field = number(help, 1, 100)

    def parse(field_name: str, value: Any) -> Any:
        return field.parse(field_name, value.rstrip("% ") if isinstance(value, str) else value)

    return Field(help, {**field.schema, "type": ["integer", "string"]}, parse)
