"""Django's settings, derived from COOP_HOME. Importing them writes nothing."""

import os
import secrets
from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext

from control.client.home import coop_home
from coopsite import config, databases
from ledger.wire.fields import REQUEST_LIMIT

django_stubs_ext.monkeypatch()

COOP_HOME = Path(coop_home())
COOP = config.load(COOP_HOME, os.environ)

_secret = COOP_HOME / "secret.key"
# Until a server has made the home, nothing that is signed needs to outlive this process.
SECRET_KEY = _secret.read_text() if _secret.exists() else secrets.token_urlsafe(50)

INSTALLED_APPS = [
    "ledger",
    "fleet",
    "activity",
    "control",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_q",
]
MIDDLEWARE: list[str] = []
ROOT_URLCONF = "coopsite.urls"
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if COOP.public_url:
    ALLOWED_HOSTS.append(urlsplit(COOP.public_url).hostname or "")
DATA_UPLOAD_MAX_MEMORY_SIZE = REQUEST_LIMIT

DATABASES = {"default": databases.described(COOP.database_url, COOP_HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

TIME_ZONE = "UTC"
USE_I18N = False
STATIC_URL = "/static/"

# A view that declares nothing is closed.
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["control.api.access.BearerToken"],
    "DEFAULT_PERMISSION_CLASSES": ["control.api.access.HasRole"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "EXCEPTION_HANDLER": "control.api.errors.as_response",
    "UNAUTHENTICATED_USER": None,
}

Q_CLUSTER = {
    "name": "coop",
    "orm": "default",
    "broker_class": "coopsite.serve.broker.NudgedBroker",
    "workers": 4,
    "queue_limit": 1,
    "timeout": 120,
    "retry": 600,
    "poll": 0,
    "scheduler": False,
    "ack_failures": True,
    # Results go to the broker's cache, which keeps nothing. `save_limit` would still save failures.
    "cached": True,
}
