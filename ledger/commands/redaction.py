"""Removing a pasted secret from every table, the append-only ones included."""

import json
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.apps import apps
from django.db import DatabaseError, IntegrityError, connection, models
from django.db.models import Q

from ledger.commands import todos
from ledger.commands.core import Origin, command, record
from ledger.commands.threads import renew_search_text
from ledger.models import Entry, Named, Todo
from ledger.search import index
from ledger.wire.fields import Json, fold
from ledger.wire.refusals import Conflict, Refused
from ledger.wire.terms import NO_PROJECT, OFFICE

logger = logging.getLogger(__name__)

MARK = "[redacted]"
SHORTEST = 6
# An excerpt that ends in this much of the secret, or more, loses that too.
TELLING_START = 12
# A column this narrow holds Coop's own words, such as states, and nobody's prose.
OWN_WORDS_WIDTH = 40
# White space, plain or escaped, with the marks that start a line of a diff or a quotation.
BETWEEN_WORDS = r"(?:[\s+>-]|\\[nrt])+"
# Coop finds machines, folders and chats by these, and runs them. Changed, they would break work.
WORKED_BY = {
    *("host.name", "host.folded_name", "host.ssh_target", "host.facts", "checkout.path"),
    *("project.name", "project.folded_name", "project.check_command", "project.allowed_domains"),
    *("project.writable_folders", "session.folder", "session.native_id", "assignment.folder"),
    *("assignment.candidate_id", "assignment.prompt", "dispatch.folder", "dispatch.git_tips"),
    *("assignment.branch", "dispatch.holdings", "check.git_tips", "landing.remote"),
    *("landing.branch", "shelf.branch", "shelf.work"),
}

Column = models.Field[Any, Any]


class Secret:
    """One secret, in each form in which the ledger may hold it."""

    def __init__(self, typed: str) -> None:
        self._text = unicodedata.normalize("NFC", typed.strip())
        if len(self._text) < SHORTEST:
            raise Refused(f"Give at least {SHORTEST} characters: fewer would match other text.")
        forms = {typed, self._text, unicodedata.normalize("NFD", typed), fold(typed)}
        self._whole = re.compile("|".join(_spellings(forms)), re.IGNORECASE)
        start = self._text[:TELLING_START]
        self._cut = re.compile(f"{re.escape(start)}[^…]{{0,{len(self._text)}}}(?=…)")
        # Every form holds this unchanged but for case, so the database can narrow the search.
        self.clue: str = max(re.findall("[A-Za-z0-9]+", start), key=len, default="")

    def removed_from(self, value: Any) -> Any:
        match value:
            case str():
                return self._cut.sub(self._unless_other, self._whole.sub(MARK, value))
            case list():
                return [self.removed_from(item) for item in value]
            case dict():
                return {self._key(key): self.removed_from(item) for key, item in value.items()}
        return value

    def _unless_other(self, cut: re.Match[str]) -> str:
        return MARK if self._text.startswith(cut[0]) else cut[0]

    def _key(self, key: str) -> str:
        clean: str = self.removed_from(key)
        if clean != key and re.fullmatch("[a-z_]+", key):
            raise _own_word("the name of a stored field")
        return clean


def _spellings(forms: set[str]) -> Iterator[str]:
    """Each form plain and quoted as JSON, whatever has become of its spaces and line ends."""
    for words in sorted((form.split() for form in forms), key=lambda words: -len("".join(words))):
        for spelled in (words, [json.dumps(word)[1:-1] for word in words]):
            yield BETWEEN_WORDS.join(map(re.escape, spelled))


def _own_word(place: str) -> Conflict:
    return Conflict(
        f"That text is also part of {place}, which Coop works by, so nothing was removed. "
        "Give the secret with some of the text around it."
    )


class Findings(NamedTuple):
    rows: dict[str, int]  # how many rows lose the secret, by table
    left: dict[str, int]  # how many keep it, by the column that Coop works by


class Holder(NamedTuple):
    row: models.Model
    clean: Json
    left: list[str]


