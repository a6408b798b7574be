"""Whether a checkout has a predecessor's commits, as they were made or rebased."""

from collections import Counter

from fleet.evidence.repository import listed
from fleet.git import UNATTENDED, git, not_from
from fleet.links.link import Link
from fleet.queue.commits import Need
from fleet.reach import link_for

NEWEST_COMPARED = 300
# Plumbing, which no setting changes. Without context, which a rebase may have changed.
_PATCH_IDS = """cd "$1" && shift && git rev-list "$@" --stdin |
    git diff-tree --stdin --root -p -U0 --full-index | git patch-id --stable"""


def is_met(link: Link, folder: str, need: Need) -> bool:
    wanted = listed(need.commits)
    beyond = git(link, folder, "rev-list", "--max-count=1", "--stdin", "^HEAD", stdin=wanted)
    return not (beyond.code or beyond.out) or _has_the_same_patches(link, folder, need)


def _has_the_same_patches(link: Link, folder: str, need: Need) -> bool:
    """Commits that were rebased before their push exist only where they were made."""
    if not need.host.reachable:
        return False
    wanted = _patch_ids(link_for(need.host), need.folder, listed(need.commits), "--no-walk")
    newer = (f"--max-count={NEWEST_COMPARED}", "--ignore-missing", "HEAD")
    return bool(wanted) and wanted <= _patch_ids(link, folder, not_from(need.began_at), *newer)


def _patch_ids(link: Link, folder: str, revisions: str, *walk: str) -> Counter[str]:
    argv = ["/bin/sh", "-c", _PATCH_IDS, "sh", folder, *walk]
    found = link.run(argv, stdin=revisions, env=UNATTENDED).out
    return Counter(line.split()[0] for line in found.splitlines())
