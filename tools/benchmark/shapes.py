"""The shapes of made-up data that jobs run on."""

from dataclasses import dataclass

SIZES = {"full": 1.0, "medium": 0.2, "small": 0.05, "tiny": 0.001}
RESULT = "Result"  # The field that a formula or a join fills.


@dataclass(frozen=True)
class Column:
    name: str
    type: str  # As DuckDB spells it.
    value: str  # SQL for row `i`. roll(i, salt, n) is a seeded number below n; pick(i, salt, list) is a member.


@dataclass(frozen=True)
class Grouping:
    keys: tuple[str, ...]
    fields: dict[str, str]  # The aggregates, by name.


@dataclass(frozen=True)
class Shape:
    """The first column is unique. `condition`, `formula` and the aggregates mean the same to lakegate and in SQL."""

    name: str
    rows: int
    columns: tuple[Column, ...]
    condition: str = ""
    formula: str = ""
    is_nested: bool = False
    order: tuple[str, ...] = ()  # The keys of a sort. None has NULLs.
    group: Grouping | None = None
    joined: "Shape | None" = None  # See directory().

    def races_engine(self) -> bool:
        return all((self.condition, self.order, self.group, self.joined))


def directory(name: str, rows: int, key: Column, fetched: str) -> Shape:
    """The other side of a join, in which the shape's column with the name of `key` finds a text."""
    return Shape(name, rows, (key, Column(RESULT, "VARCHAR", fetched)))


def words(salt: int, count: str) -> str:
    """SQL for `count` words, of which the earlier in the vocabulary are the more common."""
    rank = f"roll(i * 256 + n, {salt}, 1 + roll(i * 256 + n, {salt + 1}, {len(VOCABULARY)}))"
    return f"array_to_string([{VOCABULARY}[1 + {rank}] FOR n IN range({count})], ' ')"


def fraction(salt: int) -> str:
    """SQL for a double between 0 and 1 that needs all its digits."""
    return f"((1 + roll(i, {salt}, 2000000010)) / 2000000012)"


WORDS = """the to and a I of it is we in that for was on not you have with this but my be order our as at they
    please, no when can an from has been if after would so again, account delivery still invoice customer which were
    will there could about yesterday. payment received thanks, replacement called before because wrong number week
    support address refund parcel today. system error already another message waiting damaged working charged twice,
    arrived morning driver warehouse shows cannot update password screen missing however, attached photo problem
    confirm shipping ordered promised manager cancel subscription tracking return label credit card statement balance
    Monday Friday January colleague branch opened closed restart device battery cable printer network connection
    timeout report export spreadsheet column total discount voucher expired warranty repair engineer appointment
    rescheduled neighbour signature packaging scratched instructions manual version upgrade install licence renewal
    contract quotation supplier purchase approved rejected pending escalated urgent; possible? apologise inconvenience
    unfortunately, immediately. appreciate response regarding previous conversation reference following information
    different correct quantity colour size kitchen office building entrance reception afternoon evening weekend
    holiday notification settings browser application download upload failed succeeded duplicate transaction"""
VOCABULARY = WORDS.split()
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
    order=("Product", "Unit_Price desc"),
    group=Grouping(
        ("Customer",), {"Orders": "COUNT(*)", "Revenue": "SUM(Qty * Unit_Price)", "Top_Price": "MAX(Unit_Price)"}
    ),
    joined=directory(
        "customers",
        400_000,
        Column("Customer", "VARCHAR", "printf('C%06d', i * 7919 % 400000)"),
        "'Region ' || roll(i, 1, 500)",
    ),
)

