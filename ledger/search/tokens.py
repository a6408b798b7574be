"""What the index holds of a todo, and what it is asked.

Each character of a word begins a token of up to three. So a longer word needs all its triples,
and one of one or two characters, as many Korean words are, is the beginning of some token.
"""

from collections.abc import Collection

LENGTH = 3
# Leaving a token out of a question only lets more todos through to the scan.
MOST_ASKED = 24

# The tokenizer would split at these, and keeps all that is not ASCII.
_AS_LETTERS = {
    code: 0xE000 + code for code in range(128) if not (chr(code).isalnum() or chr(code).isspace())
}
_STATUS, _SCOPE = "\ue100", "\ue101"


def held(search_text: str, status: str, scope_id: int) -> str:
    words = set(search_text.translate(_AS_LETTERS).split())
    tokens = {word[at : at + LENGTH] for word in words for at in range(len(word))}
    return " ".join([*tokens, f"{_STATUS}{status}", f"{_SCOPE}{scope_id}"])


def asked(words: Collection[str], statuses: Collection[str], scope_id: int) -> str:
    """An FTS5 query that every todo with these words, status and scope (0 for any) satisfies."""
    needs = sorted({need for word in words for need in _needs(word.translate(_AS_LETTERS))})
    in_status = " OR ".join(f'"{_STATUS}{status}"' for status in statuses)
    in_scope = [f'"{_SCOPE}{scope_id}"'] if scope_id else []
    return " AND ".join([*needs[:MOST_ASKED], f"({in_status})", *in_scope])


def _needs(word: str) -> list[str]:
    if len(word) < LENGTH:
        return [f'"{word}"*']
    return [f'"{word[at : at + LENGTH]}"' for at in range(len(word) - LENGTH + 1)]
