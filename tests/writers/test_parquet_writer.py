"""Parquet files, as pyarrow and DuckDB read them."""

import math
import random

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from random_tables import as_csv, random_table


def chunks(path, column=0):
    metadata = pq.read_metadata(path)
    return [metadata.row_group(group).column(column) for group in range(metadata.num_row_groups)]


def assert_statistics_hold(path):
    file = pq.ParquetFile(path)
    for group in range(file.num_row_groups):
        for position, values in enumerate(file.read_row_group(group).columns):
            statistics = file.metadata.row_group(group).column(position).statistics
            least, greatest = (bound.as_py() for bound in pc.min_max(values).values())
            assert statistics.null_count == values.null_count
            if least is None:
                assert not statistics.has_min_max
            elif isinstance(least, str | bytes):
                assert statistics.min <= least and greatest <= statistics.max
                assert statistics.min[:10] == least[:10] and statistics.max[:10] == greatest[:10]
            else:
                assert (statistics.min, statistics.max) == (least, greatest)


def write_column(convert, values, declared="text"):
    table = pa.table({"v": values, "row": range(len(values))})
    return convert(as_csv(table), "out.parquet", source={"columns": {"v": declared}})


@pytest.mark.parametrize(
    ("n_rows", "n_distinct", "null_share", "slice_bytes", "compression"),
    [
        (1, 1, 0, 1 << 24, "default"),
        (3000, 1, 1, 1 << 24, "snappy"),
        (3000, 3000, 0.3, 2000, "snappy"),
        (3000, 2, 0.99, 1 << 24, "none"),
        (20000, 5, 0.0001, 1 << 24, "snappy"),
        (20000, 700, 0.2, 3 << 20, "none"),
        (20000, 20000, 0, 1 << 24, "snappy"),
    ],
)
def test_every_type_reads_back(convert, n_rows, n_distinct, null_share, slice_bytes, compression):
    table, columns = random_table(n_rows, n_distinct, null_share)
    env = {"LAKEGATE_SLICE_BYTES": str(slice_bytes)}
    path = convert(as_csv(table), "out.parquet", source={"columns": columns}, env=env, compression=compression)

    assert pq.read_table(path).equals(table)
    assert duckdb.read_parquet(str(path)).arrow().read_all().cast(table.schema).equals(table)
    assert_statistics_hold(path)
    assert chunks(path)[0].compression == ("UNCOMPRESSED" if compression == "none" else "SNAPPY")


def test_no_rows_give_the_schema_in_the_forms_that_spark_reads(convert):
    forms = {
        "int8": ("INT32", "INT_8"),
        "decimal(9,2)": ("INT32", "DECIMAL"),
        "decimal(18,2)": ("INT64", "DECIMAL"),
        "decimal(19,2)": ("FIXED_LEN_BYTE_ARRAY", "DECIMAL"),
        "text": ("BYTE_ARRAY", "UTF8"),
        "date": ("INT32", "DATE"),
        "timestamp": ("INT64", "TIMESTAMP_MICROS"),
    }
    columns = dict(zip("abcdefg", forms, strict=True))
    path = convert(",".join(columns) + "\n", "out.parquet", source={"columns": columns})

    assert pq.read_table(path).num_rows == 0
    stored = duckdb.execute("select type, converted_type from parquet_schema(?)", [str(path)]).fetchall()
    assert stored[1:] == list(forms.values())


def test_a_field_that_is_always_null_is_text(convert):
    path = convert("a\n1\n2\n", "out.parquet", steps=[{"expression": {"b": "(NULL)"}}])
    assert pq.read_table(path)["b"].equals(pa.chunked_array([[None, None]], pa.string()))


def test_a_dictionary_is_kept_only_where_it_pays(convert):
    path = convert("few,many\n" + "".join(f"v{i % 5000},v{i}\n" for i in range(40000)), "out.parquet")
    assert [chunks(path, column)[0].has_dictionary_page for column in (0, 1)] == [True, False]


@pytest.mark.parametrize(("n_rows", "few", "many"), [(8000, 4000, 40000), (200000, 30000, 500000)])
def test_numbers_keep_a_dictionary_only_where_it_pays(convert, n_rows, few, many):
    dice = random.Random(1)
    table = pa.table({f"of_{n}": [dice.randrange(n) for _ in range(n_rows)] for n in (few, many)})
    path = convert(as_csv(table), "out.parquet")
    assert pq.read_table(path).equals(table)
    assert [chunks(path, column)[0].has_dictionary_page for column in (0, 1)] == [True, False]