GIVEN = "['José', 'Zoë', 'François', 'Søren', 'Małgorzata', 'Anna', 'Jürgen', 'Inês', 'Ayşe', 'Tom', 'Ольга', '美咲']"
STEMS = "['Mül', 'Gar', 'Lefè', 'Ny', 'Kowal', 'Dvoř', 'Gonçal', 'Öz', 'Sm', 'Peñ', 'Bj', 'Nguy', 'Ros', 'Háj']"
ENDINGS = "['ler', 'cía', 'vre', 'ström', 'ski', 'ák', 'ves', 'türk', 'ith', 'alosa', 'ørnsen', 'ễn', 'si']"
ARRIVAL = "TIMESTAMP '2025-01-01' + to_milliseconds(i * 9000 + roll(i, 1, 600000))"

VISITS = Shape(
    name="visits",
    rows=3_000_000,
    columns=(
        Column("Visit_ID", "BIGINT", "i"),
        Column("Arrived", "TIMESTAMP", ARRIVAL),
        Column("Departed", "TIMESTAMP", f"if(roll(i, 2, 4) = 0, NULL, {ARRIVAL} + to_seconds(roll(i, 3, 7200)))"),
        Column("Visitor", "VARCHAR", f"pick(i, 4, {GIVEN}) || ' ' || pick(i, 5, {STEMS}) || pick(i, 6, {ENDINGS})"),
        Column("Born", "DATE", "if(roll(i, 7, 3) = 0, NULL, DATE '1940-01-01' + roll(i, 8, 25000))"),
        Column("City", "VARCHAR", f"pick(i, 9, {PLACES})"),
        Column("Channel", "VARCHAR", "pick(i, 10, ['web', 'web', 'téléphone', 'guichet', 'café', NULL])"),
        Column("Desk", "BIGINT", "if(roll(i, 11, 20) = 0, NULL, roll(i, 12, 2000))"),
        Column("Member", "BOOLEAN", "pick(i, 13, [true, false, false, NULL])"),
        Column("Spent", "DECIMAL(18,2)", "if(roll(i, 14, 5) < 2, NULL, roll(i, 15, 50000) * 0.01)"),
        Column("Street", "VARCHAR", f"pick(i, 16, {STEMS}) || pick(i, 17, ['straße ', 'vägen ', NULL]) || i % 199"),
    ),
    condition="Departed > Arrived AND City != 'Zürich'",
    formula="Visitor || ' – ' || City",
    order=("City", "Arrived desc"),
    group=Grouping(("City", "Channel"), {"Visits": "COUNT(*)", "Latest": "MAX(Departed)", "Takings": "SUM(Spent)"}),
    joined=directory("desks", 2000, Column("Desk", "BIGINT", "i"), f"pick(i, 1, {GIVEN}) || ', étage ' || i % 9"),
)

PROBES = Shape(
    name="probes",
    rows=2_000_000,
    columns=(
        Column("Sample_ID", "BIGINT", "i"),
        Column("Probe", "BIGINT", "100000 + roll(i, 1, 5000) * 7"),
        Column("Latitude", "DOUBLE", f"35 + 25 * {fraction(2)}"),
        Column("Longitude", "DOUBLE", f"40 * {fraction(3)} - 10"),
        Column("Celsius", "DOUBLE", f"12 + 9 * sin(i / 5000) + {fraction(4)}"),
        Column("Pascals", "DOUBLE", f"round(98000 + 6000 * {fraction(5)}, 1)"),
        Column("Drift", "DOUBLE", f"sqrt(-2 * ln({fraction(6)})) * cos(2 * pi() * {fraction(7)})"),
        Column("Dose", "DOUBLE", f"pow(10, -9 * {fraction(8)})"),
        Column("Gain", "DOUBLE", f"if(roll(i, 9, 50) = 0, NULL, 1 + {fraction(10)})"),
    ),
    condition="Drift > -0.5 AND Latitude < 55",
    formula="Celsius * Gain + Drift",
    order=("Drift",),
    group=Grouping(("Probe",), {"Mean": "AVG(Celsius)", "Exposure": "SUM(Dose * Gain)", "Lowest": "MIN(Drift)"}),
    joined=directory("sites", 5000, Column("Probe", "BIGINT", "100000 + i * 7"), "'Site ' || roll(i, 1, 300)"),
)

