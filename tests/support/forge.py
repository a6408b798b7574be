"""The bare repositories in a folder, served over HTTPS on this machine by git's own backend."""

import base64
import socket
import subprocess
from http.server import ThreadingHTTPServer

from tests.support.processes import program
from tests.support.serving import InBackground, QuietHandler, self_signed

USER, PASSWORD = "owner", "open-sesame"


class Forge(InBackground, ThreadingHTTPServer):
    """It asks for a password. Git trusts it when given `certificate` as `http.sslCAInfo`."""

    def __init__(self, folder, name):
        super().__init__((socket.gethostbyname(name), 0), _Backend)
        self.folder, self.requests = folder, []
        self.url = f"https://{name}:{self.server_port}"
        tls, self.certificate = self_signed(folder, name)
        self.socket = tls.wrap_socket(self.socket, server_side=True)


class _Backend(QuietHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = self.body()
        expected = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if self.headers.get("Authorization") == f"Basic {expected}":
            self._answer("200 OK", self._ask_git(body))
        else:
            self._answer("401 Unauthorized", b'WWW-Authenticate: Basic realm="Forge"\r\n\r\n')

    do_POST = do_GET

    def _answer(self, status, answer):
        length = len(answer.partition(b"\r\n\r\n")[2])
        self.wfile.write(f"HTTP/1.0 {status}\r\nContent-Length: {length}\r\n".encode() + answer)

    def _ask_git(self, body):
        path, _, query = self.path.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": USER,
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        return subprocess.check_output([program("git"), "http-backend"], input=body, env=variables)
