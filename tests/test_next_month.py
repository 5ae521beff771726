"""A model reads later files, and other libraries' readings of them, as it read the first."""

import csv
import io
import json
import subprocess
import sys
from datetime import date

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from helpers import compiled

import dtree_rules as dt
from dtree_rules.cli import main
from dtree_rules.errors import DtreeError
from dtree_rules.tables import annotated

COLUMNS = {
    "codes": ["01234", "98765", "04321"],
    "booleans": ["TRUE", "FALSE"],
    "booleans among words": ["TRUE", "FALSE", "maybe"],
    "digits among words": ["1", "2.50", "more"],
    "commas": ["1.234", "0,5", "1,234", "NA"],
    "points": ["1,234", "0.5", "1.234", "?"],
    "minus last": ["1,50-", "1,50", "1.000,00-"],
    "shares": ["5%", "50%"],
    "day first": ["03/04/2026", "04/03/2026", "31/01/2026"],
    "ISO": ["2026-03-04 10:00:00", "2026-03-04 11:00:00", ""],
    "times": ["09:30:00", "17:00:00"],
    "spellings": [" red", "green ", "Blue"],
    "None": ["None", "Some"],
    "declared": ["-999", "-5", "7"],
}


def text(cells, *more):
    return "".join(f"{cell};{i}\n" for cell, i in [("x", "y"), *zip(cells, more, strict=True)])


def readings(path):
    yield path
    yield pd.read_csv(path, sep=";")
    yield pd.read_csv(path, sep=";", dtype=str, keep_default_na=False)
    yield pl.read_csv(path, separator=";")
    yield pyarrow.csv.read_csv(path, parse_options=pyarrow.csv.ParseOptions(delimiter=";"))


@pytest.mark.parametrize("name", COLUMNS)
def test_every_reading_of_each_row_gets_its_answer(save, tmp_path, name):
    cells = COLUMNS[name]
    labels = [f"class {i}" for i in range(len(cells))]
    path = save(text(cells, *labels))
    dt.save(dt.grow(dt.read_table(path, missing=["-999"]), "y"), tmp_path / "model.json")
    model = dt.load(tmp_path / "model.json")
    for data in readings(path):
        assert dt.predict(model, data).tolist() == labels
    for cell, label in zip(cells, labels, strict=True):
        alone = save(f"extra;x\nz;{cell}\n", "next.csv")
        # Alone, the thousands in 1.234 are lost on a library that takes it for a float.
        for data in [alone] if (name, cell) == ("commas", "1.234") else readings(alone):
            assert dt.predict(model, data).tolist() == [label]


def test_a_table_that_was_read_by_its_own_looks_is_read_again(save):
    model = dt.grow(save(text(["1.234", "0,5", "2"], "high", "low", "low")), "y")
    assert dt.predict(model, dt.read_table(save("x\ty\n1.234\t?\n"))).tolist() == ["high"]


@pytest.mark.parametrize("name", ["shares", "day first", "commas"])
def test_a_column_made_categorical_after_reading_is_known_again(save, name):
    labels = list("abcd"[: len(COLUMNS[name])])
    path = save(text(COLUMNS[name], *labels))
    assert dt.predict(dt.id3(dt.read_table(path), "y", categorical="x"), path).tolist() == labels


@pytest.mark.parametrize("name", ["codes", "booleans", "commas", "day first", "times"])
def test_a_wholly_empty_column_is_missing(save, name):
    model = dt.grow(save(text(COLUMNS[name], *"abcd"[: len(COLUMNS[name])])), "y")
    for data in readings(save("x;z\n;1\n")):
        assert dt.predict(model, data).tolist() == [dt.classify(model, {"x": None})]


def test_a_new_spelling_is_known_in_files_but_python_rows_agree_with_classify(save):
    model = dt.grow(save(text(["red", "blue", "blue"], "a", "b", "b")), "y")
    assert dt.predict(model, save("x\nRED\n")).tolist() == ["a"]
    assert dt.predict(model, [{"x": "RED"}]).tolist() == [dt.classify(model, {"x": "RED"})] == ["b"]


@pytest.mark.parametrize(
    ("first", "later", "cause"),
    [
        (["13/04/2026", "01/01/2026"], "x;z\n04/13/2026;1\n", "date_order="),
        (["2026-01-01", "2026-01-02"], "x;z\n2026-01-01;1\nsoon;1\n", "'soon'"),
        (["$1", "$2"], "x;z\n€1;1\n", "'€1'"),
        (["1,5", "2"], "x,z\n1.234,1\n", "decimal="),
    ],
)
def test_a_file_that_is_written_another_way_is_refused(save, first, later, cause):
    model = dt.grow(save(text(first, "a", "b")), "y")
    with pytest.raises(DtreeError, match=f"'x'.*{cause}"):
        dt.predict(model, save(later))


def test_codes_that_a_library_made_alike_are_refused(save):
    path = save(text(["01", "001"], "a", "b"))
    with pytest.raises(DtreeError, match="'001' or '01'"):
        dt.predict(dt.grow(path, "y"), pd.read_csv(path, sep=";"))


def test_the_target_of_a_later_file_is_read_as_the_first_was(save):
    rows = [f"{x};{'yes' if x % 2 else 'no'};${x}\n" for x in range(4)]
    path = save("x;y;price\n" + "".join(rows))
    later = save(path.read_text().replace("yes", "YES").replace(";no", ";No"), "later.csv")
    for target, other, task in [("y", "price", None), ("price", "y", "regression")]:
        tree = dt.grow(path, target, ignore=other, task=task)
        assert dt.prune(tree, later) == tree


