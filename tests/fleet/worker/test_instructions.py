import re

from hypothesis import given, settings
from hypothesis import strategies as st

from fleet.worker import instructions


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.text("ab 닭🐔\n", min_size=1, max_size=40), st.integers(17_000, 40_000))
def test_pages_fit_and_together_are_the_whole_text(piece, length):
    content = (piece * length)[:length]
    read, page, shown = "", 0, ""
    while "That was the last page." not in shown:
        page += 1
        shown = instructions.paged("Instructions", content, page, lambda n: f"show {n}")
        assert shown.startswith("Instructions") == (page == 1)
        assert len(shown.encode()) < instructions.PAGE_BYTES + 200
        read += re.search(r"\[page \d+ of \d+\]\n(.*)\n\[end of page\]", shown, re.DOTALL)[1]
    assert read == content
