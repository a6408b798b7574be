"""Whose commit is whose. Every chat commits under the owner's name, so that says nothing."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from fleet.git.repository import Commit

Credit = Literal["own", "other", "unattributed"]
Commands = Sequence[tuple[str, str]]  # a chat's shell commands, each with its output
Identity = tuple[str, str]

# What git prints when it has made a commit: "[main (root-commit) 1a2b3c4] Subject".
_RECEIPT = re.compile(r"(?m)^\[[^\]\n]+ ([0-9a-f]{4,64})\] ")
_MERGED = "Merge made by"
_TELLING = re.compile(f"{_RECEIPT.pattern}|{_MERGED}")
_COMMITTING = re.compile(r"\bgit\b[^\n|;&]*\b(commit|cherry-pick|revert|rebase|merge)\b")


def telling(commands: Iterable[tuple[str, str]]) -> Commands:
    """Only the commands that say who made what, and of their output only such lines."""
    return [
        (command, "\n".join(found[0] for found in _TELLING.finditer(output)))
        for command, output in commands
        if _COMMITTING.search(command) or "worktree add" in command
    ]


def credits(
    new: Sequence[Commit], made: Sequence[Commit] | None, own: Commands, mates: Iterable[Commands]
) -> dict[str, Credit]:
    """`made` are the commits written in the checkout meanwhile; None if that is not known."""
    written = new if made is None else made
    chats = [own, *mates]
    receipted = [_receipted(written, commands) for commands in chats]
    rest = {commit.identity for commit in written}.difference(*receipted)
    merges = {commit.identity for commit in written if commit.is_merge} & rest
    claims = [
        sure | _named(rest, chat) | (merges if _has_merged(chat) else set())
        for sure, chat in zip(receipted, chats, strict=True)
    ]
    # Two commits can agree in author, second and subject, so a receipt for the very one wins.
    exact = _exact_receipts(written, chats)
    here = {commit.identity for commit in written}
    return {
        commit.id: exact.get(commit.id) or _credit(commit.identity, here, claims[0], claims[1:])
        for commit in new
    }


def _credit(
    identity: Identity, here: set[Identity], own: set[Identity], mates: list[set[Identity]]
) -> Credit:
    if identity not in here:
        return "other"
    is_own, is_a_mates = identity in own, any(identity in claim for claim in mates)
    if is_own == is_a_mates:
        return "unattributed"
    return "own" if is_own else "other"


def _has_merged(commands: Commands) -> bool:
    """git prints no hash for a merge, and words its subject itself."""
    return any(_MERGED in output for _, output in commands)


def _exact_receipts(commits: Sequence[Commit], chats: Sequence[Commands]) -> Mapping[str, Credit]:
    return {
        commit.id: "other" if position else "own"
        for position, commands in enumerate(chats)
        for commit in _with_receipt(commits, commands)
    }


def _receipted(commits: Sequence[Commit], commands: Commands) -> set[Identity]:
    return {commit.identity for commit in _with_receipt(commits, commands)}


def _with_receipt(commits: Sequence[Commit], commands: Commands) -> list[Commit]:
    outputs = (output for command, output in commands if _COMMITTING.search(command))
    hashes = {found for output in outputs for found in _RECEIPT.findall(output)}
    lengths = set(map(len, hashes))
    return [commit for commit in commits if any(commit.id[:n] in hashes for n in lengths)]


def _named(identities: set[Identity], commands: Commands) -> set[Identity]:
    """Without a receipt, as after `git commit -q`, a command that spells the subject out counts."""
    quiet = [
        re.sub(r"""'\\''|'"'"'""", "'", command).replace('\\"', '"')
        for command, output in commands
        if _COMMITTING.search(command) and not _RECEIPT.search(output)
    ]
    alike = Counter(subject for _, subject in identities)
    named = {s for s, times in alike.items() if sum(_spells(c, s) for c in quiet) >= times}
    return {identity for identity in identities if identity[1] in named}


def _spells(command: str, subject: str) -> int:
    if subject not in command:
        return 0
    words = re.escape(subject)
    return len(re.findall(rf"""["'\n]{words}(?=["'\n])| -\w*m ?{words}(?![^\s;&|])""", command))
