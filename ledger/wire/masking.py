"""Hiding secrets in text that came from a chat or a host.

Every pattern either has a bounded length or consumes what it scans, so the cost is linear.
"""

import re

from ledger.wire.wording import cut

HIDDEN = "[secret]"

_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))"  # quoted JSON spells a line break as \n
_NAME = (
    r"(?i:passw(?:or)?d|passphrase|[_-]pass|_pwd|secret|token|credentials?|비밀번호|암호|토큰"
    r"|(?:api|access|account|private|secret|signing|encryption|master)[_ -]?key)"
)
_QUOTE = r"\\?[\"']?"
# A variable or a substitution is no secret, and hiding it would hide what a command does.
_LITERAL = r"(?![$`<{(])"
_CODE = (
    r"(?:None|null|nil|[Tt]rue|[Ff]alse)\b|[A-Za-z_.]{1,60}[(\[]|(?:self|args|settings|process)\."
)
_HAS_DIGIT = r"(?=[^\s\"']{0,200}\d)"
_WORD = r"[^\s\"'\\`]"

# Each pattern's last group, or else its whole match, is the secret.
_SHAPES = (
    r"(?s)-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----.*?(?:-----END [A-Z ]{1,50}-----|\Z)",
    _START + r"(?:sk-|xai-|gsk_|gh[pousr]_|github_pat_|glpat-|tskey-|GOCSPX-|whsec_)[\w-]{20,}",
    # These also begin ordinary names, which have no capitals and no digits.
    _START + r"(?:[sr]k_|npm_|hf_|pypi-|coop_|dop_v1_|shpat_)(?=[a-z_-]{0,30}[A-Z\d])[\w-]{20,}",
    _START + r"(?:(?:xox[abeprs]|xapp)-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{30,})",
    _START + r"(?:ya29\.[\w.-]{30,}|SG\.[\w-]{16,40}\.[\w-]{30,})",
    r"(?:(?<![\w-])|(?<=\\[nt]))eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",
    r"(?<!\d)\d{6,12}:[\w-]{30,}",
    r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})",
)
_PLACES = (
    rf"://[^\s/:@]{{0,200}}:{_LITERAL}([^\s/]{{1,500}})@",
    rf"://{_HAS_DIGIT}([A-Za-z0-9]{{32,200}})@",
    r"(?i)[?&](?:key|sig|x-amz-signature)=([\w%+/=-]{20,})",
    rf"(?i)\bauthorization{_QUOTE} {{0,3}}[:=] {{0,3}}{_QUOTE}(?:basic|bearer|token|bot) "
    rf"{_LITERAL}({_WORD}{{6,}})",
    rf"(?i)\bauthorization{_QUOTE}: {_QUOTE}{_LITERAL}{_HAS_DIGIT}({_WORD}{{16,}})",
    r"(?i)\bbearer ([\w.~+/=-]{16,})",
    r"(?i)\bcookie: ([\w-]{1,80}=[^\n\"']{8,})",
    rf"\bcurl [^\n]{{0,200}}?(?:-u ?|--user[ =])[\"']?[^\s:]{{1,80}}:{_LITERAL}({_WORD}{{3,}})",
    rf"\b(?:mysql\w{{0,8}} (?:[^\n]{{0,120}}? )?-p|sshpass -p ?)[\"']?{_LITERAL}({_WORD}{{3,}})",
)
_NAMED = (
    rf"{_NAME}{_QUOTE}(?: ?= ?|: ?| (?=[\"'][^\s\"']{{0,200}}\d))\\?"
    rf"(\"{_LITERAL}[^\"\n]{{4,500}}\"|'[^'\n]{{4,500}}')",
    rf"(?:{_NAME}|(?<=[A-Z])_KEY(?=={_HAS_DIGIT}))=(?!{_CODE}){_LITERAL}([^\s\"'`&;]{{4,}})",
    rf"(?:{_NAME}(?:: {{1,8}}| {{1,8}}= {{1,8}}| is |[은는] )|--[\w-]{{0,20}}{_NAME} "
    rf"|(?i:password) )(?!{_CODE}){_LITERAL}{_HAS_DIGIT}({_WORD}{{6,}})",
    rf"(?:[A-Z_]PASSWORD: |(?m:^) {{0,16}}password: |--password (?!-))"
    rf"(?!{_CODE}){_LITERAL}({_WORD}{{6,}})",
)
# ASCII, so that a Korean word beside a secret is not taken for part of it.
_PATTERNS = [re.compile(pattern, re.ASCII) for pattern in (*_SHAPES, *_PLACES, *_NAMED)]


def mask(words: str) -> str:
    for pattern in _PATTERNS:
        words = pattern.sub(_hide, words)
    return words


def _hide(found: re.Match[str]) -> str:
    start, end = found.span(found.lastindex or 0)
    return found.string[found.start() : start] + HIDDEN + found.string[end : found.end()]


def excerpt(words: str, limit: int = 1000) -> str:
    """Masked first, because half a secret is no longer recognised."""
    return cut(mask(words).strip(), limit)
