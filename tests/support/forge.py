"""The bare repositories in a folder, served over HTTP on loopback by git's own backend."""

import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.processes import program


class Forge(ThreadingHTTPServer):
    def __init__(self, folder, address="127.0.0.1"):
        super().__init__((address, 0), _Backend)
        self.folder, self.requests = folder, []
        self.url = f"http://{address}:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Backend(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        path, _, query = self.path.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "owner",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = subprocess.check_output(
            [program("git"), "http-backend"], input=body, env=variables
        )
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + answer)

    do_POST = do_GET
