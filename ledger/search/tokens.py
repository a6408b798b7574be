"""What the index holds of a todo, and what it is asked.

Each character of a word begins a token of up to three. So a longer word needs all its triples,
and one of one or two characters, as many Korean words are, is the beginning of some token.
A letter in front keeps done todos and the others apart, so a search reads none of the other's.
"""

from collections.abc import Collection

LENGTH = 3
# Leaving a token out of a question only lets more todos through to the scan.
MOST_ASKED = 24
# A todo's rowid is this less its number: FTS5 reads forwards twice as fast, and the newest matter.
MIRROR = 2**31

# The tokenizer would split at these, and keeps all that is not ASCII.
_AS_LETTERS = {
    code: 0xE000 + code for code in range(128) if not (chr(code).isalnum() or chr(code).isspace())
}
_DONE, _UNFINISHED, _SCOPE = "d", "u", "s"


def held(search_text: str, status: str, scope_id: int) -> str:
    words = set(search_text.translate(_AS_LETTERS).split())
    tokens = {word[at : at + LENGTH] for word in words for at in range(len(word))}
    return f" {_letter(status)}".join([f"{_SCOPE}{scope_id}", *tokens])


def asked(words: Collection[str], status: str, scope_id: int) -> str:
    """An FTS5 query that every todo with these words, status and scope (0 for any) satisfies."""
    letter = _letter(status)
    needs = {need for word in words for need in _needs(letter, word.translate(_AS_LETTERS))}
    in_scope = [f'"{_SCOPE}{scope_id}"'] if scope_id else []
    return " AND ".join([*sorted(needs)[:MOST_ASKED], *in_scope])


def _letter(status: str) -> str:
    return _DONE if status == "done" else _UNFINISHED


def _needs(letter: str, word: str) -> list[str]:
    if len(word) < LENGTH:
        return [f'"{letter}{word}"*']
    return [f'"{letter}{word[at : at + LENGTH]}"' for at in range(len(word) - LENGTH + 1)]
