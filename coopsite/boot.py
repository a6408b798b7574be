"""Setting Django up in a process that manage.py did not start."""

import contextlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from typing import Any

import django
from django.conf import settings

from coopsite import config, home

# DRF and httpx load these if they can, for features that Coop does not use. They take 15 MB.
UNUSED = ("django.contrib.postgres", "markdown", "requests", "httpx._main")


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
    with _hidden(UNUSED):
        django.setup()
        import httpx  # noqa: F401


@contextlib.contextmanager
def _hidden(modules: tuple[str, ...]) -> Iterator[None]:
    """As if they were not installed. Later imports find them again."""
    hidden: dict[str, Any] = {name: None for name in modules if name not in sys.modules}
    sys.modules.update(hidden)
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]
