"""What a checkout holds: one value, taken before a launch, at acceptance and at a result."""

import hashlib
import posixpath
from collections import defaultdict
from collections.abc import Iterator

import msgspec

from fleet.git.program import Tips
from fleet.git.repository import Commit, commits_between
from fleet.git.scripts import lines, shell
from fleet.host.files import EMPTY
from fleet.links.link import Link
from fleet.vendors.sandbox import PLACEHOLDERS
from ledger.models import Dispatch
from ledger.wire.fields import Json, storable

HEADS = "refs/heads/"
# With more dirty paths than this, a folder at the top stands for all of them.
PATHS_OF_A_FOLDER = 200
MOST_UNPUSHED = 200
CONCEALED = "h "  # the status of a path that git was told not to look at

# The first of these that is in the git folder names the operation.
_OPERATIONS = {
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "REVERT_HEAD": "revert",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "sequencer": "cherry-pick",
    "BISECT_LOG": "bisect",
}
_STEPS = (
    # A `.git` that git does not recognise is a damaged repository, and not the lack of one.
    """now=$(date +%s); echo "$now"
    if ! top=$(try_git rev-parse --show-toplevel 2>&1); then
        case $top in *"not a git repository (or any"*) [ -e .git ] || outside=yes;; esac
        [ "$outside" ] || { echo "$top" >&2; exit 1; }
        git() { :; }; try_git() { :; }
    else cd "$(git rev-parse --show-toplevel)" && pwd -P; fi""",
    f"""own=$(git rev-parse --absolute-git-dir)
    for mark in {" ".join(_OPERATIONS)}; do [ -e "${{own:-.git}}/$mark" ] && echo "$mark"; done""",
    """git status --porcelain=v2 -z --branch --no-ahead-behind --no-renames \
        --untracked-files=all --ignore-submodules=dirty""",
    """git for-each-ref --format='%(objectname) %(refname)' refs/heads refs/remotes refs/stash
    git for-each-ref --sort=-creatordate --count=20 --format='%(*objectname) %(objectname) \
%(refname)' refs/tags""",
    r"""try_git config --name-only --get-regexp '^remote\..*\.url$'
    try_git config --get-regexp '^(branch\..*\.(push)?remote|remote\.pushdefault)$'""",
    "git worktree list --porcelain",
    """try_git show-ref -q --verify refs/stash && git log -g --format='%H %gs' refs/stash --""",
    """git log --walk-reflogs --ignore-missing --max-count=100 --date=unix --format=%gd HEAD -- |
        grep -c "{$now}" """,
    # Submodules, and the files that `git status` passes over: those that are there.
    """git ls-files -v --stage | grep -E '^([a-zS]|. 160000)' | while IFS='\t' read -r about path
    do case $about in
        ?" 160000"*) [ -e "$path/.git" ] && printf 'module %s\\n' "$path";;
        *) [ -e "$path" ] && printf 'concealed %s\\n' "$path";;
    esac; done""",
)


class Holdings(msgspec.Struct, omit_defaults=True):
    at: int = 0  # by the host's clock
    moves_at: int = 0  # how often HEAD had already moved in that second
    top: str = ""  # of the working tree; empty outside a repository
    branch: str = ""  # empty on a detached HEAD
    remote: str = ""  # where the branch is pushed, under its own name
    base: str = ""  # what the branch is to be merged into, if by a pull request
    tips: dict[str, str] = {}  # HEAD, each branch and the newest tags
    tracked: dict[str, str] = {}  # the remote's branches as git last saw them
    dirty: dict[str, str] = {}  # each path's two status letters, and then a digest of its content
    stash: dict[str, str] = {}  # each entry's commit and subject
    operation: str = ""  # one that is paused half-way, such as a rebase
    worktrees: dict[str, str] = {}  # the other ones, each with its branch
    submodules: "dict[str, Holdings]" = {}
    unpushed: list[Commit] = []  # of HEAD, newest first
    owners: list[Commit] = []  # those of them that no worker made, which only the ledger can say

    @classmethod
    def of(cls, binding: Dispatch) -> "Holdings":
        """As it was at acceptance. Bind, and Coop 0.2, kept no more than the tips."""
        return msgspec.convert({**binding.holdings, "tips": binding.git_tips}, cls)

    @property
    def head(self) -> str:
        return self.tips.get("HEAD", "")

    @property
    def upstream(self) -> str:
        return self.tracked.get(HEADS + self.branch, "")

    @property
    def uncommitted(self) -> list[str]:
        """As `git status --short` has them."""
        inner = [
            f"{line[:3]}{path}/{line[3:]}"
            for path, submodule in self.submodules.items()
            for line in submodule.uncommitted
        ]
        shown = (path for path, state in self.dirty.items() if not state.startswith(CONCEALED))
        return [*map(self.status_of, shown), *inner]

    def of_submodule(self, path: str) -> "Holdings":
        """One that was not there yet held nothing."""
        return self.submodules.get(path) or Holdings(self.at)

    def base_in(self, remote: Tips) -> list[str]:
        """Its tip there, if any. What a merge of it brings into the branch is not new work."""
        return [tip] if (tip := remote.get(HEADS + self.base)) else []

    def status_of(self, path: str) -> str:
        return f"{self.dirty[path][:2]} {path}"

    def stored(self) -> Json:
        """Without the remote's branches, which may be thousands and are only of use fresh."""
        submodules = {path: each.stored() for path, each in self.submodules.items()}
        kept = msgspec.structs.replace(self, tracked={}, submodules={})
        return {**msgspec.json.decode(msgspec.json.encode(kept)), "submodules": submodules}


