"""Files as people save them: each is read as the clean one, or refused with its cause."""

import csv
import gzip
import io
import pickle
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from helpers import contents, one_column
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from dtree_rules.errors import DtreeError
from dtree_rules.model.schema import Feature, Schema
from dtree_rules.tables import align, as_table, open_file, read_table

NAN = float("nan")
CLEAN = "city,size,sold\nOrléans,1.5,Yes\nBesançon,20,No\nSète,,Yes\n"
CONTENTS = {
    "city": ["Orléans", "Besançon", "Sète"],
    "size": [1.5, 20, None],
    "sold": ["Yes", "No", "Yes"],
}


UNTIDY = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "bars": CLEAN.replace(",", "|"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2).rstrip(),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "bare title": "Sales in 2025\n\n" + CLEAN,
    "padded title": "Sales in 2025,,\n,,\n" + CLEAN,
    "title with a comma": "Sales, 2025\n" + CLEAN.replace(",", ";"),
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n  \n"),
    "rows of delimiters": CLEAN.replace("\n", "\n,,\n,\n"),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
}


@pytest.mark.parametrize("content", UNTIDY.values(), ids=UNTIDY)
def test_an_untidy_file_reads_as_the_clean_one(save, content):
    assert contents(read_table(save(content))) == CONTENTS


@pytest.mark.parametrize("price", ["£{}", "{} €", "€{}.50"])
def test_a_currency_sign_shows_a_western_encoding(save, price):
    text = f"price,y\n{price.format(5)},a\n{price.format(6)},b\n"
    assert contents(read_table(save(text.encode("cp1252")))) == contents(read_table(save(text)))


def test_gbk(save):
    text = "颜色,天气,结果\n红色,晴天,喜欢\n绿色,下雨,不喜欢\n蓝色,多云,喜欢\n"
    assert contents(read_table(save(text.encode("gbk")))) == contents(read_table(save(text)))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_and_the_first_decimal_may_come_late(save, encoding):
    text = "x,word\n" + "1,an everyday English word\n" * 49_999 + "2.5,café crème\n"
    table = read_table(save(text.encode(encoding)))
    assert table["word"].categories[-1] == "café crème"
    assert table["x"].values[-1] == 2.5


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "NA", "?", " ", "n/a", "2.5"], [1.0, None, None, None, None, 2.5]),
        (["None", "NA", "some", ""], ["None", "NA", "some", None]),
        (["01234", "98765"], ["01234", "98765"]),
        (["Yes", "No"], ["Yes", "No"]),
        (["TRUE", "false", "NA", "True"], [True, False, None, True]),
        (["1e3", "-.5", "+2", "-inf"], [1000.0, -0.5, 2.0, -float("inf")]),
        (["1_000", "0x10", "~{ab~}"], ["1_000", "0x10", "~{ab~}"]),
        (["9007199254740993", "9007199254740992", "NA"], [2**53 + 1, 2**53, None]),
        (["1,234.5", "12"], [1234.5, 12.0]),
        (["1.234,5", "0,5"], [1234.5, 0.5]),
        (["1,234", "1,234,567"], [1234.0, 1234567.0]),
        (["1.234", "12"], [1.234, 12.0]),
        (["2", "4", "more"], ["2", "4", "more"]),
        (["", ""], [None, None]),
    ],
)
def test_what_a_column_means(save, cells, expected):
    assert repr(contents(read_table(save(one_column(cells))))["x"]) == repr(expected)


def test_decimals_are_correctly_rounded(save):
    random = np.random.default_rng(0)
    numbers = random.normal(size=2000) * 10.0 ** random.integers(-300, 300, 2000)
    cells = [*map(repr, numbers.tolist()), *(f"{x:.25e}" for x in numbers), "9007199254740993.01"]
    assert read_table(save(one_column(cells)))["x"].values.tolist() == list(map(float, cells))


@pytest.mark.parametrize(
    ("text", "with_point", "with_comma"),
    [("x\ty\n1,234\ta\n", 1234, 1.234), ("x;y\n1.234;a\n", 1.234, 1234)],
)
def test_a_doubtful_decimal_mark_is_asked_for(save, text, with_point, with_comma):
    path = save(text)
    with pytest.raises(DtreeError, match=r"'x'.*234.*decimal="):
        read_table(path)
    assert read_table(path, decimal=".")["x"].values[0] == with_point
    assert read_table(path, decimal=",")["x"].values[0] == with_comma
    assert read_table(path, categorical=["x"])["x"].categories == (text[4:9],)
    assert as_table(path, ignore=["x"]).names == ("y",)


