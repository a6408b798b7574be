"""An index on loopback, with `tinylib` and `tinyslug` for pip and `tiny-slug` for npm."""

import hashlib
import io
import json
import tarfile
import zipfile
from http.server import ThreadingHTTPServer

from tests.support.serving import InBackground, QuietHandler

MODULES = {
    "tinylib": "GREETING = 'hello from the index'\n",
    "tinyslug": "import re\nslugify = lambda text: '-'.join(re.findall(r'\\w+', text.lower()))",
}
NPM_PACKAGE = {"name": "tiny-slug", "version": "1.0.0"}
NPM_FILES = {
    "package.json": json.dumps(NPM_PACKAGE),
    "index.js": "exports.slugify = (text) => text.toLowerCase().match(/\\w+/g).join('-');\n",
}


class PackageIndex(InBackground, ThreadingHTTPServer):
    """Serves inside a `with` block. `asked` holds the path of each request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.asked = []
        self.registry = f"http://localhost:{self.server_port}/"
        tarball, name = _tarball(), "tiny-slug-1.0.0.tgz"
        dist = {"tarball": self.registry + name, "shasum": hashlib.sha1(tarball).hexdigest()}
        versions = {"1.0.0": {**NPM_PACKAGE, "dist": dist}}
        listing = {"name": "tiny-slug", "dist-tags": {"latest": "1.0.0"}, "versions": versions}
        self.files = {"/tiny-slug": json.dumps(listing).encode(), f"/{name}": tarball}
        for module in MODULES:
            wheel = f"{module}-1.0.0-py3-none-any.whl"
            self.files[f"/simple/{module}/"] = f'<a href="/{wheel}">{wheel}</a>'.encode()
            self.files[f"/{wheel}"] = _wheel(module)

    def url(self, host="localhost"):
        return f"http://{host}:{self.server_port}/simple/"


class _Handler(QuietHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = self.server.files.get(self.path, b"")
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def _wheel(module):
    about = f"{module}-1.0.0.dist-info"
    files = {
        f"{module}.py": MODULES[module],
        f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0.0\n",
        f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{about}/RECORD": "",
    }
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)
    return packed.getvalue()


def _tarball():
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as tarball:
        for name, content in NPM_FILES.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(content)
            tarball.addfile(member, io.BytesIO(content.encode()))
    return packed.getvalue()
