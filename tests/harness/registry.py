"""A stand-in for Confluent's schema registry, on loopback. harness/registry_subjects.py holds its rules."""

import base64
import io
import json
import ssl
import tempfile
import threading
import urllib.parse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import fastavro

from harness.lakesim import make_certificates
from harness.registry_subjects import Refusal, Subjects

MEDIA_TYPE = "application/vnd.schemaregistry.v1+json"
ACCEPTED_TYPES = (MEDIA_TYPE, "application/vnd.schemaregistry+json", "application/json", "application/octet-stream")


class Registry:
    """Serves at `url` for the length of a `with` block. With `tls`, `ca_file` is the certificate to trust.

    A test may set `login` to a (user, password) that is then required, `extra` to the members added to each reply about
    a schema, and `failures` to the HTTP statuses of the next replies. `requests` lists each as "GET /path".
    """

    def __init__(self, tls=False):
        self.subjects = Subjects()
        self.login = None
        self.extra = {"ts": 1700000000000, "deleted": False, "notYetInvented": {"nested": [1, None]}}
        self.failures = []
        self.requests = []
        self.ca_file = None
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.registry = self
        if tls:
            self._secure()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def register(self, subject, schema, **members):
        """Adds a version without a request, and gives its id. `members`: references, metadata or schemaType."""
        text = schema if isinstance(schema, str) else json.dumps(schema)
        with self._lock:
            return self.subjects.register(subject, {"schema": text, **members})

    def encode(self, schema_id, record):
        """A message in Confluent's wire format, written by fastavro."""
        message = io.BytesIO()
        message.write(b"\0" + schema_id.to_bytes(4))
        fastavro.schemaless_writer(message, self._parsed(schema_id), record)
        return message.getvalue()

    def decode(self, message):
        """The record in such a message."""
        assert message[0] == 0, f"the first byte is {message[0]}"
        datum = io.BytesIO(message[5:])
        record = fastavro.schemaless_reader(datum, self._parsed(int.from_bytes(message[1:5])))
        assert not datum.read(), "bytes follow the record"
        return record

    def answer(self, method, target, headers, body):
        """Gives the status and the document of the reply."""
        with self._lock:
            self.requests.append(f"{method} {target}")
            try:
                self._admit(method, headers)
                reply = self._route(method, urllib.parse.urlsplit(target), body)
            except Refusal as refusal:
                return refusal.status, {"error_code": refusal.code, "message": refusal.message}
            return 200, reply

    def _admit(self, method, headers):
        if self.failures:
            raise Refusal(self.failures.pop(0), "The test asked for this failure")
        if (
            self.login
            and headers["Authorization"] != "Basic " + base64.b64encode(":".join(self.login).encode()).decode()
        ):
            raise Refusal(401, "Unauthorized")
        if method == "POST" and headers.get_content_type() not in ACCEPTED_TYPES:
            raise Refusal(415, "HTTP 415 Unsupported Media Type")

    def _route(self, method, url, body):
        subjects = self.subjects
        match method, *map(urllib.parse.unquote, url.path.split("/")[1:]):
            case "GET", "schemas", "ids", number if number.isdecimal():
                return subjects.schema(int(number)) | self.extra
            case "GET", "subjects":
                return sorted(subjects.ids)
            case "GET", "subjects", subject, "versions":
                return subjects.versions(subject)
            case "GET", "subjects", subject, "versions", version:
                return subjects.version(subject, version) | self.extra
            case "GET", "subjects", subject, "versions", version, "schema":
                return json.loads(subjects.version(subject, version)["schema"])
            case "GET", "subjects", subject, "metadata":
                query = urllib.parse.parse_qs(url.query)
                wanted = dict(zip(query.get("key", []), query.get("value", []), strict=False))
                return subjects.latest_with(subject, wanted) | self.extra
            case "POST", "subjects", subject, "versions":
                return {"id": subjects.register(subject, _document(body))} | self.extra
            case "POST", "subjects", subject:
                return subjects.look_up(subject, _document(body)) | self.extra
        raise Refusal(404, "HTTP 404 Not Found")

    def _parsed(self, schema_id):
        named = {}
        for text in self.subjects.texts(self.subjects.schema(schema_id)):
            parsed = fastavro.parse_schema(json.loads(text), named)
        return parsed

    def _secure(self):
        self._certificates = tempfile.TemporaryDirectory()
        folder = Path(self._certificates.name)
        make_certificates(folder)
        self.ca_file = str(folder / "ca.pem")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(folder / "server.pem", folder / "server.key")
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)


def _document(body):
    try:
        return dict(json.loads(body))
    except (ValueError, TypeError) as error:
        raise Refusal(400, f"The body is not a JSON object: {error}") from None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        status, document = self.server.registry.answer(self.command, self.path, self.headers, body)
        reply = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", MEDIA_TYPE)
        self.send_header("Content-Length", str(len(reply)))
        if status == 401:
            self.send_header("WWW-Authenticate", 'Basic realm="registry"')
        self.end_headers()
        self.wfile.write(reply)

    do_POST = do_GET

    def log_message(self, *_):
        pass
