"""The published examples of the language, the manual's list of functions, and the limits."""

import re

import pytest
from expression_runs import numbered, run, show

from harness.paths import REPO, SHARED

TABLE = (REPO / "mapping/expr/functions.c").read_text().split("functions[] =")[1]
FUNCTIONS = set(re.findall(r'^    \{"(\w+)"', TABLE, re.MULTILINE))
EXAMPLES = SHARED / "reference/expression-cases.tsv"


def read_examples():
    if not EXAMPLES.exists():
        yield pytest.param("", "", marks=pytest.mark.skip(reason=f"the examples are not at {EXAMPLES}"))
        return
    for line in EXAMPLES.read_text(encoding="utf-8").splitlines()[1:]:
        expression, expected, _ = line.split("\t")
        if set(re.findall(r"(\w+)\(", re.sub("'.*?'", "", expression.upper()))) <= FUNCTIONS:
            yield pytest.param(expression, expected, id=expression)


def run_one(lakegate, expression):
    return run(lakegate, [{"expression": {"Result": expression}}], numbered({"n": [1]}), {})


@pytest.mark.parametrize(("expression", "expected"), list(read_examples()))
def test_published_example(lakegate, expression, expected):
    done, table = run_one(lakegate, expression)
    assert done.returncode == {"INVALID": 2, "ABORT": 1, "ERROR": 1}.get(expected, 0), done.stderr
    if table is None:
        assert ("in.csv:2: " in done.stderr) == (expected != "INVALID")
        assert ("set max_errors" in done.stderr) == (expected == "ERROR")
        return
    values = table["Result"].to_pylist()
    if expected == "NULL" or expected.startswith("'"):
        assert show(values[0]) == expected
    else:
        assert not isinstance(values[0], str) and float(values[0]) == pytest.approx(float(expected), rel=1e-12)


def test_the_manual_has_every_function():
    manual = (REPO / "docs/expressions.md").read_text()
    assert FUNCTIONS and not {name for name in FUNCTIONS if f"`{name}(" not in manual}


LARGE = {
    "nested IIF": ("IIF(n = 0, 0.5, " * 490 + "7" + ")" * 490, 7),
    "long OR": (" OR ".join(f"n = {k}" for k in range(5000, 0, -1)), True),
    "long IN": (f"IN(n, {', '.join(map(str, range(20000)))})", True),
    "long ||": (f"LENGTH({' || '.join(['n'] * 2000)})", 2000),
}
TOO_LARGE = {
    "brackets": ("(" * 100000 + "1" + ")" * 100000, "500 levels deep"),
    "signs": ("NOT " * 50000 + "1", "500 levels deep"),
    "sums": ("+".join(["n"] * 50000), "500 levels deep"),
    "calls": (" OR ".join(["n = 1"] * 20000), "more than 10000 calls"),
    "text": ("'" + "x" * 300000 + "'", "longer than 256 KiB"),
}


@pytest.mark.parametrize("name", LARGE)
def test_a_large_expression_runs(lakegate, name):
    done, table = run_one(lakegate, LARGE[name][0])
    assert table is not None, done.stderr
    assert table["Result"].to_pylist() == [LARGE[name][1]]


@pytest.mark.parametrize("name", TOO_LARGE)
def test_an_expression_past_a_limit_is_refused(lakegate, name):
    done, _ = run_one(lakegate, TOO_LARGE[name][0])
    assert done.returncode == 2 and TOO_LARGE[name][1] in done.stderr
