from datetime import UTC

import pytest

from ledger.transfer import reading


@pytest.fixture
def saved(tmp_path):
    def save(content, name="todos"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(saved):
    """Reads a path, or the content of a file whose name gives nothing away."""

    def read(source, **options):
        path = saved(source) if isinstance(source, str | bytes) else source
        return reading.read(str(path), reading.Options(**{"zone": UTC, **options}))

    return read
