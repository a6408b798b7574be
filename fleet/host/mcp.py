"""The worker's verbs as the tools of an MCP server on standard input and output."""

from __future__ import annotations

import json
import os
import sys
import threading
from typing import Any

from fleet.host.calls import call_office
from fleet.host.layout import Layout
from ledger.wire.fields import json_schema
from ledger.wire.refusals import Refused
from ledger.wire.vendors import chat_named_in, chat_of_process
from ledger.wire.worker_verbs import VERBS, Verb

PROTOCOLS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
PARSE_ERROR, INVALID_REQUEST, UNKNOWN_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
NO_CHAT = "Coop cannot tell which chat is calling: the request has no `_meta.threadId`."


class ProtocolError(Exception):
    """Its arguments are JSON-RPC's code and message."""


def serve(layout: Layout, chat: tuple[str, str] | None) -> int:
    server = Server(layout, chat)
    for line in filter(bytes.strip, sys.stdin.buffer):
        # An `enroll` that waits out an outage must not hold up a ping.
        threading.Thread(target=server.answer, args=(line,)).start()
    return 0


class Server:
    def __init__(self, layout: Layout, chat: tuple[str, str] | None) -> None:
        self._layout = layout
        self._chat = chat
        self._printing = threading.Lock()

    def answer(self, line: bytes) -> None:
        request: dict[str, Any] = {"id": None}
        try:
            request = _request(line)
            if "id" not in request or "method" not in request:
                return  # a notification, or an answer
            outcome = {"result": self._result(request["method"], _object(request, "params"))}
        except ProtocolError as error:
            outcome = {"error": dict(zip(("code", "message"), error.args))}
        with self._printing:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True)

    def _result(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        if method == "initialize":
            return _introduction(params.get("protocolVersion"))
        if method == "ping":
            return {}
        if method == "tools/list":
            return {"tools": [_tool(verb) for verb in VERBS.values()]}
        if method == "tools/call":
            text, ok = self._call(params)
            return {"content": [{"type": "text", "text": text}], "isError": not ok}
        raise ProtocolError(UNKNOWN_METHOD, f"There is no method {method}.")

    def _call(self, params: dict[str, Any]) -> tuple[str, bool]:
        verb = VERBS.get(str(params.get("name")))
        if verb is None:
            raise ProtocolError(INVALID_PARAMS, f"The tools are {', '.join(VERBS)}.")
        # The environment names the chat in which this server started, which /clear leaves behind.
        meta = _object(params, "_meta")
        chat = chat_named_in(meta) or chat_of_process(os.getppid()) or self._chat
        if chat is None:
            return NO_CHAT, False
        try:
            arguments = verb.params(_object(params, "arguments"))
        except Refused as refusal:
            return refusal.message, False
        return call_office(self._layout, verb, arguments, *chat)


def _request(line: bytes) -> dict[str, Any]:
    try:
        request = json.loads(line)
    except ValueError:
        raise ProtocolError(PARSE_ERROR, "The line is not JSON.") from None
    if not isinstance(request, dict):
        raise ProtocolError(INVALID_REQUEST, "A request must be an object.")
    return request


def _object(parent: dict[str, Any], name: str) -> dict[str, Any]:
    found = parent.get(name) or {}
    if not isinstance(found, dict):
        raise ProtocolError(INVALID_PARAMS, f"`{name}` must be an object.")
    return found


def _introduction(wanted: object) -> dict[str, Any]:
    return {
        "protocolVersion": wanted if wanted in PROTOCOLS else PROTOCOLS[-1],
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "coop", "version": "1"},
    }


def _tool(verb: Verb) -> dict[str, Any]:
    return {"name": verb.name, "description": verb.help, "inputSchema": json_schema(verb.fields)}
