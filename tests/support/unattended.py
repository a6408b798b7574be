"""An unattended project in a workshop, with the heartbeat's part done by hand."""

from django.utils import timezone

from fleet.evidence.gathering import gather_from
from fleet.scheduler import Beat
from fleet.worker import checks, landings, shelves
from ledger.commands import places
from ledger.models import Check, Host, Landing, Message, Project
from ledger.queries.evidence import evidence
from ledger.queries.queue import unsettled_shelves
from ledger.wire.terms import SANDBOX, VENDORS
from tests.support.beats import Hosts, NoRoom
from tests.support.ledger import OWNER, a_plan
from tests.support.processes import until


def make_unattended(shop, check="", syncs=True):
    a_plan(folder=str(shop.folder))
    Project.objects.filter(name="shop").update(
        permissions=dict.fromkeys(VENDORS, SANDBOX), syncs_on_office=syncs
    )
    if check:
        places.set_check(OWNER, "shop", check, None)


def take_a_step(shop):
    """Whatever is due, whenever it is due."""
    checks.tend_on(shop.link, Host.objects.get(name="office").pk)
    for landing in landings.due():
        landings.step(shop.link, landing)


def land(shop, as_far_as=None):
    def has_arrived():
        if as_far_as:
            return Landing.objects.latest("id").state == as_far_as
        return not (Landing.objects.filter(ended_at=None) or Check.objects.filter(on_host=True))

    until("the landing", lambda: has_arrived() or take_a_step(shop))


def settle_shelves(shop):
    for row in evidence().filter(state="pending"):
        gather_from(shop.link, row)
    for _ in range(3):
        shelves.tend_shelves(Beat(timezone.now(), 0, {}, Hosts(), NoRoom()))
        for shelf in unsettled_shelves():
            shelves.step(shop.link, shelf.pk)


def published(shop, format="%s"):
    return shop.sh(f"git -C ../origin log --format={format} main").splitlines()


def last_told():
    return Message.objects.latest("id").detail
