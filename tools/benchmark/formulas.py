"""Expressions on the orders that each contender spells in its own way."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Formula:
    ours: str
    duckdb: str
    polars: Callable[[Any], Any]  # Given the module, which only Polars's process loads.


def polars_strings(pl: Any) -> Any:
    product = pl.col("Product").str.replace_all(" ", "_", literal=True).str.to_uppercase()
    return product + pl.col("Customer").str.slice(1, 4).str.pad_start(8, "0") + pl.col("Status").str.reverse()


def polars_regex(pl: Any) -> Any:
    number = pl.col("Note").str.extract(r"^.* ref ([0-9]+)$").fill_null("")
    return pl.col("Product").str.replace_all(r"([A-Za-z]+) ([0-9]+)", "${2}-${1}") + number


def polars_dates(pl: Any) -> Any:
    return pl.col("Order_Date").dt.offset_by("3mo").dt.month_end().dt.strftime("%d/%m/%Y")


FORMULAS = {
    "string-expression": Formula(
        "UPPER(REPLACESTR(1, Product, ' ', '_')) || LPAD(SUBSTR(Customer, 2, 4), 8, '0') || REVERSE(Status)",
        "upper(replace(Product, ' ', '_')) || lpad(substr(Customer, 2, 4), 8, '0') || reverse(Status)",
        polars_strings,
    ),
    "regex-expression": Formula(
        "REG_REPLACE(Product, '([A-Za-z]+) ([0-9]+)', '$2-$1') || REG_EXTRACT(Note, '.* ref ([0-9]+)')",
        r"concat(regexp_replace(Product, '([A-Za-z]+) ([0-9]+)', '\2-\1', 'g'),"
        " regexp_extract(Note, '^.* ref ([0-9]+)$', 1))",
        polars_regex,
    ),
    "date-expression": Formula(
        "TO_CHAR(LAST_DAY(ADD_TO_DATE(Order_Date, 'MM', 3)), 'DD/MM/YYYY')",
        "strftime(last_day(Order_Date + INTERVAL 3 MONTH), '%d/%m/%Y')",
        polars_dates,
    ),
}
