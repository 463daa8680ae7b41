"""The other end of a Kafka test: confluent-kafka, talking to a broker that is running."""

import contextlib
import time
import uuid
from collections.abc import Iterable, Iterator
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

USER = "alice"
LISTENERS = {"plain": "PLAINTEXT", "tls": "SSL", "mutual_tls": "SSL", "sasl": "SASL_PLAINTEXT", "sasl_tls": "SASL_SSL"}
TIMEOUT = 60


class Kafka:
    """Deletes the topics that it made when its `with` block ends."""

    def __init__(self, ports: dict[str, int], password: str, certificates: str) -> None:
        self.ports, self.password, self.certificates = ports, password, certificates
        self._topics: list[str] = []

    def __enter__(self) -> "Kafka":
        return self

    def __exit__(self, *_: object) -> None:
        if self._topics:
            admin = self.admin()
            for deleted in admin.delete_topics(self._topics).values():
                with contextlib.suppress(KafkaException):  # The test may have deleted it.
                    deleted.result(TIMEOUT)

    def brokers(self, listener: str = "plain") -> str:
        return f"127.0.0.1:{self.ports[listener]}"

    def properties(self, listener: str = "plain", mechanism: str = "PLAIN") -> dict[str, str]:
        """What librdkafka needs to get in at one of LISTENERS."""
        protocol = LISTENERS[listener]
        found = {} if listener == "plain" else {"security.protocol": protocol}
        if "SSL" in protocol:
            found["ssl.ca.location"] = f"{self.certificates}/ca.pem"
        if "SASL" in protocol:
            found |= {"sasl.mechanism": mechanism, "sasl.username": USER, "sasl.password": self.password}
        if listener == "mutual_tls":
            found["ssl.certificate.location"] = f"{self.certificates}/server.pem"
            found["ssl.key.location"] = f"{self.certificates}/server.key"
        return found

    def connection(self, listener: str = "plain", mechanism: str = "PLAIN", **keys: object) -> dict[str, Any]:
        """The body of an entry under `connections:`."""
        properties = self.properties(listener, mechanism)
        secured = {"properties": properties} if properties else {}
        return {"type": "kafka", "brokers": self.brokers(listener), **secured, **keys}

    def settings(self, listener: str = "plain", mechanism: str = "PLAIN") -> dict[str, Any]:
        """The configuration of a confluent-kafka client."""
        return {"bootstrap.servers": self.brokers(listener), "log_level": 3, **self.properties(listener, mechanism)}

    def admin(self) -> AdminClient:
        """Keep it in a variable until its futures are done."""
        return AdminClient(self.settings())

    def topic(self, partitions: int = 1, name: str = "", config: dict[str, str] | None = None) -> str:
        """Creates a topic, by default with a name that no other test has, and gives the name."""
        name = name or f"topic-{uuid.uuid4().hex[:12]}"
        admin = self.admin()
        admin.create_topics([NewTopic(name, partitions, 1, config=config or {})])[name].result(TIMEOUT)
        self._topics.append(name)
        deadline = time.monotonic() + TIMEOUT
        while True:  # The controller answers before the broker leads the partitions.
            try:
                self.watermarks(name)
                return name
            except KafkaException:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    def produce(
        self,
        topic: str,
        messages: Iterable[bytes | str | None | dict[str, Any]],
        settings: dict[str, Any] | None = None,
    ) -> None:
        """Stores each message: a value, or a dict of value, key, partition, timestamp (ms) and headers."""
        errors: list[KafkaError] = []
        reporting = {"delivery.report.only.error": True, "on_delivery": lambda error, _: errors.append(error)}
        ordered = {"max.in.flight": 1, "queue.buffering.max.messages": 0}
        producer = Producer(self.settings() | reporting | ordered | (settings or {}))
        producer.list_topics(topic, TIMEOUT)  # Otherwise it may wait a second to learn the partitions.
        for message in messages:
            producer.produce(topic, **(message if isinstance(message, dict) else {"value": message}))
        unsent = producer.flush(TIMEOUT)
        assert not unsent and not errors, f"{unsent} messages unsent, and refused: {errors[:3]}"

    def consume(self, topic: str, settings: dict[str, Any] | None = None) -> list[Message]:
        """Every committed message that the topic holds now, by partition and then offset."""
        messages = []
        with self._consumer({"enable.partition.eof": True} | (settings or {})) as consumer:
            unfinished = set(_partitions(consumer, topic))
            consumer.assign([TopicPartition(topic, partition, -2) for partition in unfinished])  # -2: the beginning.
            while unfinished:
                message = consumer.poll(TIMEOUT)
                assert message is not None, f"partitions {unfinished} of {topic} did not come to an end"
                if not (error := message.error()):
                    messages.append(message)
                elif error.code() == KafkaError._PARTITION_EOF:
                    unfinished -= {message.partition()}
                else:
                    raise KafkaException(error)
        return sorted(messages, key=lambda message: (message.partition(), message.offset()))

    def watermarks(self, topic: str) -> dict[int, tuple[int, int]]:
        """Each partition's first offset, and the one after its last."""
        with self._consumer({}) as consumer:
            return {
                partition: consumer.get_watermark_offsets(TopicPartition(topic, partition), TIMEOUT)
                for partition in _partitions(consumer, topic)
            }

    def committed(self, group: str, topic: str) -> dict[int, int]:
        """The group's offset in each partition where it has one."""
        with self._consumer({"group.id": group}) as consumer:
            asked = [TopicPartition(topic, partition) for partition in _partitions(consumer, topic)]
            return {found.partition: found.offset for found in consumer.committed(asked, TIMEOUT) if found.offset >= 0}

    def expire(self, topic: str, partition: int, before: int) -> None:
        """Removes the messages ahead of an offset, as retention does."""
        admin = self.admin()
        for removed in admin.delete_records([TopicPartition(topic, partition, before)]).values():
            removed.result(TIMEOUT)

    @contextlib.contextmanager
    def _consumer(self, settings: dict[str, Any]) -> Iterator[Consumer]:
        usual = {"group.id": "harness", "enable.auto.commit": False, "fetch.wait.max.ms": 10}
        with contextlib.closing(Consumer(self.settings() | usual | settings)) as consumer:
            yield consumer


def _partitions(consumer: Consumer, topic: str) -> list[int]:
    found = consumer.list_topics(topic, TIMEOUT).topics[topic]
    if found.error:
        raise KafkaException(found.error)
    return sorted(found.partitions)
