"""Seeded columns, several batches long and with NULLs, against the same sums done by Python."""

import datetime
import decimal
import operator
import random
from decimal import Decimal

import pytest
from expression_runs import ERROR, evaluate

N_ROWS = 4500
TYPES = {"i": "int64", "k": "int8", "d": "decimal(18,2)", "w": "decimal(38,6)", "x": "double", "s": "text"}
TYPES |= {"t": "timestamp"}


def make_columns():
    rng = random.Random(7)

    def exact(digits, scale):
        size = 10 ** rng.choice([1, 3, digits // 2, digits])
        return Decimal(
            f"{rng.choice([size - 1, 1 - size, *(rng.randrange(1 - size, size) for _ in range(6))])}e-{scale}"
        )

    makers = {
        "i": lambda: rng.choice([int(exact(18, 0)), int(exact(18, 0)), rng.choice([2**63 - 1, -(2**63)])]),
        "k": lambda: rng.randrange(-3, 12),
        "d": lambda: exact(18, 2),
        "w": lambda: exact(38, 6),
        "x": lambda: float(exact(9, 3)),
        "s": lambda: "".join(rng.choices(rng.choice(["ab Z", "aé€😀 Ø"]), k=rng.choice([0, 1, 2, 8, 9, 17, 40]))),
        "t": lambda: datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=rng.randrange(-(10**10), 10**10)),
    }
    return {name: [None if rng.random() < 0.1 else make() for _ in range(N_ROWS)] for name, make in makers.items()}


COLUMNS = make_columns()


def int64(value):
    return value if -(2**63) <= value < 2**63 else ERROR


def fitting(value, scale):
    return value if abs(value) < 10 ** (38 - scale) else ERROR


def rounded(value, places, mode=decimal.ROUND_HALF_UP):
    return Decimal(str(value)).quantize(Decimal(10) ** -places if places > 0 else Decimal(f"1e{-places}"), mode)


def both(a, b):
    return False if a is False or b is False else a and b


def known(test, a, b):
    return None if a is None or b is None else test(a, b)


# Each model takes the fields that it names, and is spared NULLs.
STRICT = {
    "i + k": lambda i, k: int64(i + k),
    "k - i": lambda i, k: int64(k - i),
    "i * k": lambda i, k: int64(i * k),
    "-i": lambda i: int64(-i),
    "i % k": lambda i, k: Decimal(i) % k if k else ERROR,
    "d + i": lambda d, i: d + i,
    "d * i": lambda d, i: d * i,
    "w - d": lambda w, d: fitting(w - d, 6),
    "w * d": lambda w, d: fitting(w * d, 8),
    "w % d": lambda w, d: w % d if d else ERROR,
    "d / -8": lambda d: d / -8,
    "ROUND(d / k, 4)": lambda d, k: rounded(d / k, 4) if k else ERROR,
    "TRUNC(d / w, 12)": lambda d, w: rounded(d / w, 12, decimal.ROUND_DOWN) if w else ERROR,
    "TO_DECIMAL(w / i, 5)": lambda w, i: rounded(w / i, 5) if i else ERROR,
    "ROUND(w / (w * 0.7), 3)": lambda w: (
        ERROR if not w or fitting(w * Decimal("0.7"), 7) is ERROR else Decimal("1.429")
    ),
    "ROUND(d, k)": lambda d, k: rounded(d, k),
    "ROUND(x, k)": lambda x, k: float(rounded(x, k)),
    "TRUNC(x, k)": lambda x, k: float(rounded(x, k, decimal.ROUND_DOWN)),
    "TO_DECIMAL(x, 2)": lambda x: rounded(x, 2),
    "TO_FLOAT(w)": lambda w: float(w),
    "TO_BIGINT(TO_CHAR(w), TRUE)": lambda w: int64(int(w)),
    "x * d - k": lambda x, d, k: x * float(d) - k,
    "i <= k": lambda i, k: i <= k,
    "3 > k": lambda k: k < 3,
    "d >= w": lambda d, w: d >= w,
    "w < 0.000000001": lambda w: w < Decimal("1e-9"),
    "x > k": lambda x, k: x > k,
    "s != 'ab'": lambda s: s != "ab",
    "s < 'aé'": lambda s: s < "aé",
    "IN(k, 0, 1, 2, 3, 5, 8, 13, 21, 34, -1)": lambda k: k in (0, 1, 2, 3, 5, 8, -1),
    "LENGTH(s)": lambda s: len(s),
    "UPPER(s)": lambda s: s.upper(),
    "LOWER(s)": lambda s: s.lower(),
    "SUBSTR(s, k, 9)": lambda s, k: s[k if k < 0 else max(k - 1, 0) :][:9],
    "LTRIM(RTRIM(s), 'a€ ')": lambda s: s.rstrip(" ").lstrip("a€ "),
    "RTRIM(s, '😀b')": lambda s: s.rstrip("😀b"),
    "LPAD(s, k, 'é-')": lambda s, k: (("é-" * 9)[: max(k - len(s), 0)] + s)[: max(k, 0)],
    "RPAD(s, 45)": lambda s: s.ljust(45),
    "INSTR(s, 'a', 3)": lambda s: s.find("a", 2) + 1,
    "INSTR(s, ' ', -1)": lambda s: s.rfind(" ") + 1,
    "TO_CHAR(t, 'DY DD MON YYYY DDD HH:MI:SS AM')": lambda t: t.strftime("%a %d %b %Y %j %I:%M:%S %p"),
    "TO_DATE(TO_CHAR(t, 'J SSSSS'), 'J SSSSS') = t": lambda t: True,
    "TO_CHAR(TRUNC(t, 'MM'))": lambda t: t.strftime("%Y-%m-01T00:00:00Z"),
}
WITH_NULLS = {
    "i > 0 AND k > 3": lambda i, k: both(known(operator.gt, i, 0), known(operator.gt, k, 3)),
    "IIF(k > 0, s || k, UPPER(s))": lambda k, s: (s or "") + str(k) if k and k > 0 else s and s.upper(),
    "IIF(k != 0, i % k, d)": lambda k, i, d: known(lambda a, b: Decimal(a) % b, i, k) if k else d,
    "DECODE(k, NULL, d, 1, i, 2.5, 0)": lambda k, d, i: {None: d, 1: i}.get(k),
    f"DECODE(k, {', '.join(f'{n}, i % {n + 1}' for n in range(10))}, 1, 0, -1)": lambda k, i: (
        known(lambda a, b: Decimal(a) % b, i, k + 1) if k in range(10) else -1
    ),
}


@pytest.mark.parametrize("expression", STRICT | WITH_NULLS)
def test_agrees_with_python(lakegate, expression):
    model = (STRICT | WITH_NULLS)[expression]
    names = model.__code__.co_varnames[: model.__code__.co_argcount]
    rows = list(zip(*(COLUMNS[name] for name in names), strict=True))
    with decimal.localcontext(decimal.Context(prec=120)):
        expected = [None if expression in STRICT and None in row else model(*row) for row in rows]

    failing = {row for row, value in enumerate(expected) if value is ERROR}
    values, _ = evaluate(lakegate, expression, {n: COLUMNS[n] for n in names}, {n: TYPES[n] for n in names}, failing)
    wrong = [(row, got, wanted) for row, got, wanted in zip(rows, values, expected, strict=True) if got != wanted]
    assert wrong[:5] == []
