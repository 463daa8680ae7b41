"""Reading and writing fixed-width files."""

import pytest

WIDTHS = {"id": 4, "name": 6, "qty": 5}
HEADER = "  idname    qty\n"
ROWS = "   1Åse😀     10\n   2Bo\n   3         -7\n"
COLUMNS = {"id": [1, 2, 3], "name": ["Åse😀", "Bo", None], "qty": [10, None, -7]}
FILES = {
    "header": HEADER + ROWS,
    "titles": "Stock report for all depots, 2024\n\n" + HEADER + ROWS,
    "rule": HEADER + "--- ----- -----\n" + ROWS,
    "windows": "\ufeff" + (HEADER + ROWS + "\n").replace("\n", "\r\n"),
    "padded": (HEADER + ROWS).replace("\n", " " * 20 + "\n"),
    "no line ends": "\ufeff" + "".join(line.ljust(15) for line in (HEADER + ROWS).splitlines()),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("widths", [WIDTHS, list(WIDTHS.values())], ids=["named", "listed"])
def test_a_file_reads_alike_however_it_is_saved(reader, name, widths):
    assert reader.columns(FILES[name], {"LAKEGATE_SLICE_BYTES": "2"}, widths=widths) == COLUMNS


def test_a_file_with_no_header_loses_no_row(reader):
    assert reader.columns(ROWS, widths=WIDTHS) == COLUMNS
    assert "header: 0" in reader.error(ROWS, widths=[4, 6, 5])
    assert reader.columns(ROWS, widths=[4, 6, 5], header=0, columns={"id": "int64"})["id"] == [1, 2, 3]


def test_text_past_the_last_width_is_a_bad_row(reader):
    assert "in.csv:4: the row has 16 characters" in reader.error(ROWS + "   4Di       100\n", widths=WIDTHS)


def test_a_file_with_no_line_ends_must_end_with_a_whole_record(reader):
    assert "the row has 14 characters" in reader.error(FILES["no line ends"][:-1], widths=WIDTHS)


def write(lakegate, content, status=0, **keys):
    (lakegate.folder / "in.csv").write_text(content)
    done = lakegate.run_spec({"source": "./in.csv", "target": {"path": "./out.txt", **keys}}, status=status)
    return done.stderr if status else (lakegate.folder / "out.txt").read_text()


def test_numbers_go_right_and_rows_append(lakegate, reader):
    content, rows = 'name,id,qty\nÅse😀,1,10\n,"",\n', "   1Åse😀     10\n" + " " * 15 + "\n"
    assert write(lakegate, content, widths=WIDTHS) == HEADER + rows
    assert write(lakegate, content, widths=WIDTHS, if_exists="append") == HEADER + rows * 2
    assert "cannot append" in write(lakegate, content, 2, widths=[6, 4, 5], if_exists="append")
    assert reader.columns(HEADER + rows, widths=WIDTHS)["id"] == [1, None]


def test_records_may_be_written_with_no_line_ends(lakegate):
    assert write(lakegate, "a,b\n1,x\n2,y\n", widths=[2, 2], header=False, line_end="none") == " 1x  2y "


@pytest.mark.parametrize(("value", "problem"), [("abcd", "has 4 characters"), ('"a\nb"', "holds a line end")])
def test_a_value_that_does_not_fit_is_never_cut(lakegate, value, problem):
    assert problem in write(lakegate, f"a,b\n1,{value}\n", 1, widths=[2, 3])
    assert not (lakegate.folder / "out.txt").exists()
