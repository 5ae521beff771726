"""Parquet, JSON, workbooks and standard input give the table that CSV gives."""

import gzip
import json
import subprocess
import sys
import tempfile
from datetime import UTC, date, datetime, time
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from helpers import contents

from dtree_rules.errors import DtreeError
from dtree_rules.tables import as_table, read_table

COLUMNS = {
    "city": ["Orléans", None, 'a "b", c'],
    "zip": ["01234", "98765", None],
    "size": [1.234, None, -20.0],
    "Size": [3, 1, None],
    "a/b~": [True, None, False],
    "day": [date(2026, 3, 4), None, date(1969, 1, 1)],
    "at": [time(17, 30), time(1, 2, 3), None],
}


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        forms = {date: "yyyy-mm-dd", time: "hh:mm:ss"}
        forms = {kind: book.add_format({"num_format": form}) for kind, form in forms.items()}
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for i, row in enumerate(rows):
                for j, cell in enumerate(row):
                    sheet.write(i, j, cell, forms.get(type(cell)))
    return path


WRITERS = {
    "CSV": pl.DataFrame.write_csv,
    "Parquet": pl.DataFrame.write_parquet,
    "JSON Lines": pl.DataFrame.write_ndjson,
    "JSON": pl.DataFrame.write_json,
    "Excel": lambda frame, path: workbook(path, Data=[frame.columns, *frame.rows()], Blank=[]),
}
every_format = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


@every_format
@pytest.mark.parametrize("repeats", [1, 900])
def test_every_format_gives_the_same_table_under_any_name(tmp_path, write, repeats):
    frame = pl.DataFrame({name: cells * repeats for name, cells in COLUMNS.items()})
    write(frame, plain := tmp_path / "plain")
    (odd := tmp_path / "http:[x]*?k=v.gz").write_bytes(plain.read_bytes())
    (packed := tmp_path / "packed").write_bytes(gzip.compress(plain.read_bytes()))
    for path in (plain, odd, packed):
        assert contents(read_table(path)) == contents(as_table(frame))


@pytest.mark.parametrize("form", ["Parquet", "JSON Lines", "Excel"])
def test_a_decimal_comma_in_text_leaves_real_numbers_alone(tmp_path, form):
    frame = pl.DataFrame({"real": [1.234], "text": ["1.234"], "other": ["0,5"]})
    WRITERS[form](frame, path := tmp_path / "table")
    with pytest.raises(DtreeError, match="decimal="):
        read_table(path)
    assert contents(read_table(path, decimal=",")) == {
        "real": [1.234],
        "text": [1234],
        "other": [0.5],
    }


def test_the_types_of_parquet_read_as_arrow_reads_them(tmp_path):
    moment = datetime(1969, 12, 31, 23, 59, 58, 700_000, UTC)
    table = pa.table(
        {
            "single": pa.array([0.1, float("inf")], pa.float32()),
            "exact": [Decimal("0.3"), None],
            "huge": pa.array([2**63 + 1, 1], pa.uint64()),
            "zoned": pa.array([moment, None], pa.timestamp("us", "Asia/Tokyo")),
            "naive": pa.array([moment.replace(tzinfo=None), None], pa.timestamp("ns")),
            "nested": [{"a": [1], "b": 2}, None],
            "coded": pa.array(["b", "a"]).dictionary_encode(),
        }
    )
    pq.write_table(table, path := tmp_path / "table.parquet")
    found = read_table(path, ignore="nested")
    assert contents(found) == contents(as_table(table, ignore="nested"))
    assert (found["zoned"].utc, found["naive"].utc) == (True, False)


def test_a_key_that_some_records_lack_is_optional(save):
    records = [{"a": 1}] * 3000 + [{"b": 2**53 + 1, "a": None}]
    table = read_table(save("\n".join(map(json.dumps, records))))
    assert [(column.name, column.optional) for column in table.columns] == [
        ("a", False),
        ("b", True),
    ]
    assert table["b"].categories == (2**53 + 1,)


def test_a_very_long_line_is_still_seen_to_be_utf8(save):
    records = [{"x": "纹理é" * 9}] * 60_000
    assert read_table(save(json.dumps(records, ensure_ascii=False)))["x"].categories == (
        "纹理é" * 9,
    )


def test_one_of_several_sheets_must_be_chosen(tmp_path):
    rows = [[], [None, "Sales"], [None, "x", "y"], [None, 1, "a"]]
    path = workbook(tmp_path / "book.xlsx", Notes=[["Read me"]], Data=rows)
    with pytest.raises(DtreeError, match=r"'Notes', 'Data'.*sheet="):
        read_table(path)
    with pytest.raises(DtreeError, match="Did you mean 'Data'"):
        read_table(path, sheet="data")
    for options in ({"sheet": "Data"}, {"sheet": 2}, {"sheet": "2", "skip": 2}):
        assert contents(read_table(path, **options)) == {"x": [1], "y": ["a"]}


def test_a_cell_merged_down_holds_for_each_of_its_rows(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B2:C2", "Sales")
        sheet.write_column("C3", ["x", 1, 2, 3])
        sheet.write("B3", "region")
        sheet.merge_range("B4:B5", "north")
    assert contents(read_table(path)) == {"region": ["north", "north", None], "x": [1, 2, 3]}


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"PAR1\x15" + bytes(99), {}, "cannot be read"),
        ('{"a": 1}\n{"a": \n', {}, "Malformed JSON"),
        ('{"a": 1}\n[1]\n', {}, "must be a JSON object"),
        ('{"a": 1, "a": 2}\n', {}, "named 'a'"),
        ("{}\n", {}, "0 keys"),
        ('{"a": 1}\n', {"skip": 1}, "skip= does not apply"),
        ("a,b\n1,2\n", {"sheet": 1}, "sheet= does not apply"),
    ],
)
def test_a_bad_file_is_refused(save, content, options, cause):
    with pytest.raises(DtreeError, match=cause):
        read_table(save(content), **options)


def test_parquet_comes_through_standard_input_with_no_frame_library(tmp_path):
    pl.DataFrame(COLUMNS).write_parquet(path := tmp_path / "table.parquet")
    script = """
import sys
sys.modules.update(pandas=None, polars=None, pyarrow=None)
from dtree_rules import read_table
print(len(table := read_table("-")), table["day"].clock)
"""
    command = [sys.executable, "-c", script]
    result = subprocess.run(command, input=path.read_bytes(), capture_output=True, check=True)
    assert result.stdout.split() == [b"3", b"date"]


def test_no_copy_of_the_data_is_left_behind(save, tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    table = read_table(save(gzip.compress(b"x,y\r\n1,a\r\n")))
    assert (len(table), list(folder.iterdir())) == (1, [])


def test_a_hidden_sheet_is_read_only_if_it_is_named(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["x", 1])
        (lists := book.add_worksheet("lists")).write_column(0, 0, ["y", 2])
        lists.hide()
    assert contents(read_table(path)) == {"x": [1]}
    assert contents(read_table(path, sheet="lists")) == {"y": [2]}
