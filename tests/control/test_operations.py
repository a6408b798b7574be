"""What holds the declarations, their handlers and the doors together."""

import importlib
import inspect

import pytest

import control.operations
from control.client.assistant.declaration import schema
from control.models import Token
from control.operations.binding import HANDLERS, Handler
from fleet.vendors import vendor_named
from ledger.wire import facade
from ledger.wire.operations import COMMANDS, OPERATIONS
from ledger.wire.operations.declaration import ROLES, TELEGRAM, command
from ledger.wire.vendors import REGISTRY
from tests.support.api import pippa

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


def test_a_verb_of_telegrams_alone_reaches_no_other_door(api, monkeypatch):
    wave = command("wave", "Wave.", {}, doors=(TELEGRAM,))
    monkeypatch.setitem(COMMANDS, "wave", wave)
    monkeypatch.setitem(OPERATIONS, "wave", wave)
    monkeypatch.setitem(HANDLERS, "wave", Handler(lambda origin: {"by": origin.door}))

    assert api.control("wave", {}, FROM_TELEGRAM).json()["by"] == "telegram"
    refused = api.control("wave", {}, pippa()).json()["error"]["message"]
    assert refused.startswith("action must be one of list, show, options, add, run, reply, cancel,")
    assert api.command("wave").status_code == 404


def test_an_assistant_has_seven_actions():
    seven = ["list", "show", "options", "add", "run", "reply", "cancel"]
    assert list(facade.ACTIONS) == schema()["properties"]["action"]["enum"] == seven


def test_the_declared_choices_are_those_that_exist():
    assert list(ROLES) == Token.Role.values
    for vendor in REGISTRY.values():
        assert tuple(vendor.permissions) == tuple(vendor_named(vendor.name).permissions)
