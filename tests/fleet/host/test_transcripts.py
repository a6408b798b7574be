"""Paging backwards through JSON lines."""

import io
import json
import random

import pytest

from fleet.host import transcripts
from fleet.host.transcripts import rows_around


@pytest.mark.parametrize("seed", range(20))
def test_pages_hold_each_wanted_row_once_whatever_the_rows_sizes(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(transcripts, "BLOCK", 64)
    monkeypatch.setattr(transcripts, "MOST_BYTES", 1000)
    chance, path = random.Random(seed), tmp_path / "rows"
    rows = [
        {chance.choice(["wanted", "other"]): n, "pad": "x" * chance.choice([0, 9, 300, 900, 2500])}
        for n in range(60)
    ]
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows) + '{"wanted": "unfinis')
    found, end = [], None
    while end != 0:
        end, page = rows_around(str(path), ['"wanted"'], end, before=4, after=0)
        found = page + found
    assert [row for _, row in found] == [r for r in rows if "wanted" in r and len(r["pad"]) < 1000]
    assert all(path.read_text()[at:].startswith(json.dumps(row)) for at, row in found)


def test_a_huge_transcript_is_read_no_further_than_a_small_one(tmp_path, monkeypatch):
    class Counted(io.FileIO):
        def read(self, size):
            sizes.append(size)
            return super().read(size)

    monkeypatch.setattr(transcripts, "open", Counted, raising=False)
    row, costs = json.dumps({"wanted": "x" * 20_000}).encode() + b"\n", []
    for size in (0, 100 << 20):
        with (path := tmp_path / str(size)).open("wb") as file:
            file.seek(size)
            file.write(b"\n" + row * 100)
        sizes = []
        _, rows = rows_around(str(path), ['"wanted"'], None, before=80, after=0)
        costs.append((len(rows), sum(sizes), len(rows[0][1]["wanted"])))
    assert costs[0] == costs[1]
    assert costs[0][2] < 17_000
