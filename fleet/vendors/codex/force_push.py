"""A hook that blocks a push that forces or deletes. It prevents an accident, and no more.

The patterns are grep's, for a command as it stands in the hook's JSON: there a double quote, a
backslash and a line break each follow a backslash.
"""

import shlex

_ESCAPED = r"\\\\(\\.|[^\\])"
_QUOTED = rf"""'[^']*'|\\"([^\\]|\\[^"\\]|{_ESCAPED})*\\\""""
_COMMENT = r"#([^\\]|\\[^n])*\\n"
_HERE_DOCUMENT = r"<<.*\\n[A-Z_]+\\n"
# Each of those is passed over whole, so a message that tells of a push is not taken for one.
_EARLIER = rf"""([^"'\\<#]|< |\\[nt]|{_ESCAPED}|{_QUOTED}|{_COMMENT}|{_HERE_DOCUMENT})*"""
_WORD = rf"""([^ "'\\;&|)#]|{_QUOTED})+"""
_PUSH = rf"git( +-[cC] +{_WORD}| +--{_WORD})* +push( +{_WORD})*"
_FORCES = r"""(\\"|')?(--(force|delete|mirror|prune)|-[quv]*[df]|[+:])"""
_PATTERN = f'"command":"{_EARLIER}{_PUSH} +{_FORCES}'

NEVER_FORCE = (
    f"grep -Eq {shlex.quote(_PATTERN)} || exit 0; "
    "echo 'This project allows no push that forces or deletes. Pull and push again, or ask.' >&2; "
    "exit 2"
)
