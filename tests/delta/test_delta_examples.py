"""The Delta mappings in examples/ do what their comments say."""

import shutil
from datetime import date

from harness import delta
from harness.jobs import drop, until, wait
from harness.paths import REPO


def test_late_and_resent_vendor_files_leave_one_row_for_each_order(lakegate, lakesim, onelake):
    example = REPO / "examples/vendor_orders"
    (lakesim.root / "raw/vendor").mkdir(parents=True)
    shutil.copy(example / "2026-03-01.csv", lakesim.root / "raw/vendor")
    table = onelake.add_item("Sales", "Main.Lakehouse") / "Tables/orders"
    lakegate.configure(lake=lakesim.connection(), fabric=onelake.connection())
    with lakegate.mount() as mount:
        drop(mount, (example / "spec.yaml").read_text(), "vendor_orders")
        for number, day in enumerate([None, "03", "02", "01"], 1):
            if day:
                (mount / "lake/raw/vendor/upload").write_bytes((example / f"2026-03-{day}.csv").read_bytes())
                (mount / "lake/raw/vendor/upload").rename(mount / f"lake/raw/vendor/sent-{number}.csv")
            run = mount / f"control/jobs/vendor_orders/{number}"
            until(run.exists)
            assert wait(run)[0] == 0
    rows = delta.read_folder(table).to_pylist()
    statuses = sorted((row["Order_ID"], row["Status"]) for row in rows)
    assert statuses == [(1, "shipped"), (2, "placed"), (3, "packed"), (4, "placed")]
    assert len(list(table.glob("_delta_log/*.json"))) == 3


def test_the_customer_history_keeps_each_version_once(lakegate):
    name = "customer_history"
    folder = shutil.copytree(REPO / "examples" / name, lakegate.folder / name, ignore=shutil.ignore_patterns("out"))
    for month in ["january", "february", "february", "january"]:
        lakegate.run("run", folder / "spec.yaml", "--param", f"Month={month}")
    table = delta.read_folder(folder / "out/dim_customer").drop_columns("As_Of")
    january, february = date(2026, 1, 31), date(2026, 2, 28)
    assert sorted(tuple(row.values()) for row in table.to_pylist()) == [
        ("Ada", "Leeds", february, None, True),
        ("Ada", "York", january, february, False),
        ("Bjørn", "Tromsø", january, None, True),
        ("Chen", "Perth", january, february, False),
        ("Dara", "Cork", february, None, True),
    ]
    assert len(list(folder.glob("out/dim_customer/_delta_log/*.json"))) == 2
