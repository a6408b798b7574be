import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection

from ledger.commands import overrides, redaction, todos
from ledger.models import Todo
from ledger.queries.todos import listing, matching
from ledger.search import index, words
from ledger.wire.fields import fold
from tests.support.ledger import OWNER, a_todo

pytestmark = [
    pytest.mark.django_db,
    pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite has the index"),
]

LETTERS = "abABßİé닭장문\u1106\u116e🐔\"'*%_\\-():^\x01\x1f\x7f\ue022\ue100\u00a0\u3000 \n"
SCOPES = ("shop", "browser")


def found(q, **filters):
    ids = [todo.pk for todo in matching(q=q, **filters)]
    assert [item["id"] for item in listing(limit=1000, q=q, **filters)["items"]] == ids
    return ids


def scanned(q, **filters):
    rows = matching(**filters).defer(None).prefetch_related("thread")
    parts = ((t.pk, [t.title, t.body, *(entry.body for entry in t.thread.all())]) for t in rows)
    texts = ((pk, fold("\n".join(each))) for pk, each in parts)
    return [pk for pk, text in texts if all(word in text for word in fold(q).split())]


def sql(statement):
    with connection.cursor() as cursor:
        return cursor.execute(statement).fetchall()


def change_something(chance):
    def text():
        return "".join(chance.choices(LETTERS, k=chance.randint(1, 40)))

    todo = a_todo(text(), body=text(), scope=chance.choice(SCOPES))
    other = chance.choice(list(Todo.objects.all()))
    match chance.randrange(6):
        case 0:
            todos.edit(OWNER, other.pk, body=text())
        case 1:
            todos.edit(OWNER, other.pk, scope=chance.choice(SCOPES), priority="high")
        case 2 | 3:
            (overrides.reopen if other.closed_at else overrides.close)(OWNER, other.pk, "Because")
        case 4:
            index.catch_up()
        case 5:
            todos.reply(OWNER, other.pk, text())
    return todo


@pytest.mark.parametrize("most_candidates", [3, 1000])
def test_the_index_loses_no_match_of_the_scan(monkeypatch, most_candidates):
    monkeypatch.setattr(words, "MOST_CANDIDATES", most_candidates)
    chance, matches = random.Random(most_candidates), 0
    for _ in range(70):
        change_something(chance)
        for _ in range(5):
            text = chance.choice(Todo.objects.values_list("body", flat=True))
            starts = chance.choices(range(len(text)), k=chance.choice([1, 1, 2]))
            q = " ".join(text[at : at + chance.choice([1, 2, 3, 4, 40])] for at in starts)
            status = chance.choice(["active", "open", "done"])
            filters = {"status": status, "scope": chance.choice([None, *SCOPES])}
            expected = scanned(q, **filters)
            assert found(q, **filters) == expected, (q, filters)
            matches += len(expected)
    assert matches > 300
    sql("INSERT INTO search_index (search_index) VALUES ('integrity-check')")


def test_the_index_spares_the_scan_what_cannot_match():
    wanted, edited, closed = (a_todo("닭장 고치기", scope="shop") for _ in range(3))
    a_todo("닭장 고치기"), a_todo("닭 고치기", scope="shop")
    index.catch_up()
    todos.edit(OWNER, edited.pk, title="문 고치기")
    overrides.close(OWNER, closed.pk, "Done")
    index.catch_up()
    reach, (candidates, *_) = words.look_up("닭장", "open", wanted.scope_id)
    assert (reach, candidates) == ("candidates", f"[{wanted.pk}]")


def test_rows_that_are_written_in_bulk_are_found_and_make_indexing_due():
    values = {**Todo.objects.values().get(pk=a_todo("Imported").pk), "id": None}
    assert not index.is_behind()
    Todo.objects.bulk_create(Todo(**values) for _ in range(index.LONG_BACKLOG))
    assert index.is_behind()
    before = found("port")
    index.catch_up()
    assert not index.is_behind()
    assert len(before) == index.LONG_BACKLOG + 1
    assert found("port") == before


def test_a_migration_that_drops_the_triggers_loses_no_match():
    sql("DROP TRIGGER search_added")
    unseen = a_todo("Written meanwhile")
    emit_post_migrate_signal(0, False, "default")
    assert found("meanwhile") == [unseen.pk]
    assert found("later") == []
    later = a_todo("Written later")
    assert found("later") == [later.pk]


INDEX_OF_0_1_0 = """CREATE VIRTUAL TABLE search_index USING fts5(
        tokens, content='', detail=none, columnsize=0, tokenize=ascii, prefix='1 2')"""


def test_an_index_with_an_older_versions_tokens_is_made_again():
    todo = a_todo("tab")
    sql("DROP TABLE search_index")
    sql(INDEX_OF_0_1_0)
    sql(f"INSERT INTO search_index (rowid, tokens) VALUES ({todo.pk}, 'tab ab b')")
    sql("DELETE FROM search_backlog")
    assert found("tab") == []
    emit_post_migrate_signal(0, False, "default")
    index.catch_up()
    assert found("tab") == [todo.pk]


def test_a_start_keeps_an_index_that_is_whole():
    a_todo()
    index.catch_up()
    emit_post_migrate_signal(0, False, "default")
    assert sql("SELECT * FROM search_backlog") == []


@pytest.mark.django_db(transaction=True)
def test_redaction_leaves_no_piece_of_a_secret_in_the_file():
    secret, ledger = "뷁쀍쒫뛟꿻퓗", Path(connection.settings_dict["NAME"])
    kept, edited = a_todo(f"Keep {secret}"), a_todo(f"Edit {secret}")
    index.catch_up()
    todos.edit(OWNER, edited.pk, title="Edited")
    redaction.redact(OWNER, secret)
    assert redaction.wipe_old_copies()
    with closing(sqlite3.connect(ledger)) as database:
        stored = database.serialize()
    assert [letter for letter in secret if letter.encode() in stored] == []
    assert found("keep") == [kept.pk]
