import pytest

from ledger.commands import todos
from ledger.transfer import exporting
from tests.support.ledger import WORKER, a_todo, resolved

TOKEN = "ghp_q7Zt2Lx9Vb4Kd8Rw1Ns6Hy3Jc5Mf0Pg7Ue2A"


def exported(tmp_path, write, **options):
    with (tmp_path / "export").open("w") as file:
        write(file, **options)
    return (tmp_path / "export").read_text()


@pytest.mark.parametrize("write", [exporting.write_jsonl, exporting.write_csv])
def test_an_export_masks_what_workers_wrote_unless_asked_not_to(db, tmp_path, write):
    resolved(a_todo(body="Set password=hunter22"), report=f"Pushed with {TOKEN}")
    todos.add(WORKER, f"Revoke {TOKEN}", f"It is {TOKEN}")
    masked = exported(tmp_path, write)
    assert TOKEN not in masked
    assert "Revoke [secret]" in masked
    assert "Set password=hunter22" in masked
    assert f"It is {TOKEN}" in exported(tmp_path, write, unmasked=True)
