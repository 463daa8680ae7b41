"""The mappings in examples/ do what their comments say."""

import csv
import shutil
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet as pq

EXAMPLES = Path(__file__).parents[2] / "examples"


def run_example(lakegate, name):
    folder = shutil.copytree(EXAMPLES / name, lakegate.folder / name, ignore=shutil.ignore_patterns("out"))
    lakegate.run("run", folder / "spec.yaml")
    return folder / "out"


def test_the_star_schema_prices_each_sale_on_its_day(lakegate):
    out = run_example(lakegate, "star_schema")
    customers = pq.read_table(out / "dim_customer.parquet").to_pydict()
    assert customers == {
        "Customer": ["Bjørn", "Ada", "Chen"],
        "City": ["Tromsø", "York", "Perth"],
        "Customer_Key": [1, 2, 3],
    }
    facts = pq.read_table(out / "fact_sales.parquet").to_pydict()
    assert facts["Customer_Key"] == [2, 1, 2, 3]
    assert facts["Amount"] == [Decimal(amount) for amount in ["7", "6.2", "15", "18.6"]]


def test_the_cleaning_job_accounts_for_every_row(lakegate):
    out = run_example(lakegate, "cleaning")
    clean = pq.read_table(out / "contacts.parquet").to_pylist()
    assert [(row["Name"], row["Joined"].month) for row in clean] == [("Dara Singh", 3), ("Ada Love", 4)]
    assert "Chen Wu" in (out / "no_address.csv").read_text()
    with next(lakegate.state_dir.rglob("rejects.csv")).open() as rejects:
        assert [row["line"] for row in csv.DictReader(rejects)] == ["3"]


def test_the_unpivot_gives_a_row_for_each_quarter_with_sales(lakegate):
    lines = (run_example(lakegate, "unpivot") / "sales.csv").read_text().split()
    leeds = ["Leeds,1,120", "Leeds,2,135", "Leeds,3,150", "Leeds,4,210"]
    assert lines == ["Store,Quarter,Sales", *leeds, "Tromsø,2,80", "Tromsø,3,95", "Tromsø,4,140"]
