"""What keeps Coop's git, which runs outside the sandbox, from running anything of a worker's.

A sandboxed worker can write in its checkout, git's folder included, but for the repository's own
configuration file. So programs that may lie in the checkout are turned off, and any other
configuration there may hold only settings that run nothing.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping

SECONDS = 20
_ALWAYS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "submodule.recurse": "false",
    "fetch.recurseSubmodules": "false",
    "push.recurseSubmodules": "no",
}
# What stands in for a driver. Writing a file whose filter is required then fails.
_DRIVERS = {
    ("filter", "clean"): "cat",
    ("filter", "smudge"): "",
    ("filter", "process"): "",
    ("diff", "textconv"): "cat",
    ("diff", "command"): "false",
    ("merge", "driver"): "false",
}
# A driver with any other word, such as `sh tool` or `python -m tool`, may run the checkout's code.
_PLAIN_DRIVER = re.compile(
    r"""(?P<quote>["']?)(?P<program>(/[\w.+@-]+)+|[\w.+-]+)(?P=quote)
    (\ +(--[\w=-]*|-\w?|%\w|clean|smudge|filter-process|diff|merge))*""",
    re.VERBOSE,
)
# Where a worker may have named the program, only these are safe: `sh %f` is as plain as any.
_KNOWN_PROGRAM = re.compile(r"(/(usr|opt)(/\w[\w.+-]*)*/)?(git-lfs|git-crypt|cat|true)", re.ASCII)
_HARMLESS = re.compile(
    r"""(advice|alias|blame|branch|color|column|commit|difftool|filter|gc|grep|gui|i18n|index
        |init|log|maintenance|mergetool|pull|push|rebase|rerere|status|submodule|tag|user)\..+
    |core\.(repositoryformatversion|filemode|bare|logallrefupdates|worktree|ignorecase|symlinks
        |precomposeunicode|autocrlf|eol|safecrlf|whitespace|quotepath|sparsecheckout(cone)?
        |hookspath|fsmonitor|untrackedcache|excludesfile|attributesfile|longpaths|editor|pager)
    |(diff|merge)\.(?!external$).+
    |fetch\.prune(tags)?
    |extensions\.(objectformat|refstorage|worktreeconfig)
    |lfs\.(repositoryformatversion|.+\.(access|locksverify))""",
    re.VERBOSE,
)
# Coop pushes to the checkout's remote, and never reaches a nested repository's.
_HARMLESS_WHEN_NESTED = re.compile(r"remote\..+\.(url|pushurl|fetch|gh-resolved)")
_DECIDES_THE_PUSH = re.compile(r"branch\..+\.(push)?remote|push\.pushoption|core\.worktree")
# Coop's git writes nothing in these, or only files that are named by their content.
_NOT_SEARCHED = ("annex", "config", "hooks", "info", "lfs", "modules", "objects")
_GITLINK = re.compile(r"(?:^|\0)160000 [^\t]*\t([^\0]*)")


class Unsafe(Exception):
    def __str__(self) -> str:
        return f"Coop runs no git in this checkout while {self.args[0]}"


def safe_environment(
    sandbox: str, folder: str, variables: Mapping[str, str], writes: bool
) -> dict[str, str]:
    """What to add to git's environment in a folder of the sandbox. Raises Unsafe if too little."""
    settings = dict(_ALWAYS)
    sandbox, folder = os.path.realpath(sandbox), os.path.realpath(folder)
    guard = _Guard(sandbox, {**variables, **_as_variables(settings, variables)})
    found = list(guard.settings_in(sandbox))
    if folder != sandbox:
        found += guard.settings_in(folder, nested=True)
    for key, value, is_outside in found:
        section, _, rest = key.partition(".")
        stand_in = _DRIVERS.get((section, rest.rpartition(".")[2]))
        if stand_in is not None and "." in rest and not guard.may_run(value, is_outside):
            settings[key] = stand_in
    if writes and guard.git_folder:
        _check_links(guard.git_folder)
    return _as_variables(settings, variables)


def _check_links(git_folder: str) -> None:
    """Git writes its logs and messages through a symbolic link, to wherever that leads."""
    for folder, inner, files in os.walk(git_folder):
        if folder == git_folder:
            inner[:] = [name for name in inner if name not in _NOT_SEARCHED]
            files = [name for name in files if name not in _NOT_SEARCHED]
        for path in (os.path.join(folder, name) for name in (*inner, *files)):
            if os.path.islink(path):
                raise Unsafe(f"{path} is a symbolic link. Remove it.")


def _as_variables(settings: Mapping[str, str], variables: Mapping[str, str]) -> dict[str, str]:
    """After those that the user's environment sets. They reach git in a submodule too."""
    first = int(variables.get("GIT_CONFIG_COUNT") or 0)
    added = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings.items(), first):
        added.update({f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value})
    return added


def _lies_in(path: str, folder: str) -> bool:
    return os.path.commonpath([path, folder]) == folder


def _is_harmless(key: str, nested: bool) -> bool:
    if nested:
        return bool(_HARMLESS.fullmatch(key) or _HARMLESS_WHEN_NESTED.fullmatch(key))
    return bool(_HARMLESS.fullmatch(key) and not _DECIDES_THE_PUSH.fullmatch(key))


class _Guard:
    def __init__(self, folder: str, variables: Mapping[str, str]) -> None:
        self.git_folder = ""
        self._variables = variables
        self._seen: set[tuple[str, str]] = set()
        temporary = {os.path.realpath(each) for each in ("/tmp", tempfile.gettempdir())}
        self._writable = [folder, *(each for each in temporary if not _lies_in(folder, each))]

    def settings_in(self, folder: str, nested: bool = False) -> Iterator[tuple[str, str, bool]]:
        """Those of the repository, and of each one within it that git would enter. With each,
        whether it comes from outside, since a worker may have made the whole repository."""
        where = ("--absolute-git-dir", "--git-common-dir", "--show-cdup")
        if not (found := self._git(folder, "rev-parse", *where).split("\n")[:-1]):
            return  # the caller's own git says what is wrong
        if len(found) > len(where):
            raise Unsafe(f"the path of a git folder in {folder} has a line break.")
        git_dir, common, top = (
            os.path.realpath(os.path.join(folder, each)) for each in [*found, ""][:3]
        )
        if (git_dir, top) in self._seen:
            return
        self._seen.add((git_dir, top))
        if not nested:
            self.git_folder = common
            self._check_place(git_dir, common, top)
        there = (top, f"--git-dir={git_dir}")
        fields = self._git(*there, "config", "--list", "--show-origin", "-z").split("\0")
        for origin, setting in zip(fields[::2], fields[1::2]):
            key, _, value = setting.partition("\n")
            file = origin.removeprefix("file:")
            path = os.path.join(top, file)
            real = os.path.realpath(path)
            is_outside = file == origin or not (_lies_in(real, common) or self._is_writable(path))
            is_protected = real == os.path.join(common, "config") and not nested
            if not (is_outside or is_protected or _is_harmless(key, nested)):
                raise Unsafe(
                    f"{real}, which a worker can write, sets {key}. Remove that setting, or move "
                    "it to ~/.gitconfig."
                )
            yield key, value, is_outside
        for path in _GITLINK.findall(self._git(*there, "ls-files", "--stage", "-z")):
            if os.path.lexists(os.path.join(top, path, ".git")):
                yield from self.settings_in(os.path.join(top, path), nested=True)

    def may_run(self, driver: str, is_outside: bool) -> bool:
        if not (plain := _PLAIN_DRIVER.fullmatch(driver)):
            return False
        path = shutil.which(plain["program"], path=self._variables.get("PATH"))
        if path and self._is_writable(path):
            return False
        return is_outside or bool(_KNOWN_PROGRAM.fullmatch(plain["program"]))

    def _check_place(self, git_dir: str, common: str, top: str) -> None:
        usual = os.path.join(top, ".git")
        if common != usual and (git_dir == usual or any(map(self._is_writable, (git_dir, common)))):
            raise Unsafe(f"git is redirected to {common}. Undo that in {usual}.")

    def _is_writable(self, path: str) -> bool:
        ways = (os.path.abspath(path), os.path.realpath(path))
        return any(_lies_in(way, each) for way in ways for each in self._writable)

    def _git(self, folder: str, *arguments: str) -> str:
        """Only for commands that run no other program."""
        try:
            ran = subprocess.run(
                ["git", "-C", folder, *arguments],
                env=self._variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise TimeoutError(f"git did not finish within {SECONDS} s") from None
        return os.fsdecode(ran.stdout) if ran.returncode == 0 else ""
