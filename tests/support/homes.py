"""Looking into the ledger of a `Server`, from outside its processes."""

import json
import sqlite3
from contextlib import closing

SEED = """
from coopsite.storage import schema
schema.migrate()
from tests.support.ledger import *
"""
DUMP = """
from django.apps import apps
import json
models = apps.get_app_config("ledger").get_models()
rows = {m._meta.model_name: list(m._base_manager.order_by("pk").values()) for m in models}
print(json.dumps(rows, default=str))
"""


def seed(server, code, **options):
    """Make the ledger if need be, and run code that uses tests.support.ledger on it."""
    server.coop_home.mkdir(exist_ok=True)
    return server.django(SEED + code, **options)


def dump(server):
    return json.loads(server.django(DUMP))


def query(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None, timeout=60)) as database:
        return database.execute(sql).fetchall()
