"""A real TLS proxy on loopback, in front of a `Server`. It passes WebSockets."""

import contextlib
import re
import select
import socket
import socketserver
import ssl
import subprocess
import threading

REQUEST_HEAD = re.compile(rb"\A([A-Z]+ /\S* HTTP/1\.1\r\n)Host: ([^\r]+)\r\n")


class TlsProxy(socketserver.ThreadingTCPServer):
    """A careful proxy keeps the Host and says X-Forwarded-Proto. A bare one, like nginx with only
    proxy_pass, puts the upstream's address in Host and says nothing. Set `upstream_port` once
    the server runs."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, folder, name, careful):
        super().__init__(("127.0.0.1", 0), None)
        self.url = f"https://{name}:{self.server_address[1]}"
        self.careful = careful
        self.upstream_port = None
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(_certificate(folder, name))
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def finish_request(self, request, client_address):
        with (
            contextlib.suppress(OSError),
            self.tls.wrap_socket(request, server_side=True) as browser,
            socket.create_connection(("127.0.0.1", self.upstream_port)) as coop,
        ):
            while True:
                [source, *_], _, _ = select.select([browser, coop], [], [])
                if not (data := source.recv(65536)):
                    return
                if source is coop:
                    browser.sendall(data)
                else:
                    coop.sendall(self._forwarded(data))

    def _forwarded(self, data):
        careful = rb"\1Host: \2\r\nX-Forwarded-Proto: https\r\n"
        bare = rb"\1Host: 127.0.0.1:%d\r\n" % self.upstream_port
        return REQUEST_HEAD.sub(careful if self.careful else bare, data)


def _certificate(folder, name):
    path = folder / "proxy.pem"
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", path]
    make = ["openssl", "req", "-x509", *key, "-subj", f"/CN={name}", "-days", "1"]
    made = subprocess.run(make, check=True, capture_output=True)
    path.write_bytes(path.read_bytes() + made.stdout)
    return path