def look(link: Link, folder: str, base: str = "") -> Holdings:
    """One round trip for a clean checkout that is level with its remote. Raises OSError."""
    place, marks, status, refs, config, worktrees, stash, moves, special = shell(
        link, folder, _STEPS
    )
    at, _, top = storable(place).removesuffix("\n").partition("\n")
    if not top:
        return Holdings(int(at))
    entries = [storable(entry) for entry in status.split("\0")[:-1]]
    about = dict(entry.split(" ", 2)[1:] for entry in entries if entry.startswith("#"))
    branch = about["branch.head"].replace("(detached)", "")
    remote = _remote_of(branch, lines(storable(config)))
    named = {words[-1]: words[0] for words in map(str.split, lines(storable(refs)))}
    tips = {name: tip for name, tip in named.items() if name.startswith((HEADS, "refs/tags/"))}
    if about["branch.oid"] != "(initial)":
        tips["HEAD"] = about["branch.oid"]
    kinds = [line.split(" ", 1) for line in lines(storable(special))]
    codes = {path: CONCEALED for kind, path in kinds if kind == "concealed"} | dict(_codes(entries))
    modules = {path: look(link, f"{top}/{path}") for kind, path in kinds if kind == "module"}
    holdings = Holdings(
        at=int(at),
        moves_at=int(moves),
        top=top,
        branch=branch,
        remote=remote,
        base=base,
        tips=tips,
        tracked=_branches_of(remote, named),
        dirty=_dirty(link, top, codes, modules),
        stash=dict(line.partition(" ")[::2] for line in lines(storable(stash))),
        operation=next((_OPERATIONS[mark] for mark in lines(marks)), ""),
        worktrees={path: name for path, name in _worktrees(storable(worktrees)) if path != top},
        submodules=modules,
    )
    holdings.unpushed = unpushed(link, holdings, holdings.tracked)
    return holdings


def unpushed(link: Link, holdings: Holdings, remote: Tips) -> list[Commit]:
    """What a push of HEAD would add to its branch, or to a remote that lacks the branch."""
    if not (holdings.remote and holdings.head):
        return []
    upstream = remote.get(HEADS + holdings.branch)
    there = [upstream, *holdings.base_in(remote)] if upstream else remote.values()
    return commits_between(link, holdings.top, there, [holdings.head], most=MOST_UNPUSHED)


def _remote_of(branch: str, config: list[str]) -> str:
    """The one that `git push` would choose, or else the only one."""
    remotes = [key[len("remote.") : -len(".url")] for key in config if " " not in key]
    settings = dict(line.split(" ", 1) for line in config if " " in line)
    keys = (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote")
    choices = (*(settings.get(key, "") for key in keys), "origin", *remotes[:1])
    return next((name for name in choices if name in remotes), "")


def _branches_of(remote: str, refs: Tips) -> dict[str, str]:
    prefix = f"refs/remotes/{remote}/"
    return {
        HEADS + name.removeprefix(prefix): tip
        for name, tip in refs.items()
        if name.startswith(prefix) and name != f"{prefix}HEAD"
    }


def _codes(entries: list[str]) -> Iterator[tuple[str, str]]:
    for entry in entries:
        if entry.startswith("?"):
            yield entry[2:], "??"
        elif words_before := {"1": 8, "u": 10}.get(entry[0]):
            yield entry.split(" ", words_before)[-1], entry[2:4].replace(".", " ")


def _dirty(
    link: Link, top: str, codes: dict[str, str], modules: dict[str, Holdings]
) -> dict[str, str]:
    digests = link.digests([posixpath.join(top, path) for path in codes]) if codes else []
    folders: dict[str, dict[str, str]] = defaultdict(dict)
    for (path, code), digest in zip(codes.items(), digests, strict=True):
        if (code, digest) != ("??", EMPTY) or set(path.split("/")).isdisjoint(PLACEHOLDERS):
            content = modules[path].head if path in modules else digest
            folders[path.partition("/")[0]][path] = code + content
    dirty = {}
    for folder, paths in folders.items():
        if len(paths) <= PATHS_OF_A_FOLDER:
            dirty.update(paths)
        else:
            whole = repr(sorted((path, state[2:]) for path, state in paths.items()))
            dirty[f"{folder}/"] = (
                min(paths.values())[:2] + hashlib.sha256(whole.encode()).hexdigest()
            )
    return dirty


def _worktrees(listing: str) -> Iterator[tuple[str, str]]:
    for block in filter(None, listing.split("\n\n")):
        about = dict(line.partition(" ")[::2] for line in block.split("\n"))
        yield about["worktree"], about.get("branch", "")
