"""Hiding secrets in text that came from a chat or a host.

Every pattern either has a bounded length or consumes what it scans, so the cost is linear.
"""

import re
from typing import NamedTuple

from ledger.wire.wording import cut

HIDDEN = "[secret]"

_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))"  # quoted JSON spells a line break as \n
_NAME = (
    r"(?i:passw(?:or)?d|passphrase|[_-]pass|_pwd|secret(?:_key_base)?|token|credentials?"
    r"|비밀번호|암호|토큰|(?:api|access|account|private|secret|signing|encryption|master)[_ -]?key)"
)
_QUOTE = r"\\?[\"']?"
# A variable or a substitution is no secret, and hiding it would hide what a command does.
_LITERAL = r"(?![$`<{(])"
_CODE = (
    r"(?:None|null|nil|undefined|[Tt]rue|[Ff]alse)\b|(?:self|args|settings|process)\."
    r"|[A-Za-z_.]{1,60}[(\[]|(?:(?<== )|[A-Za-z]\w{0,40}\.)[A-Za-z_][\w.]{0,80}(?=[(\[])"
    r"[^\n]{0,200}[()\]][,;]?(?m:$)"
    # A type
    r"|(?<=: )(?:str|string|bytes|\w{0,40}(?:Str|String|Bytes|Field|Types?|Key|Credentials?))"
    r"(?![^\s,;)|=])|(?<=: )(?:[A-Z][a-z]{2,20}\d{0,2}[A-Z][a-z]{2,20}[,)]|[A-Z][a-z]{2,20}<\w)"
    # A variable that is passed on
    rf"|(?:[A-Za-z_.]{{0,60}}{_NAME}|[a-z]{{1,30}}[_.][a-z_.]{{1,60}}|[A-Z_]{{1,60}})"
    r"""(?:,|\){1,9}[:,;.]?)(?![^\s"'`\\])"""
)
_HAS_DIGIT = r"(?=[^\s\"']{0,200}\d)"
# Generated text has a capital within a word or a long hexadecimal run. A snake_case name has none.
_GENERATED = r"(?=[\w.+/-]{0,60}?(?:[a-z\d][A-Z]|[0-9a-f]{24}))"
_WORD = r"[^\s\"'\\`]"

# Whatever `_NAME` matches holds one of these.
_NAME_CUES = "pass _pwd secret token credential key 비밀번호 암호 토큰"


class _Rule(NamedTuple):
    cues: list[str]
    pattern: re.Pattern[str]


def _rule(cues: str, pattern: str) -> _Rule:
    """The pattern's last group, or else its whole match, is the secret. A match must hold one of
    the cues, in any letter case: looking for those is thirty times as quick as the pattern."""
    # ASCII, so that a Korean word beside a secret is not taken for part of it.
    return _Rule(cues.lower().split(), re.compile(pattern, re.ASCII))


def _prefixed(prefixes: str, rest: str) -> _Rule:
    return _rule(prefixes, f"{_START}(?:{'|'.join(map(re.escape, prefixes.split()))}){rest}")


