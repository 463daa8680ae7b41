"""A Python script's side of topic to Parquet: `topic_peer.py BROKERS TOPIC OUTPUT`. Prints the seconds that it took."""

import io
import sys
import time

import pyarrow.json as pj
import pyarrow.parquet as pq
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

BATCH = 50_000
# By default, librdkafka pauses for a second whenever its queue has been full.
SETTINGS = {"group.id": "peer", "enable.auto.commit": False, "fetch.queue.backoff.ms": 5, "fetch.wait.max.ms": 10}


def main(brokers: str, topic: str, output: str) -> None:
    began = time.perf_counter()
    consumer = Consumer({"bootstrap.servers": brokers, **SETTINGS})
    partitions = [
        TopicPartition(topic, n, OFFSET_BEGINNING) for n in consumer.list_topics(topic).topics[topic].partitions
    ]
    left = sum(high - low for low, high in map(consumer.get_watermark_offsets, partitions))
    consumer.assign(partitions)
    writer, options = None, None
    while left:
        messages = consumer.consume(min(left, BATCH))
        left -= len(messages)
        table = pj.read_json(io.BytesIO(b"\n".join([m.value() or b"" for m in messages])), parse_options=options)
        if not writer:
            writer, options = pq.ParquetWriter(output, table.schema), pj.ParseOptions(explicit_schema=table.schema)
        writer.write_table(table)
    assert writer
    writer.close()
    consumer.commit(asynchronous=False)
    print(time.perf_counter() - began)


main(*sys.argv[1:])
