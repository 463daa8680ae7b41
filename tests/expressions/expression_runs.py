"""Runs expressions through the lakegate command, and reads the results back with pyarrow."""

import datetime
import decimal
import json

import pyarrow.parquet as pq

ERROR = type("Rejected", (), {"__repr__": lambda _: "ERROR"})()
ROW = "row_number"


def write_csv(path, columns):
    """`columns` maps names to cells: None is NULL."""

    def cell(value):
        text = "" if value is None else str(value)
        return '"' + text.replace('"', '""') + '"' if value == "" or set(text) & set(',"\n ') else text

    rows = [columns, *zip(*columns.values(), strict=True)]
    path.write_text("".join(",".join(map(cell, row)) + "\n" for row in rows), encoding="utf-8")


def run(lakegate, steps, columns, types, *, parameters=(), settings=None):
    """The finished command, and its table if it made one. `steps` is a list, or YAML text that starts on line 2."""
    write_csv(lakegate.folder / "in.csv", columns)
    output = lakegate.folder / "out.parquet"
    output.unlink(missing_ok=True)
    rest = {"source": {"path": "./in.csv", "delimiter": ",", "header": 1, "columns": types}, "target": "./out.parquet"}
    rest |= settings or {}
    if isinstance(steps, str):
        spec = lakegate.write_spec(f"steps:\n{steps}\n" + "".join(f"{k}: {json.dumps(v)}\n" for k, v in rest.items()))
    else:
        spec = lakegate.folder / "spec.json"
        spec.write_text(json.dumps({"steps": steps} | rest, ensure_ascii=False), encoding="utf-8")
    done = lakegate.run("run", spec.name, *(f"--param={pair}" for pair in parameters), status=None)
    return done, pq.read_table(output) if done.returncode == 0 else None


def numbered(columns):
    return {ROW: range(len(next(iter(columns.values()), [0])))} | columns


def only(columns, rows):
    return {name: [cells[row] for row in rows] for name, cells in columns.items()}


def evaluate(lakegate, expression, columns, types, failing, **options):
    """An expression's value on each row, and its Arrow type. Of the rows in `failing`, some are tried alone."""
    columns = numbered(columns)
    steps = [{"expression": {"Result": expression}}]
    for row in sorted(failing)[:8]:
        done, _ = run(lakegate, steps, only(columns, [row]), types, **options)
        assert done.returncode == 1 and 'in.csv:2: field "Result": ' in done.stderr, (row, done.stderr)

    sound = only(columns, [row for row in columns[ROW] if row not in failing])
    done, table = run(lakegate, steps, sound, types, **options)
    assert table is not None, done.stderr
    values = dict(zip(table[ROW].to_pylist(), table["Result"].to_pylist(), strict=True))
    return [values.get(row, ERROR) for row in columns[ROW]], table["Result"].type


def show(value):
    """A value as case files write it."""
    if value is None or isinstance(value, bool):
        return {None: "NULL", True: "TRUE", False: "FALSE"}[value]
    if isinstance(value, str):
        return f"'{value}'"
    if isinstance(value, decimal.Decimal):
        return f"{value:f}"
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=None).isoformat(" ")
    return str(value)
