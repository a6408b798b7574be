"""`GET /api/export`, the one read whose answer is a file."""

import io
import tempfile
from typing import IO

from django.conf import settings
from django.http import FileResponse
from rest_framework.request import Request
from rest_framework.views import APIView

from control.api.access import refuse_launched_chat
from ledger.transfer import exporting
from ledger.wire.fields import choice, normalise
from ledger.wire.operations.declaration import OPERATOR
from ledger.wire.refusals import Busy

WRITERS = {"jsonl": exporting.write_jsonl, "csv": exporting.write_csv}
MEDIA_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv; charset=utf-8"}
FIELDS = {
    "as": choice("Everything as jsonl, or the todos as csv.", list(WRITERS)).optional("jsonl"),
    "secrets": choice("Those in workers' text.", ["masked", "unmasked"]).optional("masked"),
}


class ExportView(APIView):
    roles = OPERATOR

    def get(self, request: Request) -> FileResponse:
        refuse_launched_chat(request.headers.get("Coop-Chat", ""))
        asked = normalise(FIELDS, request.query_params.dict(), "This read")
        kind = asked["as"]
        response = FileResponse(
            _spooled(kind, asked["secrets"] == "unmasked"),
            as_attachment=True,
            filename=f"coop.{kind}",
            content_type=MEDIA_TYPES[kind],
        )
        response.block_size = 2**18
        return response


def _spooled(kind: str, unmasked: bool) -> IO[bytes]:
    """Through a nameless file, so that a slow reader keeps no transaction open."""
    try:
        file = io.TextIOWrapper(tempfile.TemporaryFile(dir=settings.COOP_HOME), "utf-8", newline="")  # noqa: SIM115
        WRITERS[kind](file, unmasked)
        file.seek(0)
    except OSError as error:
        raise Busy(f"The export cannot be prepared in Coop's home: {error.strerror}.") from None
    return file.detach()
