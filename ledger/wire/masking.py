"""Hiding secrets in text that came from a chat or a host."""

import re

HIDDEN = "[secret]"

_SECRET_NAME = r"(?:passw(?:or)?d|passphrase|secret|token|api[_-]?key|access[_-]?key|private_key)"
# Each pattern's last group, or else its whole match, is the secret.
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        r"(?s)-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----.*?(?:-----END [A-Z ]{0,30}KEY-----|\Z)",
        r"\b(?:sk|pk|rk|xai|gsk)[-_][A-Za-z0-9_-]{20,}",
        r"\b(?:gh[pousr]_|github_pat_|glpat-|npm_|hf_|pypi-|tskey-|coop_)[A-Za-z0-9_-]{20,}",
        r"\bxox[abeprs]-[A-Za-z0-9-]{10,}",
        r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
        r"\bAIza[A-Za-z0-9_-]{30,}",
        r"(?<![\w-])eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}",
        r"(?<!\d)\d{6,12}:[A-Za-z0-9_-]{30,}",
        r"://[^\s/:@]{0,200}:([^\s/@]{1,500})@",
        r"(?i)\bauthorization\\?[\"']?\s{0,3}[:=]\s{0,3}\\?[\"']?(?:[a-z]{1,10} )?([^\s\"'\\]{8,})",
        r"(?i)\bbearer ([A-Za-z0-9._~+/=-]{16,})",
        rf"(?i){_SECRET_NAME}(?:_key)?\\?[\"']?(?: ?= ?|: ?)\\?"
        rf"(\"[^\"\n]{{4,500}}\"|'[^'\n]{{4,500}}')",
        rf"(?i){_SECRET_NAME}(?:_key)?=([^\s\"'&;$]{{4,}})",
        rf"(?i)(?:{_SECRET_NAME}: |--{_SECRET_NAME} )((?=[^\s\"']{{0,200}}\d)[^\s\"']{{6,}})",
    )
]


def mask(words: str) -> str:
    for pattern in _PATTERNS:
        words = pattern.sub(_hide, words)
    return words


def _hide(found: re.Match[str]) -> str:
    start, end = found.span(found.lastindex or 0)
    return found.string[found.start() : start] + HIDDEN + found.string[end : found.end()]


def excerpt(words: str, limit: int = 1000) -> str:
    """Masked first, because half a secret is no longer recognised."""
    masked = mask(words).strip()
    return masked if len(masked) <= limit else masked[: limit - 1] + "…"
