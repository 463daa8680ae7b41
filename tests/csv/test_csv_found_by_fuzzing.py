"""Inputs that once broke the reader."""


def test_a_totals_row_before_an_unclosed_quote_is_not_taken_for_the_last(lakegate):
    (lakegate.folder / "in.csv").write_text('item,n\na,1\nTotal,2.5\nb,"3' + "3" * 200)
    spec = {"source": "./in.csv", "target": "./out.parquet"}
    done = lakegate.run_spec(spec, status=1, env={"LAKEGATE_SLICE_BYTES": "32"})
    assert "in.csv:4: a quote in the row that starts here is never closed" in done.stderr
