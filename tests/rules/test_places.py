"""Odd names, sign-ins and proxies on the way to a mapping's files, and what it leaves behind."""

import io

import pyarrow.parquet as pq
import pytest

from harness.lakes import simulated_lake
from harness.squid import Squid

ROWS = "a\n1\n"


@pytest.mark.parametrize("name", ["r&d #1", "100% %41", "😀 é", "`~!@#$^&*-_=+()"])
def test_odd_characters_work_in_any_segment_of_a_source_and_a_target(lakegate, lake, name):
    lake.put(f"{name}/{name}.csv", ROWS)
    lakegate.run_spec({"source": lake.path(f"{name}/{name}.csv"), "target": lake.path(f"to {name}/{name}.csv")})
    assert lake.get(f"to {name}/{name}.csv").decode() == ROWS
    assert len(lake.list()) == 2


def test_a_file_many_times_the_budget_needs_no_tuning_and_leaves_nothing_in_tmp(lakegate, tmp_path):
    temporary = tmp_path / "tmp"
    temporary.mkdir()
    untouched = temporary.stat().st_mtime_ns
    (tmp_path / "in.csv").write_text("a,b\n" + f"1,{'x' * 97}\n" * 400_000)
    spec = {"memory": "8MiB", "source": "./in.csv", "target": "./out.parquet"}
    lakegate.run_spec(spec, env={"TMPDIR": str(temporary)})
    assert pq.read_metadata(tmp_path / "out.parquet").num_rows == 400_000
    assert temporary.stat().st_mtime_ns == untouched


def test_onelake_and_adls_in_one_mapping_may_use_the_same_kind_of_sign_in(lakegate, tmp_path):
    with simulated_lake(tmp_path, "adls", tls=True) as adls, simulated_lake(tmp_path, "onelake", tls=True) as fabric:
        lakegate.configure(
            lake=adls.connection() | {"auth": adls.server.client_secret_auth()}, fabric=fabric.connection()
        )
        adls.put("in.csv", ROWS)
        lakegate.run_spec({"source": adls.path("in.csv"), "target": fabric.path("out.csv", "fabric")})
        assert fabric.get("out.csv").decode() == ROWS


def test_a_proxy_with_a_login_carries_every_format_and_no_proxy_bypasses_it(lakegate, tmp_path):
    with (
        simulated_lake(tmp_path, "adls", tls=True) as direct,
        simulated_lake(tmp_path, "onelake", tls=True) as fabric,
        Squid(direct.server.endpoint, fabric.server.endpoint) as squid,
    ):
        lakegate.configure(
            lake=direct.connection() | {"proxy": squid.url, "no_proxy": "127.0.0.1"},
            fabric=fabric.connection() | {"proxy": squid.url},
        )
        direct.put("in.csv", ROWS)
        for name in ("out.csv", "out.parquet"):
            lakegate.run_spec({"source": direct.path("in.csv"), "target": fabric.path(name, "fabric")})
        log = squid.finish()
        assert fabric.get("out.csv").decode() == ROWS
        assert pq.read_table(io.BytesIO(fabric.get("out.parquet"))).to_pydict() == {"a": [1]}
    assert f"alice 200 CONNECT 127.0.0.1:{squid.ports[1]}" in log and f":{squid.ports[0]}" not in log
