import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fleet.host import quick_json
from tests.support.processes import program
from tests.support.server import IN_CHECKOUT

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=60)
@given(VALUES, st.booleans())
def test_it_writes_and_reads_what_json_does(value, ensure_ascii):
    text = quick_json.dumps(value, ensure_ascii)
    assert text == json.dumps(value, ensure_ascii=ensure_ascii)
    assert quick_json.loads(f" {text}\n".encode()) == quick_json.loads(text) == value


@pytest.mark.parametrize("python", [None, pytest.param("python3.9", marks=pytest.mark.live)])
def test_broken_json_is_a_value_error_though_json_was_never_imported(python):
    code = """
from fleet.host.quick_json import dumps, loads
print(loads(dumps({"닭": [1.5, None]})), "re" in sys.modules)
for text in ("", "{", '{"a" 1}', '"open', "1 2", bytes([255])):
    try:
        print(loads(text))
    except ValueError:
        print("refused")"""
    command = [program(python) if python else sys.executable, "-SBXutf8", "-c", IN_CHECKOUT + code]
    ran = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert ran.stdout.splitlines() == ["{'닭': [1.5, None]} False", *["refused"] * 6]