def test_another_column_settles_the_decimal_mark(save):
    table = read_table(save("a;b;c\n1,234;1.234;0,5\n"))
    assert contents(table) == {"a": [1.234], "b": [1234], "c": [0.5]}


def test_a_slip_among_numbers_is_named(save):
    path = save(one_column([*range(20), "#DIV/0!", "-999"]))
    with pytest.raises(DtreeError, match=r"'x'.*#DIV/0!.*missing=.*categorical="):
        read_table(path)
    assert contents(read_table(path, missing=["#DIV/0!", -999]))["x"] == [*range(20), None, None]
    assert "#DIV/0!" in read_table(path, categorical="x")["x"].categories


def test_categorical_codes_are_numbers_as_in_pandas(save):
    assert as_table(save("x,y\n2,a\n1.0,b\n"), categorical=["x"])["x"].categories == (1, 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("\n \n,,\n", "empty"),
        ("a,b\n1,2\n3\n4,5\n", "Line 3 .*fewer"),
        ("a,b\n1\n", "Line 2 .*fewer"),
        ("a,b\n1,2,3\n4,5,6\n", "Line 2 .*more"),
        ('Title\na,b\n"two\nlines",2\n\n\n3,4,5\n6,7\n', "Line 7 .*more"),
        ("a,b\n" + "1,2\n" * 30_000 + "3\n", "Line 30,002"),
        ("x\n1,5\n2,5\n", "Line 2"),
        ("review\ngood\nslow, cold\nfine\n", "Line 3"),
        ("a,b,a\n1,2,3\n", "2 columns are named 'a'"),
        ("a,,c\n1,2,3\n", "Column 2 has no name"),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n", "Line 1 .*columns="),
        ("39,private,77516\n50,state,83311\n", "Line 1 .*columns="),
        ("2026-01-01,rain\n2026-01-02,sun\n", "Line 1 .*columns="),
        ("red,big,no\nred,small,yes\nblue,big,no\n", "Line 1 .*columns="),
        ('a,b\n1,"open\n2,x\n', "Line 2 .*quote="),
        ('a,b\n1,"\n2,x\n3,"\n', "1 rows if .* but 3 .*quote="),
        ('a,b\n"1,2",x\n"3,4",y\n', "decimal="),
        ("a;b\n1.5;x\n2,5;y\n", "holds numbers, but also"),
        (gzip.compress(CLEAN.encode())[:-9], "gzip"),
        (b"PK\x03\x04" + bytes(range(256)), "not a text file"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_bad_file_is_refused_in_one_line(save, content, cause):
    with pytest.raises(DtreeError, match=cause) as error:
        read_table(save(content))
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "ascii"},
        {"encoding": "nonesuch"},
        {"delimiter": "tab"},
        {"delimiter": '"'},
        {"quote": "<>"},
        {"decimal": ";"},
        {"skip": -1},
        {"columns": "abc"},
        {"columns": ["a", "b"]},
    ],
    ids=str,
)
def test_a_bad_option_is_named(save, options):
    with pytest.raises(DtreeError, match=f"{next(iter(options))}="):
        read_table(save(CLEAN), **options)


def test_a_path_is_never_a_pattern(save, tmp_path):
    save("x\n1\n", "a1.csv")
    assert contents(read_table(save("x\n2\n", "a[1].csv"))) == {"x": [2]}
    for absent in (tmp_path / "*.csv", tmp_path):
        with pytest.raises(DtreeError, match="Cannot read"):
            read_table(absent)


def test_options_say_where_the_table_is(save):
    expected = {"a": [1], "b": ["x"]}
    assert contents(read_table(save("1,x\n"), columns=["a", "b"])) == expected
    assert contents(read_table(save("a,b\n1,x\n"), columns=["a", "b"])) == expected
    assert contents(read_table(save("By,me\na,b\n1,x\n"), skip=1)) == expected
    assert contents(read_table(save("a b\n1 'x'\n"), delimiter=" ", quote="'")) == expected
    assert len(read_table(save("1,\n2,x\n"), columns=["a", "b"])) == 2
    assert read_table(save("0.5,0.7\n1,2\n"), skip=0).names == ("0.5", "0.7")
    assert read_table(save(",2024,2025\nx,1,2\n")).names == ("Unnamed: 0", "2024", "2025")


