"""Moving a checkout between a todo's branch and its base. Each is safe to do twice.

Uncommitted changes come along, and git refuses rather than overwrite one.
"""

from fleet.git.publishing import Target
from fleet.git.scripts import shell
from fleet.links.link import Link

SECONDS = 60
_SWITCH = "git switch --quiet --no-overwrite-ignore"
_ENTER = f"""
branch=$1 published=$2 base=$3
if try_git show-ref -q --verify "refs/heads/$branch"; then {_SWITCH} --no-guess "$branch"
else {_SWITCH} --no-track --create "$branch" "${{published:-$base}}"; fi
if [ "$published" ] && try_git merge-base --is-ancestor HEAD "$published"; then
    git merge --quiet --ff-only --no-autostash --no-overwrite-ignore "$published"
fi"""
_LEAVE = f"""
branch=$1 base=$2
tip=$(git rev-parse HEAD)
{_SWITCH} --guess -- "$base"
if try_git merge-base --is-ancestor "$tip" HEAD; then
    git update-ref -d "refs/heads/$branch" "$tip"
fi"""


def enter(link: Link, folder: str, branch: str, published: str, base: Target) -> None:
    """A new branch starts from the remote's base, so it holds no unpushed commit of the owner's."""
    start = f"refs/remotes/{base}"
    shell(link, folder, [_ENTER], branch, published, start, seconds=SECONDS, alone=True)


def leave(link: Link, folder: str, branch: str, base: str) -> None:
    """The branch stays, unless the base has all of it."""
    shell(link, folder, [_LEAVE], branch, base, seconds=SECONDS, alone=True)
