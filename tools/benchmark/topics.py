"""A topic of JSON messages to Parquet, beside a script with confluent-kafka and pyarrow."""

import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmark.delta_tables import OURS, fingerprint, print_samples
from benchmark.generate import generate
from benchmark.measure import Meter, Sample, timed
from benchmark.ours import run_spec, write_config
from benchmark.shapes import ORDERS
from harness.kafka import Kafka
from harness.kafka_broker import Broker
from harness.servers import VARIABLE, address_of

TOPIC_JOB = "topic-to-parquet"
PEER = "confluent-kafka and pyarrow"
PARTITIONS = 4
# Each side has types of its own for a date and a price.
COMPARED = "* REPLACE (Order_Date::DATE AS Order_Date, Unit_Price::DECIMAL(18,2) AS Unit_Price)"


@contextlib.contextmanager
def broker() -> Iterator[Kafka]:
    with contextlib.ExitStack() as stack:
        address = address_of("kafka") if VARIABLE in os.environ else stack.enter_context(Broker()).address
        yield stack.enter_context(Kafka(**address))


def ours(kafka: Kafka, topic: str, folder: Path) -> Sample:
    write_config(folder, {"events": kafka.connection()})
    spec = {"source": {"path": f"events/{topic}", "start": "earliest"}, "target": "./out.parquet"}
    (folder / "spec.yaml").write_text(json.dumps(spec))
    return run_spec(folder, folder / "spec.yaml", folder / "out.parquet")


def theirs(kafka: Kafka, topic: str, folder: Path) -> Sample:
    meter, script = Meter(folder), Path(__file__).with_name("topic_peer.py")
    _, printed = timed(meter.wrap([sys.executable, script, kafka.brokers(), topic, folder / "out.parquet"]))
    return Sample(float(printed), meter.peak_bytes(), folder / "out.parquet")


def fill(kafka: Kafka, orders: Path, data: Path) -> str:
    topic = kafka.topic(PARTITIONS)
    with tempfile.NamedTemporaryFile(dir=data) as lines:
        duckdb.read_parquet(str(orders)).query("t", f"COPY t TO '{lines.name}' (FORMAT json, USE_TMP_FILE false)")
        messages = ({"value": line[:-1], "partition": n % PARTITIONS} for n, line in enumerate(lines))
        kafka.produce(topic, messages, {"linger.ms": 50})
    return topic


def race_on_topic(share: float, rounds: int, data: Path) -> None:
    rows = round(ORDERS.rows * share)
    orders = generate(ORDERS, rows, "parquet", data)
    expected = fingerprint(duckdb.read_parquet(str(orders)).project(COMPARED))
    ways = {PEER: theirs, OURS: ours}
    samples: dict[str, list[Sample]] = {name: [] for name in ways}
    with broker() as kafka:
        topic = fill(kafka, orders, data)
        for number in range(rounds + 1):
            for name, way in ways.items():
                with tempfile.TemporaryDirectory(dir=data) as folder:
                    sample = way(kafka, topic, Path(folder))
                    if number:
                        samples[name].append(sample)
                    elif fingerprint(duckdb.read_parquet(str(sample.output)).project(COMPARED)) != expected:
                        sys.exit(f"bench: {TOPIC_JOB}: what {name} wrote is wrong")
    print(f"\n{TOPIC_JOB} on {rows} orders in {PARTITIONS} partitions; outputs agree. Python's start is not timed\n")
    print_samples(samples)
