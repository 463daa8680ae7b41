"""delta-rs's side of a job on a Delta table: `delta_peer.py MODE SOURCE TABLE KEY`. Prints the seconds that it took."""

import sys
import time

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, write_deltalake


def main(mode: str, source: str, table: str, key: str) -> None:
    began = time.perf_counter()
    file = pq.ParquetFile(source)
    rows = pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches())
    if mode == "append":
        write_deltalake(table, rows, mode="append")
    else:
        # Unless it streams, it prunes the table's files by the range of the source's keys, as lakegate does.
        merge = DeltaTable(table).merge(
            rows, f't."{key}" = s."{key}"', source_alias="s", target_alias="t", streamed_exec=mode == "streamed merge"
        )
        merge.when_matched_update_all().when_not_matched_insert_all().execute()
    print(time.perf_counter() - began)


main(*sys.argv[1:])
