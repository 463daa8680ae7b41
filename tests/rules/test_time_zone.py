"""time_zone, judged by Python's zoneinfo."""

import datetime as dt
import random
from zoneinfo import ZoneInfo

import pyarrow.parquet as pq
import pytest


def load(lakegate, zone, times, *steps, status=0, **fields):
    (lakegate.folder / "in.csv").write_text("\n".join(["t", *map(str, times)]) + "\n")
    spec = {
        "time_zone": zone,
        "source": {"path": "./in.csv", "columns": {"t": "timestamp"}},
        "steps": [*steps, *([{"expression": fields}] if fields else [])],
        "target": {"path": "./out.parquet", "if_exists": "overwrite"},
    }
    done = lakegate.run_spec(spec, status=status)
    return done.stderr if status else pq.read_table(lakegate.folder / "out.parquet").to_pydict()


def utc(times):
    return [time.astimezone(dt.UTC) for time in times]


@pytest.mark.parametrize("name", ["Europe/Oslo", "Europe/Dublin", "America/Sao_Paulo", "Australia/Lord_Howe"])
def test_text_and_expressions_keep_to_the_zones_clocks(lakegate, name):
    zone, chance = ZoneInfo(name), random.Random(5)
    seconds = [*range(1514764800, 1546300800, 1800), *(chance.randrange(-(10**9), 4 * 10**9) for _ in range(3000))]
    times = [dt.datetime.fromtimestamp(second, zone) for second in seconds]
    clocks = [f"{time:%F %T}" for time in times]
    earlier = utc(time.replace(fold=0) for time in times)
    assert load(lakegate, name, clocks)["t"] == earlier

    table = load(
        lakegate,
        name,
        utc(times),
        clock="TO_CHAR(t, 'YYYY-MM-DD HH24:MI:SS')",
        read="TO_DATE(clock, 'YYYY-MM-DD HH24:MI:SS')",
        iso="TO_CHAR(t)",
        day="TRUNC(t)",
        minute="TRUNC(t, 'MI')",
    )
    assert table["clock"] == clocks and table["read"] == earlier
    assert table["iso"] == [time.isoformat().replace("+00:00", "Z") for time in times]
    assert table["day"] == utc(dt.datetime.combine(time.date(), dt.time(), zone) for time in times)
    assert table["minute"] == utc(time.replace(second=0) for time in times)


@pytest.mark.parametrize("literal", ["'2026-07-01'", "'2026-07-01 00:00:00'", "'2026-06-30T22:00:00Z'"])
def test_a_literal_is_compared_on_the_zones_clocks(lakegate, literal):
    times = ["2026-06-30T21:59:59Z", "2026-06-30T22:00:00Z"]
    kept = load(lakegate, "Europe/Oslo", times, {"filter": f"t >= {literal}"})["t"]
    assert kept == [dt.datetime.fromisoformat(times[1])]


def test_a_time_that_the_clocks_skip_is_a_bad_row(lakegate):
    assert "skip that time" in load(lakegate, "Europe/Oslo", ["2026-03-29 02:30:00"], status=1)
    skipped = "TO_DATE('2026-03-29 02:30:00')"
    assert "skip that time" in load(lakegate, "Europe/Oslo", ["2026-01-01 00:00:00"], x=skipped, status=1)


@pytest.mark.parametrize(
    ("last", "shown"),
    [("2026-06-30 22:30:00", "2026-07-01 00:30:00"), ("2026-10-25 01:30:00", "2026-10-25 02:30:00+01:00")],
)
def test_last_run_time_is_the_same_instant_in_any_zone(lakegate, last, shown):
    lakegate.run("state", "spec", "--set", f"LastRunTime={last}")
    table = load(lakegate, "Europe/Oslo", [f"{last}Z"], same="t = $LastRunTime", shown="$LastRunTime")
    assert (table["same"], table["shown"]) == ([True], [shown])


@pytest.mark.parametrize("name", ["Europe/Olso", "Europe", "XYZ", "UTC+2", "+02:00", "/etc/localtime", "../UTC"])
def test_an_unknown_zone_is_an_error(lakegate, name):
    assert f'no time zone is named "{name}"' in load(lakegate, name, [], status=2)


def test_a_name_stamp_is_on_the_zones_clocks(lakegate):
    (lakegate.folder / "in.csv").write_text("a\n1\n")
    target = {"path": "./out/%d-%H.csv", "handle_special_characters": True}
    zone = ZoneInfo("Pacific/Kiritimati")
    before = dt.datetime.now(zone)
    lakegate.run_spec({"time_zone": zone.key, "source": "./in.csv", "target": target})
    (file,) = (lakegate.folder / "out").iterdir()
    assert file.stem in {f"{time:%d-%H}" for time in (before, dt.datetime.now(zone))}
