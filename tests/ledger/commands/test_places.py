import pytest

from ledger.commands import places
from ledger.models import Host
from ledger.wire.refusals import Conflict
from tests.support.ledger import OWNER


def test_a_machine_is_one_host_by_whichever_name_it_is_reached(db):
    facts = {"host_id": "a1", "coop_home": "/home/dad/.coop"}
    places.add_host(OWNER, "mini", "mini.local", facts)
    with pytest.raises(Conflict, match="same machine as the host mini"):
        places.add_host(OWNER, "again", "dad@mini", facts)
    assert not Host.objects.filter(name="again").exists()
    assert places.add_host(OWNER, "mini", "dad@mini", facts).ssh_target == "dad@mini"
    assert places.add_host(OWNER, "laptop", "laptop", {**facts, "host_id": "b2"})
