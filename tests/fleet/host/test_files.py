import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fleet.host import files
from fleet.host.channel import pack, unpack


@settings(derandomize=True, database=None, deadline=None)
@given(text=st.text("ab\n", max_size=40), offset=st.integers(-45, 45), count=st.integers(0, 9))
def test_both_searches_agree_with_reading_the_whole_file(tmp_path_factory, text, offset, count):
    path = tmp_path_factory.getbasetemp() / "lines"
    path.write_text(text)
    start = offset if offset >= 0 else max(0, len(text) + offset)
    lines = f"\n{text}"[start:].split("\n")[1:-1]
    expected = [line.encode() for line in lines if "ab" in line]

    def search(first, last):
        return list(map(unpack, files.lines_with(str(path), [pack(b"ab")], offset, first, last)))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "BLOCK", 3)
        assert search(count, None) == expected[:count]
        assert search(None, count) == expected[::-1][:count][::-1]
