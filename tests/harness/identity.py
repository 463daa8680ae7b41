"""A lakesim with a right and a wrong credential of every kind."""

import datetime
import json
import os
import time
import urllib.parse

import jwt
from azure.storage.blob import generate_container_sas
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import pkcs12

from harness.lakesim import Lakesim

PASSWORD = "correct-horse-battery"
SPEC = {"source": "lake/in.csv", "target": "lake/out.csv"}
WRONG = "d3Jvbmdfc2VjcmV0X3ZhbHVl"
KEY = rsa.generate_private_key(65537, 2048)
NOW = datetime.datetime.now(datetime.UTC)
NAME = x509.Name.from_rfc4514_string("CN=lakegate")
CERTIFICATE = x509.CertificateBuilder(NAME, NAME, KEY.public_key(), 1, NOW, NOW + datetime.timedelta(1)).sign(
    KEY, hashes.SHA256()
)


class SignIn:
    METHODS = ("shared_key", "sas", "client_secret", "certificate", "pfx", "workload_identity", "managed", "azure_cli")

    def __init__(self, lakegate, folder):
        self.lakegate, self.folder, self.env = lakegate, folder, lakegate.env
        self.env["LAKEGATE_DEBUG"] = "1"
        self.pem, self.pfx, self.raw = folder / "client.pem", folder / "client.pfx", folder / "adls/raw"
        locked, pem = serialization.BestAvailableEncryption(PASSWORD.encode()), serialization.Encoding.PEM
        key = KEY.private_bytes(pem, serialization.PrivateFormat.PKCS8, locked)
        self.pem.write_bytes(CERTIFICATE.public_bytes(pem) + key)
        self.pfx.write_bytes(pkcs12.serialize_key_and_certificates(b"client", KEY, CERTIFICATE, None, locked))
        self.raw.mkdir(parents=True)
        (self.raw / "in.csv").write_text("n\n1\n")
        self.server = Lakesim(folder / "adls", client_certificate=self.pem, managed_identity=True)
        self.secrets = [PASSWORD, WRONG, self.server.key, self.server.secret, "Bearer ", "eyJ"]

    def __enter__(self):
        self.server.start()
        return self

    def __exit__(self, *exception):
        self.server.stop()

    def sas(self, permission="racwdlm", hours=1):
        expiry = NOW + datetime.timedelta(hours=hours)
        token = generate_container_sas("acct", "raw", self.server.key, permission=permission, expiry=expiry)
        self.secrets.append(urllib.parse.parse_qs(token)["sig"][0])
        return token

    def auth(self, method, wrong=False):
        """A connection's `auth` for one of METHODS. Sets up the files and variables that go with it."""
        server = self.server
        application = {"tenant_id": server.tenant, "client_id": server.client_id, "authority": server.authority}
        if method == "shared_key":
            return {"method": method, "key": WRONG if wrong else server.key}
        if method == "sas":
            return {"method": method, "token": self.sas().replace("sig=", "sig=" + WRONG * wrong)}
        if method == "client_secret":
            return {"method": method, **application, "secret": WRONG if wrong else server.secret}
        if method in ("certificate", "pfx"):
            files = {"certificate": self.pfx if method == "pfx" else self.pem, "password": WRONG if wrong else PASSWORD}
            return {"method": "client_certificate", **application, **files}
        if method == "workload_identity":
            (self.folder / "federated").write_text(WRONG if wrong else self._assertion())
            return {"method": method, **application, "token_file": str(self.folder / "federated")}
        if method == "managed":
            self.env["AZURE_POD_IDENTITY_AUTHORITY_HOST"] = server.authority
            return {"method": "managed_identity", "client_id": "stranger" if wrong else server.client_id}
        self._install_cli(WRONG if wrong else server.token())
        return {"method": method}

    def _assertion(self):
        client, audience = self.server.client_id, f"{self.server.authority}/{self.server.tenant}/oauth2/v2.0/token"
        claims = {"aud": audience, "iss": client, "sub": client, "jti": "1", "exp": time.time() + 600}
        thumbprint = jwt.utils.base64url_encode(CERTIFICATE.fingerprint(hashes.SHA1())).decode()
        return jwt.encode(claims, KEY, "RS256", {"x5t": thumbprint})

    def _install_cli(self, token):
        self.secrets.append(token)
        reply = json.dumps({"accessToken": token, "expires_on": int(time.time()) + 3600})
        (self.folder / "az").write_text(f"#!/bin/sh\necho '{reply}'\n")
        (self.folder / "az").chmod(0o755)
        self.env["PATH"] = f"{self.folder}{os.pathsep}{self.env['PATH']}"

    def configure(self, auth):
        """Makes the connection `lake`. None leaves `auth` out."""
        connection = {"type": "adls", "account": "acct", "endpoint": self.server.endpoint, "root": "raw"}
        self.lakegate.configure(lake=connection | ({"auth": auth} if auth else {}))

    def copy(self, works=True):
        """Maps in.csv to out.csv, and gives what was printed."""
        done = self.lakegate.run_spec(SPEC, status=None)
        assert (done.returncode == 0) == works, done.stderr
        self.assert_no_secret(done.stdout + done.stderr)
        return done.stderr

    def assert_no_secret(self, text):
        plain = urllib.parse.unquote(text)
        assert [secret for secret in self.secrets if secret in text or secret in plain] == []
