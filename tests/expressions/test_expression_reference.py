"""The published examples of the language, the manual's list of functions, and the limits."""

import pytest
from expression_runs import numbered, run, show

from harness.paths import REPO, SHARED

EXAMPLES = SHARED / "reference/expression-cases.tsv"


def read_examples():
    if not EXAMPLES.exists():
        yield pytest.param("", "", marks=pytest.mark.skip(reason=f"the examples are not at {EXAMPLES}"))
        return
    for line in EXAMPLES.read_text(encoding="utf-8").splitlines()[1:]:
        expression, expected, _ = line.split("\t")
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


def test_the_page_of_functions_is_fresh(lakegate):
    page = lakegate.run("functions", "--markdown").stdout
    mend = "docs/functions.md is stale; run: build/lakegate functions --markdown > docs/functions.md"
    assert (REPO / "docs/functions.md").read_text(encoding="utf-8") == page, mend


def test_functions_are_listed_explained_and_suggested(lakegate):
    assert "\nLENGTH(text) counts characters\n" in lakegate.run("functions").stdout
    assert "A negative start counts from the end" in lakegate.run("functions", "substr").stdout
    assert "did you mean REG_MATCH" in lakegate.run("functions", "REGMATCH", status=2).stderr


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
