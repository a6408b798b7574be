"""What the servers that tests set up on this machine have in common."""

import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler

from tests.support.processes import program


class InBackground:
    """Makes a `socketserver` server serve inside a `with` block."""

    def __enter__(self):
        threading.Thread(target=self.serve, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def serve(self):
        self.serve_forever(poll_interval=0.005)  # which is how long a stop takes

    def stop(self):
        self.shutdown()
        self.server_close()


class QuietHandler(BaseHTTPRequestHandler):
    def body(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def log_message(self, *_):
        pass


def self_signed(folder, name):
    """A server's TLS context for that name, and the file of its certificate."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    make = ["req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    subject = ["-subj", "/CN=Test", "-addext", f"subjectAltName=DNS:{name}"]
    files = ["-out", certificate, "-keyout", key]
    subprocess.run([program("openssl"), *make, *subject, *files], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    return tls, certificate
