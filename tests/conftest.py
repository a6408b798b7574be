import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support.processes import end_processes_under


@pytest.fixture
def scratch():
    """A folder with a short path for scratch homes. Whatever runs with such a home is ended."""
    # Not under /tmp, where Codex's sandbox lets everything be written.
    folder = Path(tempfile.mkdtemp(prefix="coop-", dir="/var/tmp")).resolve()
    yield folder
    end_processes_under(folder)
    shutil.rmtree(folder, ignore_errors=True)
