import dataclasses

import pytest
from django.apps import apps
from django.core.management.color import no_style
from django.db import connection

from ledger.invariants import violations
from tests.support.api import Api
from tests.support.ledger import StillClock
from tests.support.processes import scratch_folder


@pytest.fixture
def scratch():
    with scratch_folder() as folder:
        yield folder


@pytest.fixture
def clock(monkeypatch):
    """The ledger's clock, which stands still until a test moves it."""
    still = StillClock()
    monkeypatch.setattr("ledger.clock.now", lambda: still.now)
    return still


@pytest.fixture
def configure(settings):
    def change(**values):
        settings.COOP = dataclasses.replace(settings.COOP, **values)

    return change


@pytest.fixture(autouse=True)
def invariants_hold(request):
    """After every test that could write, the ledger is whole."""
    marked = request.node.get_closest_marker("django_db")
    if not (marked or {"db", "transactional_db"} & set(request.fixturenames)):
        yield
        return
    request.getfixturevalue("_django_db_helper")  # so that this is torn down before the database
    _number_rows_afresh()
    yield
    assert violations() == []


def _number_rows_afresh():
    """An earlier test's numbers outlast it: on PostgreSQL always, and on SQLite if it committed."""
    models = list(apps.get_app_config("ledger").get_models())
    if connection.vendor == "sqlite":
        tables = [{"table": model._meta.db_table} for model in models]
        statements = connection.ops.sequence_reset_by_name_sql(no_style(), tables)
    else:
        statements = connection.ops.sequence_reset_sql(no_style(), models)
    with connection.cursor() as cursor:
        cursor.execute("\n".join(statements))


@pytest.fixture
def api(db):
    return Api()
