"""A relay on loopback that stands between lakegate and the tests' own server, and misbehaves."""

import http.client
import http.server
import threading
import urllib.parse


class Relay(http.server.ThreadingHTTPServer):
    """`choose(request)` gives None to pass a request on, "lose" or "cut" for its reply, or (status, code) to refuse."""

    def __init__(self, endpoint, choose):
        super().__init__(("127.0.0.1", 0), Handler)
        self.target, self.choose, self.faults = urllib.parse.urlsplit(endpoint), choose, 0
        self.endpoint = f"http://127.0.0.1:{self.server_port}{self.target.path}"
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.choose(self)
        self.server.faults += fault is not None
        if isinstance(fault, tuple):
            self.answer(fault[0], [("x-ms-error-code", fault[1])], b"")
            return
        server = http.client.HTTPConnection(self.server.target.netloc)
        server.request(self.command, self.path, body or None, dict(self.headers))
        reply = server.getresponse()
        data = reply.read()
        server.close()
        self.close_connection = fault is not None
        if fault != "lose":
            self.answer(reply.status, reply.getheaders(), data, cut=fault == "cut")

    def answer(self, status, headers, data, cut=False):
        headers = {name.lower(): value for name, value in headers if name.lower() != "transfer-encoding"}
        self.send_response_only(status)
        for name, value in ({"content-length": len(data)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data[: len(data) // 2] if cut else data)

    do_GET = do_HEAD = do_PUT = do_DELETE = relay

    def log_message(self, *_):
        pass
