"""The files and lines that commits changed. A huge diff is cut on the host."""

import re
from collections.abc import Iterator, Sequence

from fleet.git.repository import LOG, listed
from fleet.git.scripts import lines, shell
from fleet.links.link import Link
from ledger.wire.fields import Json, storable
from ledger.wire.masking import mask_diff

LINES_OF_A_FILE = 600
LINE_LENGTH = 400
DIFF_BYTES = 300_000
FILES_OF_A_COMMIT = 1000

_EACH = f"{LOG} --no-walk=unsorted --stdin --format='commit %H' --find-renames --root"
_PLAIN = "--patch --no-ext-diff --no-textconv --no-prefix --no-relative -U3"
_CUT = "\\ cut"
# A line is first cut well past its length, since half a secret is no longer recognised.
_CUTTING = rf"""{_EACH} {_PLAIN} | cut -b -{10 * LINE_LENGTH} | awk '
    /^(diff --git|commit) / {{ n = 0 }}
    ++n <= {LINES_OF_A_FILE} {{ print }}
    n == {LINES_OF_A_FILE + 1} {{ print "\\ cut" }}' | head -c {DIFF_BYTES}"""


def files_by_commit(link: Link, folder: str, commit_ids: Sequence[str]) -> dict[str, list[Json]]:
    found: dict[str, list[Json]] = {}
    [counts] = shell(link, folder, [f"{_EACH} --numstat"], stdin=listed(commit_ids))
    for line in filter(None, lines(storable(counts))):
        if line.startswith("commit "):
            files = found.setdefault(line.removeprefix("commit "), [])
        elif len(files) < FILES_OF_A_COMMIT:
            files.append(_file(*line.split("\t", 2)))
    return found


def _file(added: str, removed: str, path: str) -> Json:
    if added == "-":
        return {"path": path, "added": 0, "removed": 0, "binary": True}
    return {"path": path, "added": int(added), "removed": int(removed), "binary": False}


def patches(link: Link, folder: str, commit_ids: Sequence[str]) -> list[Json]:
    """One for each commit and file, as far as the limits allow."""
    text = storable(shell(link, folder, [_CUTTING], stdin=listed(commit_ids))[0])
    if len(text.encode()) >= DIFF_BYTES:
        text = f"{text[: text.rfind(chr(10))]}\n{_CUT}\n"
    return list(_patches_in(text))


def _patches_in(text: str) -> Iterator[Json]:
    commit_id = ""
    for section in re.split(r"(?m)^(?=diff --git |commit )", text):
        if section.startswith("commit "):
            commit_id = section.split()[1]
        elif section:
            yield {"commit": commit_id, **_patch(section.rstrip("\n"))}


def _patch(section: str) -> Json:
    header, at, hunks = section.removesuffix(f"\n{_CUT}").partition("\n@@")
    return {
        "path": _path(header),
        "binary": "\nBinary files " in header,
        "cut": section.endswith(f"\n{_CUT}"),
        "text": "\n".join(map(_shortened, mask_diff(at.lstrip() + hunks).split("\n"))),
    }


def _path(header: str) -> str:
    if renamed := re.search(r"(?m)^rename from (.*)\nrename to (.*)$", header):
        return f"{renamed[1]} => {renamed[2]}"
    twice = header.partition("\n")[0].removeprefix("diff --git ")
    return twice[: len(twice) // 2]


def _shortened(line: str) -> str:
    return line if len(line) <= LINE_LENGTH else f"{line[:LINE_LENGTH]}…"
