"""A real Apache Kafka broker on loopback, which is its own KRaft controller."""

import secrets
import socket
from typing import Any

from harness.daemon import Daemon
from harness.kafka import LISTENERS, USER
from harness.lakesim import make_certificates
from harness.paths import KAFKA

CLUSTER_ID = "bGFrZWdhdGUtdGVzdHMtMQ"
QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xms128m", "-Xmx512m"]
SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAIN",
    "broker.heartbeat.interval.ms": 500,
    "auto.create.topics.enable": "false",
    "log.retention.ms": -1,  # Tests write messages with old timestamps.
    "log.cleaner.dedupe.buffer.size": 4 << 20,
    "num.network.threads": 1,
    "num.io.threads": 2,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
    "ssl.keystore.type": "PEM",
    "ssl.keystore.location": "keystore.pem",
    "ssl.truststore.type": "PEM",
    "ssl.truststore.location": "ca.pem",
    "listener.name.mutual_tls.ssl.client.auth": "required",
    "log.dirs": "data",
}


class Broker(Daemon):
    """`settings` add to server.properties. `address` is what harness.kafka.Kafka takes."""

    def __init__(self, settings: dict[str, object] | None = None) -> None:
        super().__init__()
        self._settings = settings or {}
        self._password = secrets.token_hex(12)
        self._ports = {name: self.reserve_port() for name in LISTENERS}

    @property
    def address(self) -> dict[str, Any]:
        return {"ports": self._ports, "password": self._password, "certificates": str(self.folder)}

    def prepare(self) -> list[str]:
        if not any(KAFKA.glob("kafka_*.jar")):
            raise RuntimeError(f"Kafka is not in {KAFKA}: run `tools/install all`, or set LAKEGATE_KAFKA")
        make_certificates(self.folder)
        self.write("keystore.pem", "".join((self.folder / name).read_text() for name in ("server.key", "server.pem")))
        settings = SETTINGS | self._listeners() | self._logins() | self._settings
        self.write("server.properties", "".join(f"{key}={value}\n" for key, value in settings.items()))
        defined = [
            "-Djava.net.preferIPv4Stack=true",
            f"-Djava.io.tmpdir={self.folder}",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
        ]
        java = ["java", *QUICK_JVM, *defined, "-cp", f"{KAFKA}/*"]
        scram = [f"--add-scram=SCRAM-SHA-{bits}=[name={USER},password={self._password}]" for bits in (256, 512)]
        self.run([*java, "kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", "server.properties", *scram])
        return [*java, "kafka.Kafka", "server.properties"]

    def is_ready(self) -> bool:
        """A broker opens its listeners last, once it has caught up with the controller."""
        try:
            for port in self._ports.values():
                socket.create_connection(("127.0.0.1", port)).close()
        except ConnectionError:
            return False
        return True

    def _listeners(self) -> dict[str, object]:
        controller = f"127.0.0.1:{self.reserve_port()}"
        advertised = ",".join(f"{name.upper()}://127.0.0.1:{port}" for name, port in self._ports.items())
        protocols = ",".join(f"{name.upper()}:{protocol}" for name, protocol in LISTENERS.items())
        return {
            "controller.quorum.voters": f"1@{controller}",
            "listeners": f"{advertised},CONTROLLER://{controller}",
            "advertised.listeners": advertised,
            "listener.security.protocol.map": f"{protocols},CONTROLLER:PLAINTEXT",
        }

    def _logins(self) -> dict[str, object]:
        plain = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_{USER}="{self._password}";'
        scram = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        return {
            f"listener.name.{listener}.{mechanism}.sasl.jaas.config": module
            for listener in ("sasl", "sasl_tls")
            for mechanism, module in [("plain", plain), ("scram-sha-256", scram), ("scram-sha-512", scram)]
        }
