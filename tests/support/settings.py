"""Coop's settings in a throwaway home, so that no test can touch a real one."""

import atexit
import os
import shutil
import tempfile

for variable in [name for name in os.environ if name.startswith("COOP_")]:
    del os.environ[variable]
os.environ["COOP_HOME"] = _home = tempfile.mkdtemp(prefix="coop-test-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
if _url := os.environ.get("TEST_DATABASE_URL"):
    os.environ["COOP_DATABASE_URL"] = _url

from coopsite.settings import *  # noqa: E402, F403
from coopsite.settings import ALLOWED_HOSTS, DATABASES  # noqa: E402

ALLOWED_HOSTS.append("testserver")
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if not _url:
    # A file, because threads and locks behave otherwise on a database in memory.
    DATABASES["default"]["TEST"] = {"NAME": os.path.join(_home, "test.sqlite3")}
