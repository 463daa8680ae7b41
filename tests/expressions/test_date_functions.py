"""Date arithmetic against Python's calendar and zoneinfo, on seeded moments that crowd around changes of the clocks."""

import calendar
import datetime as dt
import random
from zoneinfo import ZoneInfo

from expression_runs import run

ZONE = ZoneInfo("Europe/Oslo")
CHANGES = [dt.datetime(2026, 3, 29, 1, tzinfo=dt.UTC), dt.datetime(2026, 10, 25, 1, tzinfo=dt.UTC)]
SECONDS = {"HH": 3600, "MI": 60, "SS": 1}


def clock(instant):
    return instant.astimezone(ZONE).replace(tzinfo=None, fold=0)


def moved(instant, reading):
    return instant if reading == clock(instant) else reading.replace(tzinfo=ZONE).astimezone(dt.UTC)


def add(instant, unit, n):
    if unit in SECONDS:
        return instant + dt.timedelta(seconds=n * SECONDS[unit])
    reading = clock(instant)
    if unit == "DD":
        return moved(instant, reading + dt.timedelta(days=n))
    year, month = divmod(reading.year * 12 + reading.month - 1 + n * {"YYYY": 12, "Q": 3, "MM": 1}[unit], 12)
    return moved(instant, reading.replace(year, month + 1, min(reading.day, calendar.monthrange(year, month + 1)[1])))


def part(instant, unit):
    at = clock(instant)
    parts = {"YYYY": at.year, "Q": (at.month + 2) // 3, "MM": at.month, "DD": at.day}
    return (parts | {"HH": at.hour, "MI": at.minute, "SS": at.second})[unit]


MODELS = {
    "ADD_TO_DATE(t, unit, n)": add,
    "ADD_TO_DATE(t, 'DD', n)": lambda t, unit, n: add(t, "DD", n),
    "GET_DATE_PART(t, unit)": lambda t, unit, n: part(t, unit),
    "SET_DATE_PART(t, unit, GET_DATE_PART(t, unit))": lambda t, unit, n: t,
    "DATE_DIFF(ADD_TO_DATE(t, 'MI', n * 30), t, 'HH')": lambda t, unit, n: n / 2,
    "DATE_COMPARE(ADD_TO_DATE(t, 'SS', n), t)": lambda t, unit, n: (n > 0) - (n < 0),
    "LAST_DAY(t)": lambda t, unit, n: add(t, "DD", calendar.monthrange(*clock(t).timetuple()[:2])[1] - clock(t).day),
    "FROM_EPOCH(DATE_DIFF(t, '1970-01-01T00:00:00Z', 'MS'), 'MS')": lambda t, unit, n: t,
}


def test_dates_agree_with_python_in_a_zone(lakegate):
    rng = random.Random(5)
    spans = [rng.choice([7200, 3 * 86400, 10**8]) for _ in range(4500)]
    columns = {
        "t": [rng.choice(CHANGES) + dt.timedelta(seconds=rng.randrange(-span, span)) for span in spans],
        "unit": rng.choices(["YYYY", "Q", "MM", "DD", *SECONDS], k=len(spans)),
        "n": [rng.randrange(-7, 8) for _ in spans],
    }
    steps = [{"expression": {f"r{i}": expression for i, expression in enumerate(MODELS)}}]
    done, table = run(lakegate, steps, columns, {"t": "timestamp"}, settings={"time_zone": ZONE.key})
    assert table is not None, done.stderr
    rows = list(zip(*columns.values(), strict=True))
    for i, (expression, model) in enumerate(MODELS.items()):
        pairs = zip(rows, table[f"r{i}"].to_pylist(), strict=True)
        assert [(row, got) for row, got in pairs if got != model(*row)][:3] == [], expression