@pytest.mark.parametrize("declared", ["int64", "text"])
def test_values_after_a_dictionary_fills_up_are_kept(convert, declared):
    numbers = [i % 3 if i < 20000 else None if i % 7 == 0 else i for i in range(120000)]
    values = pa.array(numbers).cast(pa.string() if declared == "text" else pa.int64())
    path = write_column(convert, values, declared)

    assert chunks(path)[0].has_dictionary_page
    assert pq.read_table(path)["v"].combine_chunks().equals(values)
    assert duckdb.read_parquet(str(path)).arrow().read_all()["v"].combine_chunks().equals(values)
    assert_statistics_hold(path)


def test_pages_that_do_not_shrink_read_back(convert):
    dice = random.Random(1)
    values = [dice.getrandbits(63) for _ in range(200000)]
    assert pq.read_table(write_column(convert, values, "int64"))["v"].to_pylist() == values


@pytest.mark.parametrize(
    ("value", "least", "greatest"),
    [
        ("a" * 64, "a" * 64, "a" * 64),
        ("a" * 65, "a" * 64, "a" * 63 + "b"),
        ("a" * 63 + "€", "a" * 63, "a" * 62 + "b"),
        ("a" * 63 + "\x7fz", "a" * 63 + "\x7f", "a" * 63 + "\x80"),
        ("a" + "\U0010ffff" * 20, "a" + "\U0010ffff" * 15, "b"),
        ("a" + "\ud7ff" * 30, "a" + "\ud7ff" * 21, "b"),
        ("\U0010ffff" * 20, None, None),
    ],
    ids=range(7),
)
def test_long_text_gets_short_valid_bounds(convert, value, least, greatest):
    statistics = chunks(write_column(convert, [value]))[0].statistics
    assert (statistics.min, statistics.max) == (least, greatest)


def test_a_filter_still_finds_nan(convert):
    path = write_column(convert, [1.0, math.nan, 2.0], "double")
    assert duckdb.execute("select row from read_parquet(?) where v > 5", [str(path)]).fetchall() == [(1,)]


def test_bounds_of_zero_cover_both_signs(convert):
    statistics = chunks(write_column(convert, [0.0], "double"))[0].statistics
    assert (str(statistics.min), str(statistics.max)) == ("-0.0", "0.0")


def test_small_slices_are_gathered_in_order_whatever_the_threads(convert):
    n_rows = 60000
    text = "row,pad\n" + "".join(f"{i},{i:x>100}\n" for i in range(n_rows))
    steps = [{"filter": "row % 50 = 0 OR (row >= 30000 AND row < 45000)"}]
    env = {"LAKEGATE_SLICE_BYTES": str(1 << 20)}
    one, two = (convert(text, f"{n}.parquet", steps=steps, env=env | {"LAKEGATE_THREADS": n}) for n in "12")

    assert one.read_bytes() == two.read_bytes()
    assert pq.read_table(one)["row"].to_pylist() == [i for i in range(n_rows) if i % 50 == 0 or 30000 <= i < 45000]
    assert len(chunks(one)) <= 3


def test_large_slices_are_row_groups_whatever_the_threads(convert):
    table, columns = random_table(20000, 700, 0.2)
    options = {"source": {"columns": columns}}
    env = {"LAKEGATE_SLICE_BYTES": str(2 << 20)}
    one, two = (convert(as_csv(table), f"{n}.parquet", env=env | {"LAKEGATE_THREADS": n}, **options) for n in "12")
    assert one.read_bytes() == two.read_bytes()
    assert len(chunks(one)) > 1


def test_appending_is_refused_and_the_file_is_kept(convert):
    path = convert("a\n1\n", "out.parquet")
    before = path.read_bytes()
    assert "if_exists: overwrite" in convert("a\n2\n", "out.parquet", if_exists="append", status=2)
    assert path.read_bytes() == before


@pytest.mark.parametrize("codec", ["gzip", "zstd", "lz4", "brotli"])
def test_every_codec_reads_back(convert, codec):
    table, columns = random_table(2000, 700, 0.2)
    path = convert(as_csv(table), "out.parquet", source={"columns": columns}, compression=codec)
    assert pq.read_table(path).equals(table)
    assert duckdb.read_parquet(str(path)).arrow().read_all().cast(table.schema).equals(table)
    assert chunks(path)[0].compression.startswith(codec.upper())


def test_what_a_format_lacks_is_refused(convert):
    assert "cannot be compressed with xz" in convert("a\n1\n", "out.parquet", compression="xz", status=2)
    assert "nanoseconds is for Parquet" in convert("a\n1\n", "out.csv", nanoseconds=True, status=2)


def test_a_wide_table_gets_row_groups_longer_than_its_slices(convert):
    table = pa.table({f"c{column}": pa.array(range(column, column + 3000)) for column in range(300)})
    env = {"LAKEGATE_SLICE_BYTES": str(1 << 20)}
    path = convert(as_csv(table), "out.parquet", env=env)
    assert len(chunks(path)) == 1
    assert pq.read_table(path).equals(table)
