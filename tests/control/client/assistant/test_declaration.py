import json
import subprocess
import sys

import jsonschema

from control.client import assistant
from ledger.wire.facade import ACTIONS
from ledger.wire.fields import flag
from tests.support.server import IN_CHECKOUT


def test_every_form_holds_the_one_declaration():
    tool = assistant.anthropic_tool()
    function = {"name": "coop", "description": tool["description"]}
    function["parameters"] = tool["input_schema"]
    assert assistant.openai_tool() == {"type": "function", "function": function}
    assert assistant.openai_responses_tool() == {"type": "function", **function, "strict": False}
    [gemini] = assistant.gemini_tool()["functionDeclarations"]
    assert json.dumps(gemini).lower() == json.dumps(function).lower()
    assert gemini["parameters"]["properties"]["params"]["properties"]["id"]["type"] == "INTEGER"


def test_it_is_a_json_schema_of_keywords_that_every_vendor_takes():
    def keywords(part):
        return set(part).union(*map(keywords, part.get("properties", {}).values()))

    schema = assistant.anthropic_tool()["input_schema"]
    jsonschema.validate({"action": "run", "params": {"id": 12, "project": ":none"}}, schema)
    assert keywords(schema) == {"type", "properties", "required", "enum", "description", "items"}
    assert schema["properties"]["action"]["enum"] == list(ACTIONS)


def test_a_new_field_of_the_facade_reaches_the_tool(monkeypatch):
    monkeypatch.setitem(ACTIONS["cancel"].fields, "quietly", flag("Tell no one.").needed())
    tool = assistant.anthropic_tool()
    assert "cancel(assignment_id*, quietly*)" in tool["description"]
    quietly = tool["input_schema"]["properties"]["params"]["properties"]["quietly"]
    assert quietly == {"type": "boolean", "description": "For cancel: Tell no one."}


def test_the_description_is_short_enough_for_claude_code():
    assert len(assistant.anthropic_tool()["description"]) <= 2048


def test_the_library_and_the_telegram_handler_import_no_django():
    code = IN_CHECKOUT + "import control.client.assistant, control.telegram; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "control.telegram.handler" in modules
    assert not {"django", "mcp", "httpx"} & set(modules)
