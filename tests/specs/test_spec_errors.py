"""A wrong spec says what and where."""

import pytest

HEAD = "source: ./in.csv\ntarget: ./out.csv\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "stepz: []", 'spec.yaml:3:1: unknown key "stepz" in a spec; did you mean steps?'),
        (HEAD + "field_names: preserv", 'spec.yaml:3:14: field_names cannot be "preserv"; did you mean preserve?'),
        (HEAD + "memory: lots", 'spec.yaml:3:9: memory: "lots" is not a size'),
        (HEAD + "source: ./b.csv", 'spec.yaml:3:1: "source" is given twice'),
        (HEAD + "steps:\n  - filtre: a > 1", 'spec.yaml:4:5: unknown key "filtre" in a step; did you mean filter?'),
        (HEAD + "steps:\n  filter: a > 1", 'spec.yaml:4:3: steps must be a list: put "- "'),
        (HEAD + "steps:\n  - filter: a > 1\n    fields: {}", "spec.yaml:5:5: this step is already a filter"),
        (HEAD + "steps:\n\t- filter: a", "spec.yaml:4:1: not valid YAML"),
        (HEAD + "---\nname: x", "spec.yaml:3:1: a second document"),
        ("source: ./in.csv", 'a spec needs "target"'),
        ("", 'a spec needs "source"'),
        ("source: ./in.csv\ntarget: ./out.xlsx", "spec.yaml:2:9: the name of"),
        ("source: ./in.csv\ntarget: {path: ./out.parquet, delimiter: ;}", "delimiter is for text files"),
        ("source: ./in.csv\ntarget: ./$$day.csv", 'spec.yaml:2:9: the parameter "day" has no value'),
        (HEAD + "steps: " + "[" * 100 + "]" * 100, "nested more than 64 deep"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "500000 values"),
        (HEAD + "#" * (4 << 20), "larger than the limit"),
    ],
    ids=lambda value: value[-40:],
)
def test_a_wrong_spec_exits_2_and_writes_nothing(lakegate, text, message):
    (lakegate.folder / "in.csv").write_text("a\n1\n")
    assert message in lakegate.run_spec(text, status=2).stderr
    assert not list(lakegate.folder.glob("out.*"))


def test_a_spec_saved_on_windows_reads_the_same(lakegate):
    (lakegate.folder / "in.csv").write_text("a\n1\n2\n")
    lakegate.run_spec("\ufeff" + (HEAD + "steps:\n  - filter: a > 1\n").replace("\n", "\r\n"))
    assert (lakegate.folder / "out.csv").read_text() == "a\n2\n"
