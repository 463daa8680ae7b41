"""A web server on loopback that is no lake."""

import http.server
import threading


class Stranger(http.server.ThreadingHTTPServer):
    """Gives one answer to every request, and keeps their first lines in `requests`."""

    def __init__(self, status, headers=None, body=b""):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.requests = (status, headers or {}, body), []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self.requestline)
        status, headers, body = self.server.answer
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = do_CONNECT = answer

    def log_message(self, *_):
        pass
