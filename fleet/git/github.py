"""Pull requests, through the host's own `gh` and its sign-in. Nothing here merges.

It calls `gh api`, outside the checkout. `gh pr create` would run git there unguarded, take the
title on its command line, and choose among the remotes by itself.
"""

import email
import json
import re
from typing import Annotated, NamedTuple, TypeVar
from urllib.parse import urlencode

import msgspec

from fleet.git.publishing import NETWORK_SECONDS, Refused
from fleet.git.scripts import GitFailed, lines, shell
from fleet.links.link import Link
from fleet.links.shapes import Ran, Uncertain
from ledger.wire.fields import Json, storable
from ledger.wire.masking import excerpt

T = TypeVar("T")

LONGEST_TITLE = 256
LONGEST_BODY = 65_536
LEAST_WAIT_SECONDS = 60  # after a rate limit that names no time
_NOT_SIGNED_IN = 4  # gh's exit code
_SCP_STYLE = re.compile(r"^([^/:]+):(?!//)/?")
_ADDRESS = re.compile(
    r"(?P<scheme>https?|ssh)://([^@/]+@)?(?P<host>\w[\w.-]*)(:\d+)?"
    r"/(?P<name>[\w-]+/[\w.-]+?)(\.git)?/?"
)
_PLAIN = {"GH_FORCE_TTY": "", "CLICOLOR_FORCE": "", "GH_DEBUG": "", "GH_PROMPT_DISABLED": "1"}


class RateLimited(GitFailed):
    def __init__(self, words: str, seconds: float) -> None:
        super().__init__(words)
        self.seconds = seconds


class Repository(NamedTuple):
    host: str
    name: str  # with its owner

    @classmethod
    def named(cls, whole: str) -> "Repository":
        return cls(*whole.split("/", 1))

    def __str__(self) -> str:
        return f"{self.host}/{self.name}"


class _Head(msgspec.Struct):
    sha: str


class Pull(msgspec.Struct):
    number: int
    html_url: Annotated[str, msgspec.Meta(pattern="^https?://")]
    state: str  # open or closed
    head: _Head
    merged_at: str | None = None
    merge_commit_sha: str | None = None  # until the merge, that of a trial one


class _About(msgspec.Struct):
    full_name: str
    archived: bool = False
    permissions: dict[str, bool] | None = None  # only for someone who is signed in


def repository_of(link: Link, folder: str, remote: str) -> Repository:
    """The one that the remote pushes to, under its present name. Raises Refused if gh cannot
    open a pull request there."""
    written = _address(link, folder, remote)
    about = _api(link, written, "", _About)
    if about.permissions is None:
        raise _signed_out(link, written)
    if about.archived:
        raise Refused(f"{written} is archived, and takes no pull request.")
    return written._replace(name=about.full_name)


def _address(link: Link, folder: str, remote: str) -> Repository:
    # `insteadOf` may expand a short name to GitHub's address, or lead from that to a mirror.
    both = 'git remote get-url --push -- "$1"; git config "remote.$1.url"'
    urls = lines(shell(link, folder, [both], remote)[0])
    matches = (_ADDRESS.fullmatch(_SCP_STYLE.sub(r"ssh://\1/", url)) for url in urls)
    if not (found := next(filter(None, matches), None)):
        raise Refused(
            f"The remote {remote} ({excerpt(storable(urls[0]), 200)}) is not a repository on "
            "GitHub, so it takes no pull request."
        )
    host = found["host"]
    if found["scheme"] == "ssh":  # it may be an alias
        settings = link.run(["ssh", "-G", host]).out
        host = next(iter(re.findall(r"(?m)^hostname (\S+)", settings)), host)
    return Repository(re.sub(r"^(ssh|www)\.(?=github\.com$)", "", host.lower()), found["name"])


def pulls_from(link: Link, repository: Repository, branch: str) -> list[Pull]:
    """In any state, newest first."""
    head = f"{repository.name.partition('/')[0]}:{branch}"
    return _api(link, repository, f"/pulls?{urlencode({'head': head, 'state': 'all'})}", list[Pull])


def pull_numbered(link: Link, repository: Repository, number: int) -> Pull:
    return _api(link, repository, f"/pulls/{number}", Pull)


def create(link: Link, repository: Repository, head: str, base: str, title: str, body: str) -> Pull:
    texts = {"title": excerpt(title, LONGEST_TITLE), "body": excerpt(body, LONGEST_BODY)}
    return _api(link, repository, "/pulls", Pull, {"head": head, "base": base, **texts})


def _api(
    link: Link, repository: Repository, path: str, shape: type[T], post: Json | None = None
) -> T:
    if not link.which("gh"):
        raise Refused(
            f"{link.host} has no `gh`, with which Coop opens pull requests. Install GitHub's "
            "command line there, and run `gh auth login`."
        )
    argv = ["gh", "api", "--include", "--hostname", repository.host]
    argv += [f"repos/{repository.name}{path}", *(["--input", "-"] if post else [])]
    try:
        ran = link.run(argv, cwd="/", stdin=json.dumps(post), env=_PLAIN, seconds=NETWORK_SECONDS)
    except Uncertain:
        link.now()  # raises if it is the link that failed
        raise GitFailed(f"gh did not finish within {NETWORK_SECONDS} s") from None
    if ran.code:
        raise _failure(link, repository, ran)
    try:
        return msgspec.json.decode(ran.out.partition("\r\n\r\n")[2], type=shape)
    except msgspec.DecodeError as trouble:
        raise GitFailed(f"{repository.host} did not answer as GitHub does: {trouble}") from None


def _failure(link: Link, repository: Repository, ran: Ran) -> GitFailed:
    first, _, rest = ran.out.partition("\n")
    status = int(first.split()[1]) if first.startswith("HTTP/") else 0
    answer = email.message_from_string(rest)
    # gh prints GitHub's message, and leaves out the causes that it lists.
    causes = re.findall(r'"errors": ?(\[.*\])', rest)
    said = excerpt(storable(" ".join([ran.err.strip(), *causes])), 600)
    if status == 401 or ran.code == _NOT_SIGNED_IN:
        return _signed_out(link, repository)
    if status == 429 or (status == 403 and "rate limit" in said):
        seconds = float(answer.get("Retry-After", LEAST_WAIT_SECONDS))
        if answer["X-RateLimit-Remaining"] == "0":
            seconds = max(seconds, int(answer["X-RateLimit-Reset"]) - link.now())
        return RateLimited(said, seconds)
    if status == 404:
        return Refused(
            f"`gh` on {link.host} cannot see {repository}. Check with `gh auth status` there that "
            f"it is signed in to {repository.host} with access to that repository."
        )
    may_pass = "already exists" in said or "too quickly" in said
    return Refused(said) if 400 <= status < 500 and not may_pass else GitFailed(said)


def _signed_out(link: Link, repository: Repository) -> Refused:
    return Refused(
        f"`gh` on {link.host} is not signed in to {repository.host}. Run "
        f"`gh auth login --hostname {repository.host}` there."
    )