_SHAPES = (
    _prefixed(
        "sk- xai- gsk_ pcsk_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glptt- glrt- gldt- glcbt- "
        "dckr_pat_ tskey- GOCSPX- whsec_ PMAK- NRAK- HRKU- xkeysib- sq0atp- sq0csp- "
        "AGE-SECRET-KEY-1",
        r"[\w-]{20,}",
    ),
    # These also begin ordinary names, which have no capitals and no digits.
    _prefixed("sk_ rk_ npm_ hf_ pypi- coop_ dop_v1_ shpat_", r"(?=[a-z_-]{0,30}[A-Z\d])[\w-]{20,}"),
    _prefixed(
        "pplx- nvapi- tvly- lsv2_ glsa_ rubygems_ lin_api_ figd_ pscale_tkn_ pscale_pw_ sntryu_ "
        "doo_v1_ shpca_ shpss_ r8_ sbp_ sb_secret_ ntn_ nfp_ vcp_ fo1_ pul- hvs. hvb. 1//0",
        _GENERATED + r"[\w-]{30,}",
    ),
    _rule("xox xapp-", _START + r"(?:xox[abceprs]|xapp)-[\w-]{10,}"),
    _prefixed("ABSK ATATT fm2_ glc_eyJ ops_eyJ sntrys_eyJ xoxd-", _GENERATED + r"[\w+/=%-]{30,}"),
    _prefixed("SK dapi", r"[0-9a-f]{32}\b"),
    _prefixed("re_", r"[A-Za-z0-9]{8}_[A-Za-z0-9]{24}\b"),
    _prefixed("secret_", r"[A-Za-z0-9]{43}\b"),
    _prefixed("pat", r"[A-Za-z0-9]{14}\.[0-9a-f]{64}"),
    _rule("-us", _START + r"[0-9a-f]{32}-us\d{1,2}\b"),
    _rule(".atlasv1.", _START + r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{50,}"),
    _rule("Q~", _START + r"[\w~.]{3}\dQ~[\w~.-]{31,}"),
    _prefixed("AKIA ASIA", r"[A-Z0-9]{16}\b"),
    _prefixed("AIza", r"[\w-]{30,}"),
    _prefixed("ya29.", r"[\w.-]{30,}"),
    _prefixed("dp.pt. dp.st.", r"(?:[\w-]{2,35}\.)?[A-Za-z0-9]{40,}"),
    _prefixed("SG.", r"[\w-]{16,40}\.[\w-]{30,}"),
    _rule("eyJ", r"(?:(?<![\w-])|(?<=\\[nt]))eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}"),
    _rule("0: 1: 2: 3: 4: 5: 6: 7: 8: 9:", r"(?<!\d)\d{6,12}:[\w-]{30,}"),
    _rule(
        "hooks", r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})"
    ),
)
_PLACES = (
    _rule("://", rf"://[^\s/:@]{{0,200}}:{_LITERAL}([^\s/]{{1,500}})@"),
    _rule("://", rf"://{_HAS_DIGIT}([A-Za-z0-9]{{32,200}})@"),
    _rule("key= sig= signature=", r"(?i)[?&](?:key|sig|x-amz-signature)=([\w%+/=-]{20,})"),
    _rule(
        "authorization",
        rf"(?i)\bauthorization{_QUOTE} {{0,3}}[:=] {{0,3}}{_QUOTE}(?:basic|bearer|token|bot) "
        rf"{_LITERAL}({_WORD}{{6,}})",
    ),
    _rule(
        "authorization",
        rf"(?i)\bauthorization{_QUOTE}: {_QUOTE}{_LITERAL}{_HAS_DIGIT}({_WORD}{{16,}})",
    ),
    _rule(
        "auth key-data",
        r"(?:\"auth\\?\"|\bclient-key-data\\?\"?): ?\\?\"?([A-Za-z0-9+/]{24,}={0,2})(?![\w+/.-])",
    ),
    _rule("bearer", r"(?i)\bbearer ([\w.~+/=-]{16,})"),
    _rule("cookie:", r"(?i)\bcookie: ([\w-]{1,80}=[^\n\"']{8,})"),
    _rule(
        "curl",
        rf"\bcurl [^\n]{{0,200}}?(?:-u ?|--user[ =])[\"']?[^\s:]{{1,80}}:{_LITERAL}({_WORD}{{3,}})",
    ),
    _rule(
        "mysql sshpass",
        rf"\b(?:mysql\w{{0,8}} (?:[^\n]{{0,120}}? )?-p|sshpass -p ?)[\"']?"
        rf"{_LITERAL}({_WORD}{{3,}})",
    ),
)
_NAMED = (
    _rule(
        _NAME_CUES,
        rf"{_NAME}{_QUOTE}(?: ?= ?|: ?| (?=[\"'][^\s\"']{{0,200}}\d))\\?"
        rf"(\"{_LITERAL}[^\"\n]{{4,500}}\"|'[^'\n]{{4,500}}')",
    ),
    _rule(
        "=",
        rf"(?:{_NAME}|(?<=[A-Z])_KEY(?=={_HAS_DIGIT}))=(?![=>]|{_CODE})"
        rf"{_LITERAL}([^\s\"'`&;]{{4,}})",
    ),
    _rule(
        _NAME_CUES,
        rf"(?:{_NAME}(?:: {{1,8}}| {{1,8}}= {{1,8}}| is |[은는] )|--[\w-]{{0,20}}{_NAME} "
        rf"|(?i:password) )(?!{_CODE}){_LITERAL}{_HAS_DIGIT}({_WORD}{{6,}})",
    ),
    _rule(
        "password",
        rf"(?:[A-Z_]PASSWORD: |--password (?!-))(?!{_CODE}){_LITERAL}({_WORD}{{6,}})",
    ),
    # A setting that has its line to itself, also in a list, a diff or a quotation.
    _rule(
        _NAME_CUES,
        rf"(?m)(?:^|(?<=\\n))[-+> \t]{{0,40}}[\w.-]{{0,40}}?{_NAME}"
        # A short word after another name is more often a type or a state.
        rf"(?:(?<=(?i:word|sswd|rase|pass))|(?=: {{1,8}}{_WORD}{{12}})): {{1,8}}"
        rf"(?!{_CODE}){_LITERAL}({_WORD}{{6,200}})(?<![,;.:])(?=[ \t\r]{{0,40}}$| {{1,40}}#|\\n)",
    ),
)
_RULES = (*_SHAPES, *_PLACES, *_NAMED)

