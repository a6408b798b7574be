import subprocess
import sys

from tests.support.server import IN_CHECKOUT


def test_the_entry_point_imports_nothing():
    code = "before = {*sys.modules}; import coopsite.entry; print(*sorted({*sys.modules} - before))"
    imported = subprocess.check_output([sys.executable, "-c", IN_CHECKOUT + code], text=True)
    assert imported.split() == ["coopsite", "coopsite.entry"]
