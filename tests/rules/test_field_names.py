"""The three modes of field_names."""

import csv
import json

import pyarrow.parquet as pq
import pytest


def names_written(lakegate, header, mode=None, steps=()):
    with open(lakegate.folder / "in.csv", "w", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([header, ["a b$"] * len(header)])
    spec = {"source": {"path": "./in.csv", "header": 1, "delimiter": ","}, "steps": steps, "target": "./out.parquet"}
    done = lakegate.run_spec(spec | ({"field_names": mode} if mode else {}), "--json")
    table = pq.read_table(lakegate.folder / "out.parquet")
    assert all(column.to_pylist() == ["a b$"] for column in table.columns), "values are never altered"
    return table.column_names, json.loads(done.stdout)["renames"]


def test_sanitize_is_the_default_and_replaces_one_for_one(lakegate):
    names, _ = names_written(lakegate, ["Unit Price ($)", "Größe", "  padded\t", "名前", "a😀b", "1st", "Item #"])
    assert names == ["Unit_Price____", "Größe", "padded", "名前", "a_b", "1st", "Item__"]


def test_preserve_replaces_only_its_list_and_an_odd_first_character(lakegate):
    listed = ".+-=~`!$%^&*()[]{}'\\\";:/?,<>|\t\r\n"
    names, _ = names_written(lakegate, ["Item #", "a@b·c", "#1", f"x{listed}y"], "preserve")
    assert names == ["Item #", "a@b·c", "_1", "x" + "_" * len(listed) + "y"]


def test_keep_passes_names_unchanged(lakegate):
    header = ["Unit Price ($)", " a.b ", "😀"]
    assert names_written(lakegate, header, "keep") == (header, [])


def test_an_empty_name_becomes_its_position(lakegate):
    assert names_written(lakegate, ["a", "", " ", "b"])[0] == ["a", "Field_2", "Field_3", "b"]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (["a b", "a_b", "a-b"], ["a_b_1", "a_b", "a_b_2"]),
        (["id", "ID", "Id"], ["id", "ID_1", "Id_2"]),
        (["x", "x", "x_1"], ["x", "x_2", "x_1"]),
        (["é", "É"], ["é", "É_1"]),
    ],
)
def test_collisions_get_suffixes_and_a_clean_name_keeps_its_own(lakegate, header, expected):
    assert names_written(lakegate, header)[0] == expected


def test_every_rename_is_in_the_status(lakegate):
    _, renames = names_written(lakegate, ["a b", "c"], steps=[{"expression": {"New one": "LTRIM(c)"}}])
    assert renames == [{"from": "a b", "to": "a_b"}, {"from": "New one", "to": "New_one"}]


def test_preserved_names_work_in_expressions(lakegate):
    steps = [{"expression": {"Copy #": "item# || ''"}}, {"filter": "\"Copy #\" = 'a b$'"}]
    assert names_written(lakegate, ["Item#"], "preserve", steps)[0] == ["Item#", "Copy #"]


def test_a_bare_name_may_hold_signs_and_matches_in_any_case(lakegate):
    steps = [{"expression": {"x": "LOWER(A_@$#·＠＄＿＃1)"}}]
    assert names_written(lakegate, ["a_@$#·＠＄＿＃1"], "keep", steps)[0] == ["a_@$#·＠＄＿＃1", "x"]


def test_preserved_names_are_the_same_in_steps_target_columns_previews_and_every_format(lakegate):
    (lakegate.folder / "in.csv").write_text("Item #,b\n1,2\n")
    spec = {"field_names": "preserve", "source": "./in.csv", "steps": [{"filter": '"Item #" > 0'}]}
    for name in ("out.csv", "out.parquet"):
        lakegate.run_spec(spec | {"target": {"path": f"./{name}", "columns": {"Item #": "int64"}}})
    assert (lakegate.folder / "out.csv").read_text() == "Item #\n1\n"
    assert pq.read_table(lakegate.folder / "out.parquet").to_pydict() == {"Item #": [1]}
    assert lakegate.run("preview", "spec.yaml", "--format", "csv").stdout.startswith("Item #,b\n")
