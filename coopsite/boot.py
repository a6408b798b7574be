"""Setting Django up in a process that manage.py did not start."""

import importlib.util
import os

import django
from django.conf import settings

from coopsite import config, home


def set_up_django() -> None:
    if settings.configured:
        return
    uses_postgres = config.load(home.folder(), os.environ).database_url
    if uses_postgres and not importlib.util.find_spec("psycopg"):
        raise config.BadConfig(
            "database_url needs PostgreSQL's driver. Install Coop again with its `postgres` "
            "extra: pip install '.[postgres]'"
        )
    # The user's shell may name the settings of a Django project of their own.
    os.environ["DJANGO_SETTINGS_MODULE"] = "coopsite.settings"
    django.setup()
