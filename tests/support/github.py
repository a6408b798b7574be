"""A stand-in for the part of GitHub's REST API that pull requests need, for the real `gh`.

Its branches are those of a bare repository. `gh` reaches the host `github.localhost` over plain
HTTP, and has this server as its proxy for every address, so nothing leaves the machine.
"""

import json
import re
import time
from http.server import ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.links import script
from tests.support.processes import SYSTEM_PATH, program, run_script
from tests.support.serving import InBackground, QuietHandler

HOST, NAME, TOKEN = "github.localhost", "owner/shop", "a-token-for-the-stand-in"
SECONDARY_LIMIT = (
    403,
    {"message": "You have exceeded a secondary rate limit. Please wait a few minutes."},
    {"Retry-After": 90},
)
BAD_GATEWAY = (502, {"message": "Server Error"}, {})
NOT_FOUND = (404, {"message": "Not Found"}, {})


def primary_limit(seconds):
    headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time() + seconds)}
    return 403, {"message": "API rate limit exceeded for user ID 1."}, headers


def invalid(**error):
    errors = [{"resource": "PullRequest", "code": "custom", **error}]
    return 422, {"message": "Validation Failed", "errors": errors}, {}


class GitHub(InBackground, ThreadingHTTPServer):
    """`before` and `after` are called with each request's method and path, around its effect. What
    one of them returns is sent in place of the answer."""

    def __init__(self, origin):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin, self.pulls, self.requests = origin, [], []
        self.before = self.after = lambda method, path: None

    def furnish(self, home, checkout):
        """Put a signed-in `gh` into HOME/bin, and make the checkout's origin look like GitHub's."""
        proxy = f"http://127.0.0.1:{self.server_port}"
        variables = f"HTTP_PROXY={proxy} HTTPS_PROXY={proxy} NO_PROXY= no_proxy= DO_NOT_TRACK=1"
        script(home / "bin/gh", f'{variables} GH_NO_UPDATE_NOTIFIER=1 exec {program("gh")} "$@"')
        self.sign_in(home)
        url = f"https://{HOST}/{NAME}.git"
        redirect = f"git config url.{self.origin}.insteadOf {url}; git remote set-url origin {url}"
        run_script(redirect, checkout, {"PATH": SYSTEM_PATH})

    def sign_in(self, home, token=TOKEN, host=HOST):
        (folder := home / ".config/gh").mkdir(parents=True, exist_ok=True)
        (folder / "config.yml").write_text('version: "1"\n')
        entry = f"{host}:\n  user: owner\n  oauth_token: {token}\n"
        (folder / "hosts.yml").write_text(entry if token else "")

    def git(self, arguments):
        who = "-c user.name=GitHub -c user.email=noreply@example.com"
        return run_script(f"git {who} {arguments}", self.origin, {"PATH": SYSTEM_PATH})

    def tip(self, branch):
        return self.git(f"for-each-ref --format='%(objectname)' refs/heads/{branch}")

    def close(self, number):
        self._refreshed(self.pulls[number - 1])["state"] = "closed"

    def squash_and_merge(self, number):
        """And delete the branch, as a repository can be set to."""
        self.close(number)
        pull = self.pulls[number - 1]
        head, base = pull["head"]["ref"], pull["base"]["ref"]
        tree = self.git(f"merge-tree --write-tree {base} {head}")
        commit = self.git(f"commit-tree -p {base} -m 'Squashed (#{number})' {tree}")
        self.git(f"update-ref refs/heads/{base} {commit}")
        self.git(f"update-ref -d refs/heads/{head}")
        pull.update(merged_at="2027-01-02T09:00:00Z", merge_commit_sha=commit)

    def _refreshed(self, pull):
        if pull["state"] == "open":
            pull["head"]["sha"] = self.tip(pull["head"]["ref"])
        return pull

    def answer(self, method, path, query, body, token):
        if token and token != TOKEN:
            return 401, {"message": "Bad credentials"}, {}
        rest = path.removeprefix(f"/repos/{NAME}")
        if (method, rest) == ("GET", ""):
            rights = {"permissions": {"pull": True, "push": True}} if token else {}
            return 200, {"full_name": NAME, "archived": False, **rights}, {}
        if (method, rest) == ("GET", "/pulls"):
            return 200, self._listed(query.get("head", ""), query.get("state", "open")), {}
        if (method, rest) == ("POST", "/pulls") and token:
            return self._create(json.loads(body))
        found = method == "GET" and re.fullmatch(r"/pulls/(\d+)", rest)
        if found and 0 < int(found[1]) <= len(self.pulls):
            return 200, self._refreshed(self.pulls[int(found[1]) - 1]), {}
        return NOT_FOUND

    def _listed(self, head, state):
        """A head without its owner filters nothing."""
        return [
            self._refreshed(pull)
            for pull in reversed(self.pulls)
            if state in ("all", pull["state"])
            and (":" not in head or head == pull["head"]["label"])
        ][:30]

    def _create(self, asked):
        head, base, label = asked["head"], asked["base"], f"owner:{asked['head']}"
        for side in ("head", "base"):
            if not self.tip(asked[side]):
                return invalid(field=side, code="invalid")
        for field, most in (("title", 256), ("body", 65536)):
            if len(asked[field]) > most:
                return invalid(message=f"{field} is too long (maximum is {most} characters)")
        if not self.git(f"rev-list {base}..{head}"):
            return invalid(message=f"No commits between {base} and {head}")
        if any(pull["base"]["ref"] == base for pull in self._listed(label, "open")):
            return invalid(message=f"A pull request already exists for {label}.")
        number = len(self.pulls) + 1
        pull = {
            **asked,
            "number": number,
            "html_url": f"https://{HOST}/{NAME}/pull/{number}",
            "state": "open",
            "head": {"ref": head, "label": label},
            "base": {"ref": base},
            "merged_at": None,
            "merge_commit_sha": "f" * 40,  # of a trial merge
        }
        self.pulls.append(pull)
        return 201, self._refreshed(pull), {}


class _Handler(QuietHandler):
    def body(self):
        """`gh` sends its standard input in chunks."""
        whole = super().body()
        while self.headers["Transfer-Encoding"] and (size := int(self.rfile.readline(), 16)):
            whole += self.rfile.read(size + 2)[:size]
        return whole

    def do_GET(self):
        github, url, body = self.server, urlsplit(self.path), self.body()
        request = (self.command, url.path)
        github.requests.append(request)
        token = self.headers.get("Authorization", "").rpartition(" ")[2]
        answer = github.before(*request) if url.hostname == f"api.{HOST}" else NOT_FOUND
        if not answer:
            answer = github.answer(*request, dict(parse_qsl(url.query)), body, token)
            answer = github.after(*request) or answer
        status, content, headers = answer
        data = json.dumps(content).encode()
        usual = {"Content-Type": "application/json; charset=utf-8", "Content-Length": len(data)}
        self.send_response(status)
        for name, value in {**usual, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PUT = do_PATCH = do_GET
