"""Records and cells are found alike by every kind of vector, however the file is sliced."""

import csv
import io
import json
import random

import pytest

VECTORS = ["none", "avx2", "best"]
PIECES = ["a", "bc", "é", "日本", "😀", " ", ",", ";", '"', '""', "\n", "\r\n", "\r", "\\", "x" * 70]


def settings(vectors="best", slice_bytes=1 << 20):
    return {"LAKEGATE_VECTORS": vectors, "LAKEGATE_SLICE_BYTES": str(slice_bytes), "LAKEGATE_THREADS": "3"}


def as_rows(table):
    return [[cell or "" for cell in row.values()] for row in table.to_pylist()]


def random_cell(rng, delimiter, escape):
    text = "".join(rng.choices(PIECES, k=rng.randrange(5)))
    if escape:
        return "".join("\\" + c if c in f'"\\{delimiter}' else c for c in text.replace("\r", "")).join('""')
    if text.startswith('"') or set(text) & {delimiter, "\r", "\n"} or rng.random() < 0.2:
        return text.replace('"', '""').join('""')
    return text  # Any quotes in it are strays.


@pytest.mark.parametrize("vectors", VECTORS)
@pytest.mark.parametrize("seed", range(8))
def test_random_files_read_as_python_reads_them(reader, vectors, seed):
    rng = random.Random(seed)
    delimiter, width, escape = rng.choice(",;\t"), rng.randint(1, 6), "\\" if seed % 4 == 3 else None
    lines = [delimiter.join(f"c{i}" for i in range(width + 1))]
    for row in range(2500):
        cells = [random_cell(rng, delimiter, escape) for _ in range(width)]
        cells.insert(rng.randint(0, width), str(row))
        lines.append(delimiter.join(cells))
    text = "".join(line + rng.choice(["\n", "\r\n", "\r"]) for line in lines[:-1]) + lines[-1]
    expected = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, escapechar=escape))[1:]

    keys = {"infer_types": False} | ({"escape": escape} if escape else {})
    for slice_bytes in (rng.randint(200, 700), 1 << 20):
        assert as_rows(reader.table(text, settings(vectors, slice_bytes), **keys)) == expected

    ragged_line = len(io.StringIO(text, newline="").readlines()) + 1
    assert f"in.csv:{ragged_line}: the row has 1 field," in reader.error(
        text + "\nx", env=settings(vectors, 999), **keys
    )


@pytest.mark.parametrize("slice_bytes", [1, 2, 3, 7])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_slices_may_cut_through_anything(reader, slice_bytes, encoding):
    text = 'Report\r\n\r\na;b\r\n"x\r\n""y";1\r\né€;2\r\n"two\r\nlines"\r\nTotal\r\n\r\n'
    keys = {} if encoding == "utf-8-sig" else {"encoding": encoding}
    columns = reader.columns(text.encode(encoding), settings(slice_bytes=slice_bytes), header=3, footer_rows=2, **keys)
    assert columns == {"a": ['x\r\n"y', "é€"], "b": [1, 2]}


def test_a_record_may_be_longer_than_a_slice_and_the_sample(reader):
    long = "line,\n" * 400_000
    assert reader.columns(f'a,b\n"{long}",1\nx,2\n', settings(slice_bytes=4096)) == {"a": [long, "x"], "b": [1, 2]}


def test_wide_rows(reader):
    names = [f"c{i}" for i in range(3000)]
    rows = [[f"v{row}.{i}" for i in range(3000)] for row in range(100)]
    assert as_rows(reader.table("\n".join(map(",".join, [names, *rows])))) == rows


def test_limits_are_named(reader):
    assert "limit of 32768 fields" in reader.error("a," * 40_000 + "a\n")
    assert "in.csv:2: the row has more than the limit" in reader.error("a,b\n" + "," * 200_000 + "\n")
    assert "in.csv:3: the row or footer that starts here is longer" in reader.error('a,b\n1,2\n3,"' + "x" * (90 << 20))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('a,b\n"x\ny",1\n2,"open\n3,4\n', "in.csv:4: a quote in the row that starts here is never closed"),
        ('"a,b\n1,2\n', "in.csv:1: a quote in the row that starts here is never closed"),
        ('a,b\n1,"open\n2,"x"\n', "in.csv:2: text follows the closing quote of field 2"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "in.csv:3: the row has 3 fields, not 2"),
        ("a,b,c\n1,x,\n2,Smith, J,\n3,y,\n", "in.csv:3: the row has 4 fields, not 3"),
        ("a,b\n1,2,3\n4,5,6\n", "in.csv:2: the row has 3 fields, not 2"),
        (b"a,b\n1,x\n2,caf\xe9\n", "in.csv:3: the byte 0xE9 is not UTF-8 text\n  set encoding"),
        (b"a,b\n" + b"1,x\n" * 300_000 + b"2,\xed\xa0\x80\n", "in.csv:300002: the byte 0xED"),
        ("a,b\n1,2\n".encode("utf-16"), "encoding"),
        ("a,b\n1,2\n".encode("utf-16-le"), "encoding"),
    ],
    ids=lambda value: value[-40:] if isinstance(value, str) else "bytes",
)
def test_a_malformed_file_names_its_line(reader, content, message):
    assert message in reader.error(content)


def test_the_public_corpus(reader, shared):
    folder = shared / "corpus/csv"
    answers = sorted((folder / "expected").glob("*.json"))
    assert answers
    for answer in answers:
        table = reader.table((folder / f"{answer.stem}.csv").read_bytes(), infer_types=False)
        assert table.to_pylist() == json.loads(answer.read_text()), answer.stem


@pytest.mark.parametrize(
    ("name", "encoding", "keys", "rows"),
    [
        ("fivethirtyeight_partisan_lean_STATES", "utf-8-sig", {}, slice(1, None)),
        ("utf-16le_encoded", "utf-16", {"encoding": "utf-16"}, slice(1, None)),
        ("excel_pasting", "utf-8", {}, slice(4, None)),
    ],
)
def test_real_files(reader, shared, name, encoding, keys, rows):
    content = (shared / f"corpus/csv/real-world/{name}.csv").read_bytes()
    expected = list(csv.reader(io.StringIO(content.decode(encoding), newline="")))[rows]
    assert as_rows(reader.table(content, infer_types=False, **keys)) == [row for row in expected if any(row)]
