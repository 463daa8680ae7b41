"""Jobs that fetch one field for each row from a second file."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from benchmark.shapes import PRODUCTS, RESULT, Column, Shape


@dataclass(frozen=True)
class Join:
    other: Shape  # Its last column is the one that is fetched.
    ours: dict[str, object]  # The step.
    duckdb: str  # The condition.
    polars: Callable[[Any, Any], Any]  # Of the main and the other's rows.


PRICE_BANDS = Shape(
    "bands",
    11 * 900 * 12,
    (
        Column("Item", "VARCHAR", f"{PRODUCTS}[1 + i % 11] || ' ' || (100 + i // 11 % 900)"),
        Column("Valid_From", "DATE", "DATE '2023-01-01' + (i // 9900 * 92)::INTEGER"),
        Column("Valid_To", "DATE", "DATE '2023-01-01' + (i // 9900 * 92 + 92)::INTEGER"),
        Column(RESULT, "VARCHAR", "'Band ' || roll(i, 1, 500)"),
    ),
)
IN_BAND = "other.Item = Product AND other.Valid_From <= Order_Date AND Order_Date < other.Valid_To"


def on_key(other: Shape) -> Join:
    key = other.columns[0].name
    step: dict[str, object] = {"join": {"with": "other", "keys": [key]}}
    return Join(other, step, f"other.{key} = main.{key}", lambda main, found: main.join(found, on=key))


def band_as_of(orders: Any, bands: Any) -> Any:
    """The bands leave no gaps, so Polars need only find the latest to have begun."""
    keys = {"left_on": "Order_Date", "right_on": "Valid_From", "by_left": "Product", "by_right": "Item"}
    found = orders.sort("Order_Date").join_asof(bands.sort("Valid_From"), **keys, check_sortedness=False)
    return found.drop("Valid_From", "Valid_To")


RANGE_LOOKUP = Join(PRICE_BANDS, {"lookup": {"in": "other", "where": IN_BAND, "fields": [RESULT]}}, IN_BAND, band_as_of)
