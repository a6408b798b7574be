"""Moving unfinished work to a branch of its own, and back. Each step is safe to do twice.

The branch holds the work's commits, then one commit for what was staged, and then one for the
other changed and new files. Either of those two is left out if it would be empty.
"""

import msgspec

from fleet.git.scripts import GitFailed, shell
from fleet.links.link import Link

SECONDS = 60
_FUNCTIONS = r"""
cd "$(git rev-parse --show-toplevel)" || exit
stage() {
    [ $# = 0 ] || git --literal-pathspecs ls-files -z --cached --others --exclude-standard \
        -- "$@" | git update-index --add --remove --replace -z --stdin
}
"""
_COPY = r"""
head=$1; shift
scratch=$(mktemp -d) && cp -p "$(git rev-parse --git-path index)" "$scratch/index" || exit
trap 'rm -r "$scratch"' EXIT
export GIT_INDEX_FILE="$scratch/index" GIT_AUTHOR_NAME=Coop GIT_AUTHOR_EMAIL=coop@localhost \
    GIT_COMMITTER_NAME=Coop GIT_COMMITTER_EMAIL=coop@localhost
commit() {
    tree=$(git write-tree)
    if [ "$tree" = "$(git rev-parse "$1^{tree}")" ]; then echo "$1"
    else git commit-tree --no-gpg-sign -p "$1" -m "$2" "$tree"; fi
}
staged=$(commit "$head" "Unfinished: what was staged")
stage "$@"
echo "$staged" "$(commit "$staged" "Unfinished: what was not staged")"
"""
# The merge of two trees keeps every other change, and fails rather than overwrite one.
_CLEAR = r"""
branch=$1 from=$2 base=$3 head=$4 tip=$5; shift 5
[ "$(try_git rev-parse -q --verify "refs/heads/$branch")" = "$tip" ] ||
    git update-ref -m "Set aside by Coop" "refs/heads/$branch" "$tip" ""
now=$(git rev-parse HEAD)
[ "$(try_git symbolic-ref -q HEAD)" = "refs/heads/$from" ] &&
    { [ "$now" = "$head" ] || [ "$now" = "$base" ]; } || { echo "HEAD has moved" >&2; exit 1; }
stage "$@"
git read-tree -m -u "$tip" "$base"
git update-ref -m "reset: set aside on $branch" HEAD "$base" "$now"
"""
# The last work that came back stays under one ref, by which a second run knows of the first.
_BRING_BACK = r"""
branch=$1 from=$2 base=$3 head=$4 staged=$5 tip=$6
apply() { [ "$1" = "$2" ] || try_git cherry-pick --no-commit "$2"; }
pick() {
    for commit in $(git rev-list --reverse --topo-order --no-merges "$head" "^$base" "^$start"); do
        try_git cherry-pick --ff --allow-empty "$commit" && continue
        # It may have become empty, because the branch has its change by now.
        try_git rev-parse -q --verify CHERRY_PICK_HEAD &&
            try_git diff-index --cached --quiet HEAD && try_git cherry-pick --skip || return
    done
    apply "$head" "$staged" && index=$(git write-tree) && apply "$staged" "$tip" &&
        git read-tree --reset "$index"
}
start=$(git rev-parse HEAD) there=$(try_git rev-parse -q --verify "refs/heads/$branch")
if [ -z "$there" ]; then
    [ "$(try_git rev-parse -q --verify refs/coop/returned)" = "$tip" ] || echo "that branch is gone"
elif [ "$there" != "$tip" ]; then echo "that branch has changed since"
elif [ "$(try_git symbolic-ref -q HEAD)" != "refs/heads/$from" ]; then
    echo "the checkout is no longer on $from"
elif ! try_git diff-index --cached --quiet HEAD; then echo "the checkout has staged changes"
elif try_git update-index -q --refresh >&2; pick >&2; then
    git update-ref refs/coop/returned "$tip"
    git update-ref -d "refs/heads/$branch" "$tip"
else
    git reset --quiet --merge "$start"
    echo "it conflicts with what the checkout holds now"
fi
"""


class Work(msgspec.Struct):
    """One worker's part of a checkout."""

    branch: str = ""  # the one that it was done on
    base: str = ""  # where that stands without it
    head: str = ""
    commits: list[tuple[str, str]] = []  # by identity
    paths: list[str] = []
    staged: str = ""  # these two are known once it is copied
    tip: str = ""


def copy(link: Link, folder: str, work: Work) -> Work:
    """Write its files into commits. The checkout stays as it is."""
    staged, tip = _run(link, folder, _COPY, work.head, *work.paths).split()
    return msgspec.structs.replace(work, staged=staged, tip=tip)


def clear(link: Link, folder: str, work: Work, shelf: str) -> None:
    """Make the branch `shelf`, and then take out of the checkout what that holds."""
    _run(link, folder, _CLEAR, shelf, work.branch, work.base, work.head, work.tip, *work.paths)


def bring_back(link: Link, folder: str, work: Work, shelf: str) -> str:
    """On top of what the checkout holds now. Gives the reason if it stays on its branch."""
    commits = (work.base, work.head, work.staged, work.tip)
    try:
        return _run(link, folder, _BRING_BACK, shelf, work.branch, *commits).strip()
    except GitFailed as failure:
        return str(failure)


def _run(link: Link, folder: str, script: str, *arguments: str) -> str:
    return shell(link, folder, [_FUNCTIONS + script], *arguments, seconds=SECONDS, alone=True)[0]
