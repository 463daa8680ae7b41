"""Runs the files in cases/. Each line of a case is a keyword and its text:

case    what it shows
eval    an expression, or
yaml    a line of the spec's steps; the first is line 2
given   name[:type] = value | value | ...
param   name=value
set     a top-level key of the spec: its value
expect  the expression's value on each row; ERROR for a row error
type    its type, as pyarrow names it
field   name = value | value | ..., for each field of the output, in order
error   a part of the message with which the run fails
"""

import collections
from pathlib import Path

import pytest
from expression_runs import evaluate, numbered, run, show

KEYWORDS = {"case", "eval", "yaml", "given", "param", "set", "expect", "type", "field", "error"}


def read_cases():
    for path in sorted((Path(__file__).parent / "cases").glob("*.case")):
        cases = []
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            keyword, text = line[:7].strip(), line[7:]
            if keyword == "case":
                cases.append((collections.defaultdict(list), f"{path.name}:{number}: {text}"))
            if keyword:
                assert keyword in KEYWORDS, f"{path}:{number}"
                cases[-1][0][keyword].append(text)
        yield from (pytest.param(case, id=name) for case, name in cases)


def read_given(lines):
    columns, types = {}, {}
    for line in lines:
        head, values = line.split(" = ", 1)
        name, _, type_name = head.partition(":")
        columns[name] = [None if value == "NULL" else value.strip("'") for value in values.split(" | ")]
        if type_name:
            types[name] = type_name
    return columns, types


@pytest.mark.parametrize("case", list(read_cases()))
def test_case(lakegate, case):
    columns, types = read_given(case["given"])
    options = {"parameters": case["param"], "settings": dict(line.split(": ") for line in case["set"])}
    steps = "\n".join(case["yaml"]) or [{"expression": {"Result": case["eval"][0]}}]
    assert case["error"] or case["expect"] or case["field"]

    if case["expect"]:
        failing = {row for row, value in enumerate(case["expect"][0].split(" | ")) if value == "ERROR"}
        values, result_type = evaluate(lakegate, case["eval"][0], columns, types, failing, **options)
        assert [" | ".join(map(show, values))] == case["expect"]
        assert case["type"] in ([], [str(result_type)])
    if case["field"]:
        done, table = run(lakegate, steps, columns, types, **options)
        assert table is not None, done.stderr
        fields = [f"{name} = {' | '.join(map(show, values))}" for name, values in table.to_pydict().items()]
        assert fields == case["field"]
    if case["error"]:
        done, table = run(lakegate, steps, numbered(columns), types, **options)
        assert table is None
        for part in case["error"]:
            assert part in done.stderr
