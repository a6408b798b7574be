import json

from hypothesis import given, settings
from hypothesis import strategies as st

from fleet.host import quickjson

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@settings(derandomize=True, database=None, deadline=None)
@given(VALUES)
def test_it_agrees_with_json(value):
    assert quickjson.dumps(value) == json.dumps(value)
    assert quickjson.loads(json.dumps(value)) == value
