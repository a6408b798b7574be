"""A Python package index on loopback, with the one package `tinylib`."""

import io
import zipfile
from http.server import ThreadingHTTPServer

from tests.support.serving import InBackground, QuietHandler

WHEEL = "tinylib-1.0-py3-none-any.whl"
FILES = {
    "tinylib.py": "GREETING = 'hello from the index'\n",
    "tinylib-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tinylib\nVersion: 1.0\n",
    "tinylib-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "tinylib-1.0.dist-info/RECORD": "",
}


class PackageIndex(InBackground, ThreadingHTTPServer):
    """Serves inside a `with` block. `asked` holds the path of each request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.asked = []

    def url(self, host="localhost"):
        return f"http://{host}:{self.server_port}/simple/"


class _Handler(QuietHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = _wheel() if self.path.endswith(WHEEL) else f'<a href="/{WHEEL}">{WHEEL}</a>'.encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def _wheel():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as wheel:
        for name, content in FILES.items():
            wheel.writestr(name, content)
    return packed.getvalue()
