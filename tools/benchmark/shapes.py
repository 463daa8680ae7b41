"""The shapes of made-up data that jobs run on."""

from dataclasses import dataclass

SIZES = {"full": 1.0, "medium": 0.2, "small": 0.05, "tiny": 0.001}


@dataclass(frozen=True)
class Column:
    name: str
    type: str  # As DuckDB spells it.
    value: str  # SQL for row `i`. roll(i, salt, n) is a seeded number below n; pick(i, salt, list) is a member.


@dataclass(frozen=True)
class Shape:
    """The first column is unique. `condition` and `formula` mean the same to lakegate and in SQL."""

    name: str
    rows: int
    columns: tuple[Column, ...]
    condition: str = ""
    formula: str = ""
    formula_type: str = ""
    is_nested: bool = False
    order: tuple[str, ...] = ()  # The keys of a sort. None has NULLs.


PRODUCTS = "['Anvil', 'Bolt', 'Cable', 'Drill', 'Easel', 'Funnel', 'Gasket', 'Hinge', 'Jigsaw', 'Kettle', 'Ladder']"
REMARKS = "['leave at door', 'ring twice', 'gift wrap', 'fragile', 'call first', 'rear gate', 'no signature', 'urgent']"
PLACES = "['Tromsø', 'Zürich', 'São Paulo', 'Kraków', '東京', 'Reykjavík', 'İzmir', 'Leeds']"

ORDERS = Shape(
    name="orders",
    rows=6_000_000,
    columns=(
        Column("Order_ID", "BIGINT", "10000000 + i"),
        Column("Customer", "VARCHAR", "printf('C%06d', roll(i, 1, 400000))"),
        Column("Zip", "VARCHAR", "printf('%05d', roll(i, 2, 30000))"),
        Column("Order_Date", "DATE", "DATE '2023-01-01' + roll(i, 3, 1095)"),
        Column("Status", "VARCHAR", "pick(i, 4, ['shipped', 'shipped', 'delivered', 'pending', 'cancelled'])"),
        Column("Product", "VARCHAR", f"pick(i, 5, {PRODUCTS}) || ' ' || (100 + roll(i, 6, 900))"),
        Column("Qty", "BIGINT", "1 + roll(i, 7, 40)"),
        Column("Unit_Price", "DECIMAL(18,2)", "(99 + roll(i, 8, 99900)) * 0.01"),
        Column(
            "Note",
            "VARCHAR",
            f"CASE roll(i, 9, 5) WHEN 0 THEN NULL WHEN 1 THEN pick(i, 10, {REMARKS}) || ', ' || pick(i, 11, {REMARKS})"
            f" ELSE pick(i, 10, {REMARKS}) || ' ref ' || roll(i, 12, 1000000) END",
        ),
    ),
    condition="Status != 'cancelled' AND Qty > 2",
    formula="Qty * Unit_Price",
    formula_type="DECIMAL(38,2)",
    order=("Product", "Unit_Price desc"),
)

READINGS = Shape(
    name="readings",
    rows=1_500_000,
    columns=(
        Column("Reading_ID", "BIGINT", "i"),
        Column("Taken", "TIMESTAMP", "TIMESTAMP '2025-01-01' + to_seconds(i * 7 + roll(i, 1, 7))"),
        Column("Device", "VARCHAR", "'d-' || md5(i::VARCHAR)"),
        Column("Site", "VARCHAR", f"pick(i, 2, {PLACES})"),
        *(
            Column(f"Level_{n}", "DECIMAL(18,4)", f"(nullif(roll(i, {n} + 10, 2000000), i % 9) - 1000000) * 0.0001")
            for n in range(1, 13)
        ),
        *(Column(f"Count_{n}", "BIGINT", f"nullif(roll(i, {n} + 30, {10**n}), 0)") for n in range(1, 9)),
    ),
    condition="Level_1 > 0 AND Site != 'Leeds'",
    formula="Level_2 + Level_3 - Level_4",
    formula_type="DECIMAL(38,4)",
)

WIDE_KINDS = (
    ("BIGINT", "nullif(roll(i, {}, 100000), 0)"),
    ("DECIMAL(18,2)", "roll(i, {}, 1000000) * 0.01"),
    ("VARCHAR", "'k' || roll(i, {}, 300)"),
    ("BIGINT", "nullif(roll(i, {}, 10), 0)"),
    ("DATE", "DATE '2023-01-01' + roll(i, {}, 1095)"),
)

WIDE = Shape(
    name="wide",
    rows=80_000,
    columns=(
        Column("Row_ID", "BIGINT", "i"),
        *(
            Column(f"F{n}", WIDE_KINDS[n % 5][0], WIDE_KINDS[n % 5][1].format(f"{n} * 10000019::BIGINT"))
            for n in range(1, 1000)
        ),
    ),
)

NESTED = Shape(
    name="nested",
    rows=4_000_000,
    columns=(
        Column("Order_ID", "BIGINT", "10000000 + i"),
        Column(
            "Customer",
            "STRUCT(Code VARCHAR, Address STRUCT(City VARCHAR, Floor BIGINT))",
            f"(printf('C%06d', roll(i, 1, 400000)), (pick(i, 2, {PLACES}), nullif(roll(i, 3, 9), 0)))",
        ),
        Column("Tags", "VARCHAR[]", f"[pick(i, 4 + n, {REMARKS}) FOR n IN range(roll(i, 8, 4))]"),
        Column(
            "Items",
            "STRUCT(Product VARCHAR, Qty BIGINT, Cents BIGINT)[]",
            f"[(pick(i, 10 + n, {PRODUCTS}), 1 + roll(i, 20 + n, 40), roll(i, 30 + n, 99900))"
            " FOR n IN range(1 + roll(i, 9, 4))]",
        ),
    ),
    is_nested=True,
)

SHAPES = {shape.name: shape for shape in (ORDERS, READINGS, WIDE, NESTED)}
