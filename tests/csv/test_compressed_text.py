"""Text sources that are gzip or zstd."""

import gzip

import pyarrow as pa
import pytest

N = 120_000
TEXT = ("id,name\n" + "".join(f"{i},né {i}\n" for i in range(N))).encode()
CODECS = {"gzip": lambda data: gzip.compress(data, 1), "zstd": lambda data: pa.compress(data, "zstd", asbytes=True)}


@pytest.mark.parametrize("codec", CODECS)
def test_many_members_read_as_one_file(reader, codec):
    content = b"".join(CODECS[codec](piece) for piece in (TEXT[:1001], b"", TEXT[1001:]))
    columns = reader.columns(content, {"LAKEGATE_SLICE_BYTES": "70001"}, compression=codec)
    assert columns == {"id": list(range(N)), "name": [f"né {i}" for i in range(N)]}


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("slice_bytes", ["1", "7"])
def test_expanding_comes_before_the_encoding(reader, codec, slice_bytes):
    content = CODECS[codec]("a,b\n1,é😀\n".encode("utf-16"))
    env = {"LAKEGATE_SLICE_BYTES": slice_bytes}
    assert reader.columns(content, env, compression=codec, encoding="UTF-16") == {"a": [1], "b": ["é😀"]}


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("text", [TEXT, TEXT[:100]], ids=["large", "small"])
def test_a_file_that_is_cut_short_fails(reader, codec, text):
    assert f"in.csv: the file is not {codec}, or is cut" in reader.error(CODECS[codec](text)[:-1], compression=codec)


def test_a_wrong_checksum_fails(reader):
    content = bytearray(gzip.compress(TEXT, 1))
    content[-6] ^= 1
    assert "damaged" in reader.error(content, compression="gzip")


@pytest.mark.parametrize("codec", CODECS)
def test_compressed_bytes_under_a_plain_name_say_which_key_to_set(reader, codec):
    assert f"compression: {codec}" in reader.error(CODECS[codec](TEXT))


def test_the_name_tells_each_files_codec(lakegate):
    folder = lakegate.folder / "in"
    folder.mkdir()
    (folder / "a.CSV.GZ").write_bytes(gzip.compress(b"n\n1\n") + bytes(100))
    (folder / "b.csv.zst").write_bytes(CODECS["zstd"](b"n\n2\n"))
    (folder / "c.csv").write_bytes(b"n\n3\n")
    lakegate.run_spec({"source": "./in/", "target": "./out.csv"})
    assert (lakegate.folder / "out.csv").read_text() == "n\n1\n2\n3\n"
