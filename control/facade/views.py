from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from control.api.errors import json_body
from control.facade.actions import answer
from ledger.wire.facade import parse_request


class ControlView(APIView):
    roles = ("control",)

    def post(self, request: Request) -> Response:
        return Response(answer(parse_request(json_body(request))))
