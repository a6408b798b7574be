"""Asking git several things in one round trip."""

from collections.abc import Sequence

from fleet.git.program import run
from fleet.links.link import Link
from fleet.links.shapes import Uncertain
from ledger.wire.masking import excerpt

_BREAK = "\x1e\x1e"
# A failing `git` ends the script, also from inside a pipeline. 141 is a reader that had enough.
_PREAMBLE = r"""
try_git() { command git -c core.quotePath=false "$@"; }
git() { try_git "$@" || [ $? = 141 ] || kill $$; }
"""


class GitFailed(OSError):
    pass


def shell(
    link: Link,
    folder: str,
    steps: Sequence[str],
    *arguments: str,
    stdin: str = "",
    seconds: float = 20,
    alone: bool = False,
) -> list[str]:
    """What each step printed. A step calls `try_git` where a failure is an answer too."""
    script = _PREAMBLE + "".join(f"{step}\nprintf '{_BREAK}'\n" for step in steps)
    argv = ["/bin/sh", "-c", script, "sh", *arguments]
    try:
        ran = run(link, folder, argv, stdin, seconds, alone)
    except Uncertain:
        link.now()  # raises if it is the link that failed
        raise GitFailed(f"git did not finish within {seconds:g} s") from None
    *printed, _ = ran.out.split(_BREAK)
    if ran.code or len(printed) != len(steps):
        raise GitFailed(f"git failed: {excerpt(ran.err.strip(), 300) or 'Is the disk full?'}")
    return printed


def lines(text: str) -> list[str]:
    return text.split("\n")[:-1]
