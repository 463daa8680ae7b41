"""Functions of text and bytes over several batches, against Python's own."""

import base64
import hashlib
import random
import re
import uuid
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

MODELS = {
    "MD5(s)": lambda s: hashlib.md5(s.encode()).hexdigest(),
    "SHA256(s)": lambda s: hashlib.sha256(s.encode()).hexdigest(),
    "CRC32(s)": lambda s: zlib.crc32(s.encode()),
    "ENC_BASE64(s)": lambda s: base64.b64encode(s.encode()).decode(),
    "DEC_BASE64(ENC_BASE64(s))": str.encode,
    "REVERSE(s)": lambda s: s[::-1],
    "REPLACESTR(1, s, 'ab', 'ø', '<€>')": lambda s: re.sub("ab|ø", "<€>", s),
    "REPLACECHR(0, s, 'Øb', NULL)": lambda s: re.sub("(?i)[øb]", "", s),
    r"REG_REPLACE(s, '(\w)(\d*)', '$2$1$1')": lambda s: re.sub(r"(\w)(\d*)", r"\2\1\1", s),
    r"REG_EXTRACT(s, '.*?(\d+).*')": lambda s: (found := re.search(r"\d+", s)) and found[0],
    "REG_MATCH(s, '.*a.')": lambda s: bool(re.fullmatch(".*a.", s)),
    "REG_MATCH(s, s)": lambda s: True,
}


def compute(lakegate, texts, expressions):
    pq.write_table(pa.table({"s": texts}), lakegate.folder / "in.parquet")
    fields = "".join(f"    f{i}: >-\n      {expression}\n" for i, expression in enumerate(expressions))
    spec = lakegate.write_spec(f"source: ./in.parquet\ntarget: ./out.parquet\nsteps:\n- expression:\n{fields}")
    lakegate.run("run", spec.name)
    return [column.to_pylist() for column in pq.read_table(lakegate.folder / "out.parquet").columns[1:]]


@pytest.mark.parametrize("distinct", [20, 5000])
def test_functions_agree_with_python(lakegate, distinct):
    chance = random.Random(distinct)
    pool = ["".join(chance.choices("abBøØ€😀 12", k=chance.randrange(70))) for _ in range(distinct)]
    texts = chance.choices([*pool, "", None], k=7000)
    for (expression, model), values in zip(MODELS.items(), compute(lakegate, texts, MODELS), strict=True):
        assert values == [None if text is None else model(text) for text in texts], expression


def test_random_values_differ_on_every_row(lakegate):
    numbers, names = compute(lakegate, ["a"] * 5000, ["RAND() * 1", "LOWER(UUID_STRING(UUID4()))"])
    assert len(set(numbers)) == len(set(names)) == 5000
    assert 0 <= min(numbers) < 0.01 and 0.99 < max(numbers) < 1
    assert all(uuid.UUID(name).version == 4 and str(uuid.UUID(name)) == name for name in names)


def test_every_row_of_a_failing_dictionary_entry_is_rejected(lakegate):
    slow = "a" * 60 + "!b"
    pq.write_table(pa.table({"s": [slow, "ab", slow, "x", "ab", slow]}), lakegate.folder / "in.parquet")
    spec = lakegate.write_spec(
        "source: ./in.parquet\ntarget: ./out.parquet\nmax_errors: 3\n"
        "steps:\n- expression:\n    s: REG_EXTRACT(s, '(a+)+b')\n"
    )
    lakegate.run("run", spec.name)
    assert pq.read_table(lakegate.folder / "out.parquet")["s"].to_pylist() == ["a", None, "a"]
