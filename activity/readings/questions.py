"""Whether a chat's last words ask something."""

import re

SHORT = 600  # last words up to this length are quoted whole
NOT_PROSE = re.compile(
    r"^ *(```|~~~).*?(^ *\1|\Z)|`[^`\n]*`|https?://\S*[^\s?\uff1f]|^ *[#>|][^\n]*",
    re.MULTILINE | re.DOTALL,
)
QUESTION_END = re.compile(
    r"(?<=[^\s?])\?+!*[*_)]*(?=\s|$)| \?$|[\uff1f\u061f][*_)\uff09]*"
    r"|(까요|[습입합됩]니까|나요|[인은신]가요|래요)[.*_]*$",  # Korean asks without a mark, too
    re.MULTILINE,
)
# What may follow a question without answering it: options, an aside, or a request to reply.
OPTION = re.compile(r"\s*([-*•(]|\d+[.)]|[A-Za-z][.)]\s|Option\b)|\s{2,}\S")
AWAITS_REPLY = re.compile(
    r"\b(let me know|tell me|please|reply|your (call|answer)|once you|if (so|not|yes|you)"
    r"|otherwise|i('ll| will| can| recommend| suggest|'d| would))\b|주세요|주시면|주십시오",
    re.IGNORECASE,
)


def closing_question(words: str) -> str:
    """The question on which `words` end, with its options; empty if they end on none."""
    words = words.strip()
    prose = NOT_PROSE.sub(lambda found: _blanked(found[0]), words)
    ends = list(QUESTION_END.finditer(prose))
    if not ends or not _leaves_open(prose[ends[-1].end() :]):
        return ""
    if len(words) <= SHORT:
        return words
    return words[max(prose.rfind("\n\n", 0, ends[-1].start()), 0) :].strip()


def _blanked(text: str) -> str:
    """As long as `text`, so that positions in the prose are positions in the words."""
    return "_" * len(text)


def _leaves_open(rest: str) -> bool:
    lines = [line for line in rest.splitlines() if re.search(r"[^\W_]", line)]
    remarks = [line for line in lines if not OPTION.match(line)]
    return len(remarks) <= 1 and all(AWAITS_REPLY.search(line) for line in remarks)