TICKETS = Shape(
    name="tickets",
    rows=600_000,
    columns=(
        Column("Ticket_ID", "BIGINT", "500000 + i"),
        Column("Reporter", "VARCHAR", "printf('user%d@example.com', roll(i, 1, 50000))"),
        Column("Opened", "DATE", "DATE '2023-01-01' + roll(i, 2, 1095)"),
        Column("Priority", "BIGINT", "1 + roll(i, 3, 5)"),
        Column("Subject", "VARCHAR", words(4, "3 + roll(i, 6, 7)")),
        Column(
            "Body",
            "VARCHAR",
            f"""'Hello,' || chr(10) || {words(7, "5 + roll(i, 9, 1 + roll(i, 10, 200))")}"""
            f""" || if(roll(i, 11, 2) = 0, ' "' || {words(12, "3")} || '", ', ', ')"""
            f""" || 'ref ' || roll(i, 14, 10000000) || chr(10) || {words(15, "4 + roll(i, 17, 20)")}""",
        ),
        Column("Resolution", "VARCHAR", f"if(roll(i, 18, 3) = 0, NULL, {words(19, '2 + roll(i, 21, 20)')})"),
    ),
    condition="Priority > 1 AND LENGTH(Body) > 200",
    formula="UPPER(Subject)",
    order=("Subject", "Opened desc"),
    group=Grouping(("Reporter",), {"Tickets": "COUNT(*)", "Solved": "COUNT(Resolution)", "Text": "SUM(LENGTH(Body))"}),
    joined=directory(
        "reporters",
        50_000,
        Column("Reporter", "VARCHAR", "printf('user%d@example.com', i * 7919 % 50000)"),
        words(1, "4"),
    ),
)

# Made after the tuning, and never tuned to.
POSTINGS = Shape(
    name="postings",
    rows=2_500_000,
    columns=(
        Column("Posting_ID", "BIGINT", "7000000000 + i * 3 + roll(i, 1, 3)"),
        Column("Reference", "VARCHAR", "'tx-' || left(md5((i * 31)::VARCHAR), 20)"),
        Column("Account", "VARCHAR", "printf('%04d/%03d', 1000 + roll(i, 2, 1 + roll(i, 3, 400)), roll(i, 4, 50))"),
        Column("Posted", "TIMESTAMP", "TIMESTAMP '2026-01-01' + to_milliseconds(i * 9000 + roll(i, 5, 9000))"),
        Column("Due", "DATE", "if(roll(i, 6, 4) = 0, NULL, DATE '2026-01-01' + roll(i, 7, 400))"),
        Column("Currency", "VARCHAR", "pick(i, 8, ['EUR', 'EUR', 'EUR', 'USD', 'USD', 'GBP', 'NOK', 'JPY'])"),
        Column("Amount", "DECIMAL(18,2)", "(roll(i, 9, 1 + roll(i, 10, 90000000)) - 2000000) * 0.01"),
        Column("Rate", "DECIMAL(18,6)", "(800000 + roll(i, 11, 600) * 997) * 0.000001"),
        Column("Branch", "BIGINT", "roll(i, 12, 900)"),
        Column("Memo", "VARCHAR", f"if(roll(i, 13, 3) = 0, {words(14, '1 + roll(i, 16, 6)')}, NULL)"),
    ),
    condition="Amount > 0 AND Currency != 'JPY'",
    formula="Amount * Rate",
    order=("Account", "Amount desc"),
    group=Grouping(("Account", "Currency"), {"Postings": "COUNT(*)", "Balance": "SUM(Amount)", "Last": "MAX(Posted)"}),
    joined=directory("branches", 900, Column("Branch", "BIGINT", "i"), f"pick(i, 1, {PLACES}) || ' ' || i"),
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

SHAPES = {shape.name: shape for shape in (ORDERS, VISITS, PROBES, TICKETS, POSTINGS, READINGS, WIDE, NESTED)}
