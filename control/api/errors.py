"""Every failure of the API, in the one shape that callers know."""

from __future__ import annotations

import json
import logging
from typing import TYPE_CHECKING, Any

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent
from django.db import InterfaceError, OperationalError
from rest_framework.exceptions import APIException
from rest_framework.response import Response

from fleet.links.shapes import LinkError
from ledger.wire.fields import REQUEST_LIMIT
from ledger.wire.masking import excerpt
from ledger.wire.refusals import Busy, Refused, TooLarge

if TYPE_CHECKING:
    from rest_framework.request import Request

logger = logging.getLogger(__name__)


def json_body(request: Request) -> Any:
    try:
        return json.loads(request.body)
    except (ValueError, RecursionError) as error:
        raise Refused(f"The body is not valid JSON in UTF-8: {error}") from None


def as_refusal(error: Exception) -> Refused | None:
    match error:
        case Refused():
            return error
        case RequestDataTooBig():
            return TooLarge(f"The request is over the limit of {REQUEST_LIMIT:,} bytes.")
        case TooManyFieldsSent():
            return Refused("The request has too many fields. Send fewer than 1,000.")
        case OperationalError() | InterfaceError():
            logger.warning("The database refused: %s", error)
            cause = excerpt(str(error), 200)
            return Busy(f"The ledger cannot be used now ({cause}). Retry the same request later.")
        case LinkError():
            return Busy(f"The host did not answer. {excerpt(str(error))}")
    return None


def as_response(error: Exception, context: Any) -> Response | None:
    if isinstance(error, APIException):
        body = {"error": {"code": error.default_code, "message": str(error.detail)}}
        return Response(body, error.status_code)
    if not (refusal := as_refusal(error)):
        return None
    headers = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
    return Response(refusal.as_json(), refusal.status, headers=headers.get(refusal.status))