def test_dates_that_the_first_format_held_as_labels_are_still_labels(save):
    path = save(text(["03/04/2026", "2026-01-01"], "a", "b"))
    dt.save(dt.grow({"x": ["03/04/2026", "2026-01-01"]}, ["a", "b"]), saved := save("", "m.json"))
    saved.write_text(json.dumps(json.loads(saved.read_text()) | {"version": 1}))
    assert dt.predict(dt.load(saved), path).tolist() == ["a", "b"]


@pytest.mark.parametrize("labels", [["-a", "b"], [False, True], [3, 7], [0.5, 1.5]], ids=str)
def test_the_command_keeps_every_cell_across_batches(save, tmp_path, monkeypatch, labels):
    monkeypatch.setattr(annotated, "_CELLS_AT_ONCE", 1)
    monkeypatch.chdir(tmp_path)
    dt.save(dt.grow({"x": [0, 1]}, labels), "m.json")
    rows = [[f"{i:05}", f" {i % 2}.0", 'a "b",\nc' * (i % 3)] for i in range(5000)]
    csv.writer(written := io.StringIO()).writerows([["id", "x", "Rule"], *rows])
    save(written.getvalue())
    for out in ("out.csv", "out.parquet"):
        assert main(["predict", "m.json", "table.csv", "-o", out]) == 0
    with (tmp_path / "out.csv").open(newline="") as file:
        header, *found = csv.reader(file)
    assert [row[:3] for row in found] == rows
    assert [row[3] for row in found] == [str(x).replace("-", "'-") for x in labels] * 2500
    table = pq.read_table("out.parquet").to_pydict()
    assert (list(table), header[-1]) == (header, "rule_")
    assert repr(table["prediction"]) == repr(labels * 2500)
    assert table["rule_"] == [1, 2] * 2500


def test_the_command_keeps_the_types_of_parquet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dt.save(dt.grow({"x": [0, 1]}, [0.5, 1.5]), "m.json")
    frame = pl.DataFrame({"x": [1, None], "tags": [["a"], []], "on": [True, False]})
    for rows in (frame, frame.clear()):
        rows.write_parquet("in.parquet")
        assert main(["predict", "m.json", "in.parquet", "-o", "out.parquet"]) == 0
        assert pl.read_parquet("out.parquet").select(frame.columns).equals(rows)


def test_a_late_fault_leaves_no_output(save, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(annotated, "_CELLS_AT_ONCE", 1)
    monkeypatch.chdir(tmp_path)
    dt.save(dt.grow({"x": [0, 1]}, ["a", "b"]), "m.json")
    save("x\n" + "1\n" * 5000 + "many\n")
    for out in ([], ["-o", "out.csv"]):
        assert main(["predict", "m.json", "table.csv", *out]) == 1
        printed = capsys.readouterr()
        assert (printed.out, "'many'" in printed.err) == ("", True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.json", "table.csv"]


def test_the_command_does_not_overwrite_its_standard_input(save, tmp_path):
    dt.save(dt.grow({"x": [0, 1]}, ["a", "b"]), model := tmp_path / "m.json")
    with (path := save("x\n1\n")).open() as file:
        command = [sys.executable, "-m", "dtree_rules", "predict", model, "-", "-o", path]
        result = subprocess.run(command, stdin=file, capture_output=True, check=False)
    assert (b"it is an input" in result.stderr, path.read_text()) == (True, "x\n1\n")


@pytest.mark.parametrize(
    ("cells", "declared", "marker"),
    [
        (["1", "9"], "-999", -999),
        (["1", "9"], "(999)", -999),
        (["1", "9"], "-9 999", -9999),
        (["1", "9"], "-inf", float("-inf")),
        (["1,5", "9,5"], "-9,5", -9.5),
        (["13/01/2026", "14/01/2026"], "31/12/1900", date(1900, 12, 31)),
    ],
)
def test_a_declared_marker_is_missing_everywhere(save, cells, declared, marker):
    path = save(text([*cells, declared], "low", "high", "high"))
    model = dt.grow(dt.read_table(path, missing=[declared]), "y")
    stored = duckdb.from_arrow(pyarrow.table({"x": [marker]}))
    assert {
        dt.classify(model, {"x": marker}),
        compiled(model)({"x": marker}),
        *dt.predict(model, np.array([[marker]])),
        *dt.predict(model, stored).select("prediction").fetchall()[0],
    } == {"high"}


def test_models_that_declare_different_markers_are_not_called_equivalent(save):
    path = save(text(["1", "9"], "low", "high"))
    with pytest.raises(DtreeError, match="only one model takes 99 as missing"):
        dt.equivalent(dt.grow(path, "y"), dt.grow(dt.read_table(path, missing=["99"]), "y"))


def test_percentages_that_a_workbook_stores_as_fractions_are_refused(save, tmp_path):
    model = dt.grow(save(text(["10%", "80%"], "low", "high")), "y")
    pd.DataFrame({"x": [0.1, 0.8]}).to_excel(path := tmp_path / "next.xlsx", index=False)
    with pytest.raises(DtreeError, match="Save the sheet as CSV"):
        dt.predict(model, path)