def preview(typed: str) -> Findings:
    return _findings(_everywhere(Secret(typed)))


@command
def redact(origin: Origin, typed: str) -> Findings:
    secret = Secret(typed)
    held = list(_holders(Todo, secret))
    for todo, clean, _ in held:
        # As an edit, so that a page that still shows the secret cannot save it back.
        todos.edit(origin, todo.pk, title=clean.get("title"), body=clean.get("body"))
    rest = _everywhere(secret)
    for row, clean, _ in rest:
        if clean:
            _rewrite(origin, row, clean)
    spoken_in = {row.todo_id for row, *_ in rest if isinstance(row, Entry)}
    for todo in Todo.objects.in_bulk(spoken_in | {row.pk for row, *_ in held}).values():
        renew_search_text(todo)
    index.start_afresh()  # it has the pieces of every text that a todo has had
    return _findings(held + rest)


def _everywhere(secret: Secret) -> list[Holder]:
    return [holder for model in _tables() for holder in _holders(model, secret)]


def _findings(holders: list[Holder]) -> Findings:
    changed = {holder.row for holder in holders if holder.clean}
    rows = Counter(str(row._meta.model_name) for row in changed)
    left = Counter(name for holder in holders for name in holder.left if "folded" not in name)
    return Findings(dict(sorted(rows.items())), dict(sorted(left.items())))


def _tables() -> list[type[models.Model]]:
    return [model for model in apps.get_models() if not model._meta.proxy]


def _holders(model: type[models.Model], secret: Secret) -> Iterator[Holder]:
    kinds = (models.CharField, models.TextField, models.JSONField)
    columns = [field for field in model._meta.fields if isinstance(field, kinds)]
    columns = [field for field in columns if field.name != "search_text"]  # it is made again
    if not columns:
        return
    clues = [(f"{column.name}__icontains", secret.clue) for column in columns]
    for row in model._base_manager.filter(Q(*clues, _connector=Q.OR)).iterator(200):
        if clean := dict(_cleaned(row, columns, secret)):
            places = {name: f"{model._meta.model_name}.{name}" for name in clean}
            free = {name: value for name, value in clean.items() if places[name] not in WORKED_BY}
            yield Holder(row, free, [place for place in places.values() if place in WORKED_BY])


def _cleaned(row: models.Model, columns: list[Any], secret: Secret) -> Iterator[tuple[str, Any]]:
    for column in columns:
        value = getattr(row, column.name)
        if (clean := secret.removed_from(value)) != value:
            if _is_structure(column, value):
                raise _own_word(f"{row._meta.model_name}.{column.name}")
            yield column.name, clean[: column.max_length] if column.max_length else clean


def _is_structure(column: Column, value: Any) -> bool:
    if issubclass(column.model, Named) and column.name in ("name", "folded_name"):
        return value in (OFFICE, NO_PROJECT)
    return column.unique or 0 < (column.max_length or 0) <= OWN_WORDS_WIDTH


def _rewrite(origin: Origin, row: models.Model, clean: Json) -> None:
    try:
        type(row)._base_manager.filter(pk=row.pk).update(**clean)
    except IntegrityError:
        what = f"{row._meta.model_name} {row.pk}"
        raise Conflict(f"Redacted, {what} would be named as another is. Rename it first.") from None
    if row._meta.app_label == "ledger":
        record(origin, "redacted", row, columns=list(clean))


def wipe_old_copies() -> bool:
    """Rebuild the database's files, where changed text lingers. Not inside a transaction."""
    try:
        with connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                names = ", ".join(connection.ops.quote_name(m._meta.db_table) for m in _tables())
                cursor.execute(f"VACUUM (FULL, ANALYZE) {names}")
                return True
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            held_up_by_a_reader, *_ = cursor.fetchone()
            return not held_up_by_a_reader
    except DatabaseError as error:
        logger.warning("The ledger's files were not rebuilt after a redaction: %s", error)
        return False