def test_a_quoted_empty_cell_is_a_row(save):
    assert contents(read_table(save('x\n1\n""\n\n2\n'))) == {"x": [1, None, 2]}


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.text("ab,;\t\"'\\#\n é纹", max_size=5), min_size=2, max_size=2)),
    st.sampled_from(",;\t|"),
)
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, pairs, delimiter):
    rows = [(f"r{i}", *pair) for i, pair in enumerate(pairs)]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("id", "x", "y"), *rows])
    path = tmp_path_factory.mktemp("csv") / "table.csv"
    path.write_bytes(text.getvalue().encode())
    found = open_file(path, quote='"').cells.sample
    assert list(found) == ["id", "x", "y"]
    assert [tuple(x or "" for x in row) for row in zip(*found.values(), strict=True)] == rows


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["a", "é", "", " ", "\t", '"a,"', '""', '"a""b"', ' "a"', 'a"'])))
def test_a_short_file_is_split_as_duckdb_splits_it(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("csv") / "table.csv"
    path.write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in pairwise(texts)), "utf-8")
    cells = open_file(path, delimiter=",", quote='"').cells
    assert cells.sample == cells.stored().sample


def test_quotes_in_a_tsv_may_be_ordinary(save):
    table = read_table(save('ham\t"Hi" she said\nspam\t"Win\n'), columns=["label", "text"])
    assert contents(table)["text"] == ['"Hi" she said', '"Win']


@pytest.mark.parametrize(
    ("name", "columns", "rows"),
    [("sms_spam.tsv", ["label", "text"], 5574), ("lenses.txt", list("abcde"), 24)],
)
def test_no_row_of_a_real_file_is_lost(shared, name, columns, rows):
    assert len(read_table(shared(name), columns=columns)) == rows


@pytest.mark.parametrize(
    "name", ["titanic.csv", "play_tennis.csv", "watermelon3.csv", "suite/heart-c.csv.gz"]
)
def test_a_real_file_reads_as_pandas_reads_it(shared, name):
    frame = pd.read_csv(shared(name)).replace(" +$", "", regex=True)  # we trim cells
    assert contents(read_table(shared(name))) == contents(as_table(frame))


@pytest.mark.parametrize(
    ("categories", "cells", "expected"),
    [
        (["1", "1.0", "x"], ["1.0", "1", "2", ""], [1, 0, -1, NAN]),
        (["TRUE", "maybe"], ["TRUE", "true"], [0, -1]),
        (["NA", "a"], ["NA", "1"], [0, -1]),
        (["a", "b"], ["", ""], [NAN, NAN]),
        ([" a", "b"], [" a", " b"], [0, 1]),
        ([False, True], ["TRUE", "0", "NA"], [1, 0, NAN]),
        ([1, 2], ["2.0", "3"], [1, -1]),
        ([1, "x"], ["1", "x", "y"], [0, 1, -1]),
        ([2**53, 2**53 + 1], [2**53 + 1, 2**53], [1, 0]),
        (None, ["007", "1.5"], [7, 1.5]),
        (None, ["NA", "?"], [NAN, NAN]),
    ],
)
def test_a_file_is_read_in_the_light_of_the_schema(save, categories, cells, expected):
    feature = Feature("x", "category", categories) if categories else Feature("x", "number")
    path = save(one_column(cells))
    table = pickle.loads(pickle.dumps(read_table(path)))
    backwards = np.arange(len(cells))[::-1]

    def values(data):
        return align(data, Schema([feature]), [feature])[0][0].values

    assert_array_equal(values(path), expected)
    path.unlink()
    assert_array_equal(values(table), expected)
    assert_array_equal(values(table.take(backwards).take(np.array([0]))), expected[-1:])


def test_text_in_a_numeric_column_is_named_at_prediction(save):
    feature = Feature("x", "number")
    with pytest.raises(DtreeError, match=r"'x'.*'many'"):
        align(save(one_column(["1", "many"])), Schema([feature]), [feature])


def test_a_header_alone_is_no_rows(save):
    feature = Feature("x", "category", ["a"])
    [column], rows = align(save("x,y\n"), Schema([feature]), [feature])
    assert len(column.values) == rows == len(read_table(save("x,y\n"))) == 0


def test_libraries_are_imported_only_when_needed(save):
    long = save(one_column(range(3000)), "long.csv")
    script = f"""
import sys
from dtree_rules.tables import as_table
as_table({{"x": [1, "a"]}})
assert not {{"duckdb", "chardet", "narwhals"}} & set(sys.modules)
as_table({str(save(CLEAN))!r})
assert not {{"duckdb", "chardet"}} & set(sys.modules)
as_table({str(long)!r})
assert not {{"pandas", "polars", "pyarrow", "numba"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
