"""A CSV file with an awkward name and dirty headers becomes Parquet, as pyarrow finds it in the store."""

import json
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

SOURCE = "r&d #1/sales 100%.csv"
SALES = """\
Order ID,Zip-Code,Größe,Unit Price ($),Qty,Sold on,Status
1,00501,"S, slim",19.99,3,2026-01-05,shipped
2,02134,M,0.10,3,2026-01-06,shipped
3,94107,L,5.00,1,2026-01-06,cancelled
4,00007,,90071992547409.93,1,2026-01-07,pending
"""
SPEC = """\
source: {source}
steps:
  - filter: Status != 'cancelled'
  - expression:
      Total: Qty * "Unit Price ($)"
  - fields: {{exclude: [Status, Qty]}}
target:
  path: {target}
  override: {{directory: "/2026 q1 #2", file: "sales & more.parquet"}}
"""
TARGET = "clean/2026 q1 #2/sales & more.parquet"


def sales_spec(lake):
    lake.put(SOURCE, SALES)
    return SPEC.format(source=json.dumps(lake.path(SOURCE)), target=lake.path("clean/unused.parquet"))


def test_csv_becomes_parquet_at_the_overridden_path(lake, submit):
    status, said = submit(sales_spec(lake))

    assert status == 0, said
    assert lake.list() == [TARGET, SOURCE]
    parquet = pq.ParquetFile(pa.BufferReader(lake.get(TARGET)))
    assert parquet.metadata.row_group(0).column(0).compression == "SNAPPY"
    # No double holds the last price, so these also show that decimals stayed exact.
    assert list(parquet.read().to_pydict().items()) == [
        ("Order_ID", [1, 2, 4]),
        ("Zip_Code", ["00501", "02134", "00007"]),
        ("Größe", ["S, slim", "M", None]),
        ("Unit_Price____", [Decimal("19.99"), Decimal("0.10"), Decimal("90071992547409.93")]),
        ("Sold_on", [date(2026, 1, 5), date(2026, 1, 6), date(2026, 1, 7)]),
        ("Total", [Decimal("59.97"), Decimal("0.30"), Decimal("90071992547409.93")]),
    ]


@pytest.mark.parametrize("lake", ["azurite", "onelake"], indirect=True)
def test_the_mount_shows_the_output_and_status_once_wait_returns(lake, lakegate):
    spec = sales_spec(lake)
    with lakegate.mount() as mount:
        target, run = mount / lake.path(TARGET), mount / "control/jobs/spec/latest"
        assert not target.exists()  # The mount now has an answer to forget.

        (mount / "control/spec.yaml").write_text(spec)
        (run / "wait").read_text()

        assert target.read_bytes() == lake.get(TARGET)
        status = json.loads((run / "status.json").read_text())
    assert (status["state"], status["rows_read"], status["rows_written"]) == ("succeeded", 4, 3)


def test_a_file_of_many_blocks_keeps_every_row_in_order(lake, lakegate):
    rows = "".join(f'{n},{n % 100000:05},{n * 7919 % 10**6}.{n % 100:02},"{n:040}, ok"\n' for n in range(300_000))
    lake.put("in.csv", "Id,Zip,Amount,Note\n" + rows)

    lakegate.run_spec({"source": lake.path("in.csv"), "target": {"path": lake.path("out.csv")}})

    assert lake.get("out.csv").splitlines() == lake.get("in.csv").splitlines()
