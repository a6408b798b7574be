"""The bare repositories in a folder, served over HTTPS on this machine by git's own backend."""

import base64
import socket
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.processes import program

USER, PASSWORD = "owner", "open-sesame"


class Forge(ThreadingHTTPServer):
    """It asks for a password. Git trusts it when given `certificate` as `http.sslCAInfo`."""

    def __init__(self, folder, name):
        super().__init__((socket.gethostbyname(name), 0), _Backend)
        self.folder, self.requests = folder, []
        self.url = f"https://{name}:{self.server_port}"
        self.certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
        make = ["req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        subject = ["-subj", "/CN=Forge", "-addext", f"subjectAltName=DNS:{name}"]
        files = ["-out", self.certificate, "-keyout", key]
        subprocess.run([program("openssl"), *make, *subject, *files], check=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.certificate, key)
        self.socket = tls.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Backend(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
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
