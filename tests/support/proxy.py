"""A real TLS proxy on loopback, in front of a `Server`. It passes WebSockets."""

import contextlib
import re
import select
import socket
import socketserver

from tests.support.serving import InBackground, self_signed

REQUEST_HEAD = re.compile(rb"\A([A-Z]+ /\S* HTTP/1\.1\r\n)Host: ([^\r]+)\r\n")


class TlsProxy(InBackground, socketserver.ThreadingTCPServer):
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
        self.tls, _ = self_signed(folder, name)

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
