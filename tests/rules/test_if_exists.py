"""What becomes of a target that is already there, on every kind of store."""

import pytest


@pytest.fixture
def load(lakegate, lake):
    lake.put("in.csv", "id,name\n1,new\n")

    def run(status=0, **target):
        return lakegate.run_spec(
            {"source": lake.path("in.csv"), "target": {"path": lake.path("a/b/out.csv"), **target}}, status=status
        )

    return run


@pytest.mark.parametrize("if_exists", ["fail", "overwrite", "append"])
def test_a_missing_target_is_created_with_its_folders(lake, load, if_exists):
    load(if_exists=if_exists)
    assert lake.get("a/b/out.csv") == b"id,name\n1,new\n"
    assert lake.list() == ["a/b/out.csv", "in.csv"]


def test_the_default_is_fail_so_nothing_is_replaced_unasked(lake, load):
    lake.put("a/b/out.csv", "old")
    assert "already exists; to replace it set if_exists: overwrite" in load(status=1).stderr
    assert lake.get("a/b/out.csv") == b"old"


def test_overwrite_replaces(lake, load):
    lake.put("a/b/out.csv", "a much longer old file")
    load(if_exists="overwrite")
    assert lake.get("a/b/out.csv") == b"id,name\n1,new\n"


def test_append_writes_no_second_header(lake, load):
    lake.put("a/b/out.csv", "id,name\n0,old")
    load(if_exists="append")
    load(if_exists="append")
    assert lake.get("a/b/out.csv") == b"id,name\n0,old\n1,new\n1,new\n"


def test_append_refuses_different_columns(lake, load):
    lake.put("a/b/out.csv", "id,city\n0,old\n")
    assert "city" in load(status=2, if_exists="append").stderr
    assert lake.get("a/b/out.csv") == b"id,city\n0,old\n"


def test_a_late_bad_row_leaves_the_old_target_although_blocks_went_up(lakegate, lake):
    lake.put("in.csv", "n\n" + "1234567\n" * 20_000 + "x\n")
    lake.put("out.csv", "old")
    source = {"path": lake.path("in.csv"), "columns": {"n": "int32"}}
    target = {"path": lake.path("out.csv"), "if_exists": "overwrite", "block_size": "16KiB"}
    done = lakegate.run_spec({"source": source, "target": target}, status=1, env={"LAKEGATE_SLICE_BYTES": "16384"})
    assert f"{lake.path('in.csv')}:20002: " in done.stderr
    assert (lake.list(), lake.get("out.csv")) == (["in.csv", "out.csv"], b"old")
