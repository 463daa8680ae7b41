"""Parameters in paths and options."""

import json

import pytest


def run_to(lakegate, name, *args, **parameters):
    (lakegate.folder / "in.csv").write_text("a\n1\n")
    done = lakegate.run_spec(
        {"parameters": parameters, "source": "./in.csv", "target": f"./out/{name}"}, "--json", *args
    )
    return [file.name for file in (lakegate.folder / "out").iterdir()], json.loads(done.stdout)["parameters"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("$day$x.csv", "007x.csv"),
        ("$$day.csv", "007.csv"),
        ("a${$day}b.csv", "a007b.csv"),
        ("$$DAY.csv", "007.csv"),
        ("${$}day${$}.csv", "$day$.csv"),
        ("$5 or $.csv", "$5 or $.csv"),
    ],
)
def test_any_spelling_finds_the_parameter(lakegate, name, expected):
    assert run_to(lakegate, name, day="007")[0] == [expected]


def test_the_command_line_beats_the_default_and_needs_no_declaration(lakegate):
    files, final = run_to(lakegate, "$$a-$$b.csv", "--param", "$$a=x=y", "--param", "b=2", a="default")
    assert (files, final) == (["x=y-2.csv"], {"a": "x=y", "b": "2"})


def test_a_value_is_not_expanded_again(lakegate):
    assert run_to(lakegate, "$$a.csv", a="$$b", b="no")[0] == ["$$b.csv"]
