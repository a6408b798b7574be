"""What holds the declarations, their handlers and the doors together."""

import importlib
import inspect

import pytest

import control.operations
from control.api import tokens
from control.client.assistant.declaration import schema
from control.models import Token
from control.operations.binding import HANDLERS, Handler
from fleet.vendors import vendor_named
from ledger.wire import facade
from ledger.wire.operations import OPERATIONS, places, upkeep
from ledger.wire.operations.declaration import ROLES
from ledger.wire.vendors import REGISTRY
from tests.support.api import pippa
from tests.support.ledger import OWNER, a_todo

FROM_TELEGRAM = {"surface": "telegram", "conversation_id": 1, "message_id": 1, "quote": "/coop"}


def test_each_handler_takes_the_fields_of_its_operation():
    for name, operation in OPERATIONS.items():
        handler = HANDLERS[name]
        takes = inspect.signature(handler.gather or handler.answer)
        origin = {"origin": None} if "origin" in takes.parameters else {}
        always = [k for k, f in operation.fields.items() if f.required or f.default is not None]
        for given in (operation.fields.keys() - {"seen"}, always):  # `run` checks that one itself
            takes.bind(**origin, **dict.fromkeys(given))


@pytest.mark.parametrize("name", ["stop", "undeclared"])
def test_half_an_operation_stops_coop_from_starting(monkeypatch, name):
    if name in HANDLERS:
        monkeypatch.delitem(HANDLERS, name)
    else:
        monkeypatch.setitem(HANDLERS, name, Handler(dict))
    with pytest.raises(LookupError, match=name):
        importlib.reload(control.operations)


def by_telegram(api, operation, role="telegram", source=FROM_TELEGRAM, **params):
    body = {"operation": operation, "params": params, "source": source}
    return api.post("/api/telegram", body, role)


def test_telegrams_verbs_are_out_of_reach_of_the_assistants_token(api):
    close = {"id": a_todo().pk, "reason": "Enough."}
    assert api.control("close", close, FROM_TELEGRAM).status_code == 400
    assert by_telegram(api, "close", "control", **close).status_code == 403
    assert by_telegram(api, "close", source=pippa(), **close).status_code == 403
    first, again = (by_telegram(api, "close", **close).json() for _ in range(2))
    assert (first["todo"]["status"], first["replayed"], again["replayed"]) == ("done", False, True)


def test_telegram_changes_no_device_permission_check_host_or_token(api):
    guarded = [each.name for each in upkeep.OPERATIONS]
    guarded += [each.name for each in places.OPERATIONS if each.writes]
    assert {"project.set", "host.add", "token.create"} <= set(guarded)
    for name in guarded:
        assert "operation must be one of" in by_telegram(api, name).json()["error"]["message"]


def test_a_token_that_the_owner_had_named_telegram_keeps_working(db):
    _, secret = tokens.create(OWNER, "telegram", "control")
    tokens.adopt("telegram", "telegram", "from-the-file")
    found = [tokens.holder_of(each) for each in (secret, "from-the-file")]
    assert [(t.name, t.role) for t in found] == [("telegram-control", "control"), ("telegram",) * 2]


def test_an_assistant_has_seven_actions():
    seven = ["list", "show", "options", "add", "run", "reply", "cancel"]
    assert list(facade.ACTIONS) == schema()["properties"]["action"]["enum"] == seven


def test_the_declared_choices_are_those_that_exist():
    assert list(ROLES) == Token.Role.values
    for vendor in REGISTRY.values():
        assert tuple(vendor.permissions) == tuple(vendor_named(vendor.name).permissions)
