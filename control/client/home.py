"""Where things lie in COOP_HOME. Paths are plain strings because pathlib is slow to import."""

import os

# Holds {"url": "http://127.0.0.1:8470", "pid": 123} while a server runs.
SERVER_FILE = "server.json"
CONTROL_TOKEN = "control.token"
OPERATOR_TOKEN = "operator.token"
TELEGRAM_TOKEN = "telegram.token"
TOKEN_FILES = {"control": CONTROL_TOKEN, "operator": OPERATOR_TOKEN, "telegram": TELEGRAM_TOKEN}


def coop_home() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("COOP_HOME") or "~/.coop"))
