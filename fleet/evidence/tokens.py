"""Which of a chat's responses belong to one binding."""

import math

from fleet.evidence.hosttime import host_time
from fleet.links.link import Link
from fleet.vendors import vendor_named
from fleet.vendors.interface import Response, Usage, total
from ledger.models import Dispatch, Evidence
from ledger.wire.fields import Json, storable

# The model has the last word after its result, and that comes within this time or not at all.
CLOSING_SECONDS = 60


def count(link: Link, evidence: Evidence) -> Json:
    """The columns of its evidence that the transcript fills. `closed` says that they are final."""
    dispatch, session = evidence.dispatch, evidence.dispatch.session
    start, end = host_time(link, dispatch.created_at, evidence.result_at)
    responses = vendor_named(session.vendor).responses(link, session.native_id)
    if not responses:
        raise FileNotFoundError("The chat's transcript is gone, or has no token counts.")
    free = _its_own(dispatch, responses, start)
    following = session.dispatches.filter(created_at__gt=evidence.result_at).order_by("id").first()
    pause = (following.created_at - evidence.result_at).total_seconds() if following else math.inf
    during = [each for each in free if each.at <= end]
    after = [each for each in free if end < each.at <= end + min(pause, CLOSING_SECONDS)]
    closing = sorted(after, key=lambda response: response.at)[:1]
    counted = sorted(during + closing, key=lambda response: response.at)
    return {
        **dict(zip(Usage._fields, total(counted), strict=True)),
        "model": storable(counted[-1].model) if counted else "",
        "counted": [each.id for each in counted],
        "closed": bool(closing),
    }


def so_far(link: Link, dispatch: Dispatch) -> int:
    """The tokens of every kind that a binding which has not ended has used."""
    start, _ = host_time(link, dispatch.created_at, dispatch.created_at)
    responses = vendor_named(dispatch.session.vendor).responses(link, dispatch.session.native_id)
    return sum(total(_its_own(dispatch, responses, start)))


def _its_own(dispatch: Dispatch, responses: list[Response], start: float) -> list[Response]:
    """If it began the chat, the set-up is part of its cost."""
    if dispatch.assignment and dispatch.assignment.launches:
        start = -math.inf
    others = Evidence.objects.filter(dispatch__session=dispatch.session).exclude(dispatch=dispatch)
    taken = {each for counted in others.values_list("counted", flat=True) for each in counted}
    return [each for each in responses if each.at >= start and each.id not in taken]
