"""Django's settings, derived from COOP_HOME. Importing them writes nothing."""

import hashlib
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
    "control.admin.apps.AdminConfig",
    "control.workspace",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_q",
]
MIDDLEWARE = [
    "control.signin.middleware.front_door",
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.common.CommonMiddleware",  # gives each answer its length
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "control.workspace.zones.in_browser_zone",
]
ROOT_URLCONF = "coopsite.urls"
APPEND_SLASH = False
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if COOP.public_url:
    ALLOWED_HOSTS.append(urlsplit(COOP.public_url).hostname or "")
DATA_UPLOAD_MAX_MEMORY_SIZE = REQUEST_LIMIT

# Browsers share cookies among all the ports of a name, so each home has names of its own.
COOKIE_PREFIX = f"coop_{hashlib.sha256(bytes(COOP_HOME)).hexdigest()[:8]}"
DEVICE_COOKIE_NAME = f"{COOKIE_PREFIX}_device"
MESSAGE_STORAGE = "control.signin.middleware.MessageCookie"

_behind_https = COOP.public_url.startswith("https:")
CSRF_COOKIE_NAME = f"{COOKIE_PREFIX}_csrf"
CSRF_COOKIE_HTTPONLY = True
CSRF_COOKIE_SECURE = _behind_https
CSRF_TRUSTED_ORIGINS = [COOP.public_url] if COOP.public_url else []
CSRF_FAILURE_VIEW = "control.signin.errors.forged"
# On plain HTTP a browser ignores this header, and reports an error.
SECURE_CROSS_ORIGIN_OPENER_POLICY = "same-origin" if _behind_https else None
# Both are the proxy's to decide. HSTS (W004) would bind every other port of the machine's name,
# and a redirect to HTTPS (W008) would close loopback to the `coop` command.
SILENCED_SYSTEM_CHECKS = ["security.W004", "security.W008"]

_validators = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_validators}.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": f"{_validators}.CommonPasswordValidator"},
]

DATABASES = {"default": databases.described(COOP.database_url, COOP_HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

TIME_ZONE = "UTC"
USE_I18N = False

_package = Path(__file__).resolve().parent
_in_wheel = _package / "templates"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_in_wheel if _in_wheel.is_dir() else _package.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
            ],
            "libraries": {"prose": "control.signin.prose"},
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = sorted(_package.parent.glob("control/*/static"))
# Files are served from where they lie, with no collectstatic step. Django's own are not used.
STATICFILES_FINDERS = ["django.contrib.staticfiles.finders.FileSystemFinder"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_ALLOW_ALL_ORIGINS = False

# A view that declares nothing is closed.
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["control.api.access.BearerToken"],
    "DEFAULT_PERMISSION_CLASSES": ["control.api.access.HasRole"],
    "DEFAULT_RENDERER_CLASSES": ["control.api.rendering.JsonRenderer"],
    "DEFAULT_PARSER_CLASSES": [],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "control.api.rendering.AlwaysJson",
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