# A private key's header is no secret. The base64 after it is, however its lines are quoted.
_HEADER = r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----"
_FOOTER = r"-----END [A-Z ]{1,50}-----"
_BREAK = r"(?:[\r\n]|\\{1,4}[rn])"
_BASE64 = r"(?:[A-Za-z0-9+/]|\\/)"
_KEY_LINE = (
    rf"(?<!\\)(?:{_BASE64}{{60,}}|(?={_BASE64}{{0,60}}?[a-z\d][A-Z]){_BASE64}{{32,}})={{0,2}}"
)
_SHORT_LINE = rf"(?<!\\){_BASE64}{{1,59}}={{0,2}}(?=[\"', +]{{0,4}}{_BREAK}| {_FOOTER})"
_CUT_LINE = rf"{_BREAK}{{1,2}}(?={_BASE64}{{0,60}}?[a-z\d][A-Z]){_BASE64}{{12,}}"
_KEY = re.compile(
    rf"(?s)({_HEADER})((?>.{{0,200}}?{_KEY_LINE})+(?:.{{0,200}}?{_FOOTER}|{_CUT_LINE})?"
    rf"|(?:{_BREAK}{{1,2}} {{0,40}}{_BASE64}{{1,59}}={{0,2}}){{1,9}}"
    rf"{_BREAK}{{1,2}} {{0,40}}{_FOOTER}|{_CUT_LINE})"
)
_KEY_PIECE = re.compile(rf"{_KEY_LINE}|{_SHORT_LINE}|(?<!\\){_BASE64}{{12,}}\Z")
_HIDDEN_KEY = re.compile(
    rf"{_HEADER}(?:(?:\s|{_BREAK})*+{re.escape(HIDDEN)})++(?:(?:\s|{_BREAK})*+{_FOOTER})?"
)


def mask(words: str) -> str:
    words = _mask_within_lines(words)
    return _HIDDEN_KEY.sub(HIDDEN, words) if "-----BEGIN" in words else words


def mask_diff(hunks: str) -> str:
    """Each line stays, with its mark, so that the lines after a secret keep their numbers."""
    lines = hunks.split("\n")
    masked = _mask_within_lines("\n".join(line[1:] for line in lines)).split("\n")
    return "\n".join(line[:1] + rest for line, rest in zip(lines, masked, strict=True))


def _mask_within_lines(words: str) -> str:
    lowered = words.lower()
    if "-----begin" in lowered:
        words = _KEY.sub(lambda key: key[1] + _KEY_PIECE.sub(HIDDEN, key[2]), words)
    for cues, pattern in _RULES:
        if any(map(lowered.__contains__, cues)):
            words = pattern.sub(_hide, words)
    return words


def _hide(found: re.Match[str]) -> str:
    start, end = found.span(found.lastindex or 0)
    return found.string[found.start() : start] + HIDDEN + found.string[end : found.end()]


def excerpt(words: str, limit: int = 1000) -> str:
    """Masked first, because half a secret is no longer recognised."""
    return cut(mask(words).strip(), limit)
