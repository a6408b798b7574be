import html
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from control.workspace.diffs import commit_of


def drawn(path, *lines):
    text = "\n".join(["@@ -7,2 +9,2 @@ <heading>", *lines])
    patch = {"commit": "c", "path": path, "text": text, "binary": False, "cut": False}
    commit = commit_of({"id": "c", "files": [{"path": path}]}, [patch])
    return commit["files"][0].lines


def rows(lines):
    found = re.findall(r'<div class="(\w+)"><i>(\d*)</i><b>.?</b><code>(.*?)</code></div>', lines)
    return [(kind, n, html.unescape(re.sub("</?span[^>]*>", "", code))) for kind, n, code in found]


def test_each_side_has_its_own_numbers_and_colours():
    lines = drawn("a.py", " x = 1", '-"""old', "+def new(): ...", " return", "\\ No newline")

    assert rows(lines) == [
        ("aside", "", "@@ -7,2 +9,2 @@ <heading>"),
        ("same", "9", "x = 1"),
        ("removed", "8", '"""old'),
        ("added", "10", "def new(): ..."),
        ("same", "11", "return"),
        ("aside", "", "No newline"),
    ]
    assert '<span class="k">def</span>' in lines
    assert "<heading>" not in lines


def test_characters_that_hide_code_are_shown():
    assert rows(drawn("a.js", "+a\u202eb\rc\r"))[1][2] == "a‹U+202E›b‹U+000D›c"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.sampled_from(["a.py", "a.html", "a.md", "a.json", "a.sh", "Makefile", "a.yaml", "a"]),
    st.lists(st.tuples(st.sampled_from("+- "), st.text("<>&\"'`#/*\\ \t{}@a한", max_size=12))),
)
def test_every_line_is_shown_as_the_text_that_it_is(path, lines):
    shown = rows(drawn(path, *map("".join, lines)))
    assert [code for _, _, code in shown[1:]] == [code for _, code in lines]
