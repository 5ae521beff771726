"""Every kind of in-memory data gives the same columns, in training and at prediction."""

from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import contents
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from dtree_rules.errors import DtreeError
from dtree_rules.model.schema import Feature, Schema
from dtree_rules.tables import align, as_categories, as_column, as_table

NAN = float("nan")
KINDS = {
    "columns": dict,
    "records": lambda columns: pl.DataFrame(columns).to_dicts(),
    "pandas": pd.DataFrame,
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas nullable": lambda columns: pd.DataFrame({k: pd.array(v) for k, v in columns.items()}),
    "pandas on Arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "Polars": pl.DataFrame,
    "Arrow": pa.table,
    "Table": as_table,
}
every_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)

AGE = Feature("age", "number")
SEX = Feature("sex", "category", ["f", "m"])
SCHEMA = Schema([AGE, SEX])


def aligned(data, schema, used):
    columns, rows = align(data, schema, used)
    return [column.values for column in columns], rows


def check(column, values, categories=None):
    assert column.values.dtype == np.float64
    assert_array_equal(column.values, values)
    assert repr(column.categories) == repr(categories)


@every_kind
@pytest.mark.parametrize("repeats", [1, 2000])
def test_every_kind_of_table_gives_the_same_columns(kind, repeats):
    columns = {
        "float": ([0.5, None, 2.0], [0.5, NAN, 2], None),
        "int": ([3, 1, 2], [3, 1, 2], None),
        "gappy int": ([3, None, 2], [3, NAN, 2], None),
        "text": (["b", None, "a"], [1, NAN, 0], ("a", "b")),
        "flag": ([True, True, True], [0, 0, 0], (True,)),
        "gappy flag": ([True, None, False], [1, NAN, 0], (False, True)),
        "huge": ([2**53 + 1, 2**53, 1], [2, 1, 0], (1, 2**53, 2**53 + 1)),
        "nothing": ([None, None, None], [NAN, NAN, NAN], None),
    }
    table = as_table(kind({name: cells * repeats for name, (cells, _, _) in columns.items()}))
    assert (table.names, len(table)) == (tuple(columns), 3 * repeats)
    for name, (_, values, categories) in columns.items():
        check(table[name], values * repeats, categories)


@pytest.mark.parametrize(
    ("given", "values", "categories"),
    [
        (["b", 2.0, pd.NA, 1.5, NAN], [2, 1, NAN, 0, NAN], (1.5, 2, "b")),
        ([Decimal("1.5"), np.float32(2), pd.NA], [1.5, 2, NAN], None),
        ([10**400, 1], [1, 0], (1, 10**400)),
        (range(2), [0, 1], None),
        (np.array([[1], [2]]), [1, 2], None),
        (np.array(["b", "a"]), [1, 0], ("a", "b")),
        (np.array([1, 2], dtype=">f8"), [1, 2], None),
        (np.ma.array([1.0, 2.0], mask=[0, 1]), [1, NAN], None),
        (np.ma.array([[1], [2]], mask=[[0], [1]]), [1, NAN], None),
        (np.ma.array(["a", "b"], mask=[0, 1]), [0, NAN], ("a",)),
        (pd.Series(pd.Categorical([3, None, 1], [5, 3, 1])), [1, NAN, 0], (1, 3)),
        (pd.Categorical([3, 1]), [1, 0], (1, 3)),
        (pd.Series([2, 1], index=[1, 0]), [2, 1], None),
        (pd.DataFrame({"y": ["b", "a"]}), [1, 0], ("a", "b")),
        (pl.Series(["b", None], dtype=pl.Enum(["z", "b"])), [1, NAN], ("z", "b")),
        (pa.array([3, 1]).dictionary_encode(), [1, 0], (1, 3)),
        (pa.array([Decimal("1.5")]), [1.5], None),
        ([], [], None),
    ],
)
def test_one_column(given, values, categories):
    check(as_column(given, "y"), values, categories)


@pytest.mark.parametrize("given", ["abc", 3, {"a": 1}, np.eye(2), [b"a"], [[1, 2]]], ids=str)
def test_what_is_not_one_column_is_refused(given):
    with pytest.raises(DtreeError, match="'y'"):
        as_column(given, "y")


@pytest.mark.parametrize(
    ("numbers", "values", "categories"),
    [
        ([5, -1, 5], [1, 0, 1], (-1, 5)),
        ([2.0, NAN, 0.5, NAN], [1, NAN, 0, NAN], (0.5, 2)),
        ([1e12, float("inf")], [0, 1], (10**12, float("inf"))),
        ([], [], ()),
    ],
)
def test_numbers_become_labels(numbers, values, categories):
    check(as_categories(as_column(numbers, "y")), values, categories)
    check(as_table({"y": numbers}, categorical=["y"])["y"], values, categories)


def test_unnamed_columns_are_numbered_and_keep_their_types():
    rows = [[1, "b"], [2.5, "a"]]
    for data in (rows, np.array(rows, dtype=object), pd.DataFrame(rows)):
        table = as_table(data)
        assert repr(table.names) == "(0, 1)"
        check(table[0], [1, 2.5])
        check(table[1], [1, 0], ("a", "b"))


def test_float64_is_not_copied():
    array = np.arange(6.0).reshape(3, 2)
    feature = Feature(1, "number")
    for data in (array, pd.DataFrame(array, copy=False), {0: array[:, 0], 1: array[:, 1]}):
        assert np.shares_memory(as_table(data)[1].values, array)
        [values], _ = aligned(data, Schema([Feature(0, "number"), feature]), [feature])
        assert np.shares_memory(values, array)
    flat = np.arange(3.0)
    for data in (pl.DataFrame({"x": flat}), pa.table({"x": flat})):
        assert np.shares_memory(as_table(data)["x"].values, flat)


def test_unaligned_floats_are_copied():
    packed = np.array([(1, 2.5), (0, 3.5)], dtype=[("flag", "i1"), ("x", "f8")])
    assert as_table(packed)["x"].values.flags.aligned


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("cell", [timedelta(1), [1, 2], [1], {"a": 1}, b"x"], ids=str)
def test_other_cells_are_refused_unless_ignored(kind, cell):
    data = kind({"x": [1], "odd": [cell]})
    with pytest.raises(DtreeError, match=r"'odd'.*ignore="):
        as_table(data)
    assert as_table(data, ignore=["odd"]).names == ("x",)


@every_kind
@pytest.mark.parametrize(
    ("cell", "seconds", "clock", "utc"),
    [
        (date(1970, 1, 3), 2 * 86_400, "date", False),
        (datetime(1969, 12, 31, 23, 59, 58, 500_000), -2, "date", False),
        (datetime(1970, 1, 1, 3, tzinfo=timezone(timedelta(hours=2))), 3600, "date", True),
        (time(1, 2, 3, 900_000), 3723, "time", False),
    ],
    ids=str,
)
def test_dates_and_times_are_whole_seconds(kind, cell, seconds, clock, utc):
    data = kind({"when": [cell, None]})
    column = as_table(data)["when"].take(np.array([1, 0]))
    check(column, [NAN, seconds])
    assert (column.clock, column.utc) == (clock, utc)
    feature = column.feature(True, None)
    for later in (data, {"when": [cell.isoformat(), None]}):
        assert_array_equal(aligned(later, Schema([feature]), [feature])[0], [[seconds, NAN]])


@pytest.mark.parametrize("unit", ["D", "s", "ns"])
def test_dates_as_labels_are_iso_text(unit):
    data = {"when": np.array(["2026-01-02", "NaT", "1970-01-01"], f"datetime64[{unit}]")}
    check(as_table(data, categorical=["when"])["when"], [1, NAN, 0], ("1970-01-01", "2026-01-02"))


@pytest.mark.parametrize(
    "cells",
    [
        [datetime(2026, 1, 1), datetime(2026, 1, 1, tzinfo=UTC)],
        [date(2026, 1, 1), time(1)],
        [date(2026, 1, 1), 5],
        np.array(["10000-01-01"], "datetime64[D]"),
    ],
    ids=str,
)
def test_dates_that_cannot_be_compared_are_refused(cells):
    with pytest.raises(DtreeError, match="'when'"):
        as_column(cells, "when")


@pytest.mark.parametrize(("kind", "cell"), [("date", 5), ("number", date(2026, 1, 1))])
def test_dates_and_numbers_are_not_taken_for_each_other(kind, cell):
    feature = Feature("x", kind)
    with pytest.raises(DtreeError, match="'x': expected"):
        aligned({"x": [cell]}, Schema([feature]), [feature])


@pytest.mark.parametrize(
    "given",
    [
        pd.Categorical(["L", None, "S"], ["S", "M", "L"], ordered=True),
        pl.Series(["L", None, "S"], dtype=pl.Enum(["S", "M", "L"])),
        pa.DictionaryArray.from_arrays([2, None, 0], ["S", "M", "L"], ordered=True),
    ],
    ids=["pandas", "Polars", "Arrow"],
)
def test_ordered_categories_keep_their_order(given):
    column = as_column(given, "size")
    check(column, [2, NAN, 0], ("S", "M", "L"))
    assert column.ordered
    feature = Feature("size", "category", ["L", "S"])
    assert_array_equal(aligned({"size": given}, Schema([feature]), [feature])[0], [[0, NAN, 1]])


def test_the_bands_of_pandas_cut_are_ordered_text():
    check(as_column(pd.cut([15, 7], [5, 10, 20]), "x"), [1, 0], ("(5, 10]", "(10, 20]"))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"a": [1, 2], "b": [1]}, "'a' has 2, 'b' has 1"),
        ({"a": 1}, "in a list"),
        ({("a", "b"): [1]}, "column name"),
        ([[1, 2], [3]], "Row 1"),
        ([1, 2], "Each row"),
        ([{"a": 1}, [1]], "another is a list"),
        (np.arange(3), "reshape"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "named 'a'"),
        (pa.table([[1], [2]], names=["a", "a"]), "named 'a'"),
        (pd.Series([1]), "Series"),
        (pl.LazyFrame({"a": [1]}), "LazyFrame"),
        (None, "NoneType"),
    ],
)
def test_what_is_not_a_table_is_refused(data, cause):
    with pytest.raises(DtreeError, match=cause):
        as_table(data)


@pytest.mark.parametrize("option", ["ignore", "categorical"])
def test_a_misspelt_column_gets_the_nearest_name(option):
    with pytest.raises(DtreeError, match="Did you mean 'Age'"):
        as_table({"Age": [1]}, **{option: ["age"]})


def test_an_absent_key_is_missing_and_optional():
    table = as_table([{"a": 1}, {"a": None, "b": 2}], categorical=["b"])
    assert [column.optional for column in table.columns] == [False, True]
    check(table["b"], [NAN, 0], (2,))


def test_taking_rows_drops_the_categories_left_behind():
    table = as_table({"x": [1, 2, 3, 4], "c": ["a", "b", None, "c"]}).take(np.array([3, 2, 0]))
    assert repr(table) == "<Table of 3 x 2: x, c>"
    check(table["x"], [4, 3, 1])
    check(table["c"], [1, NAN, 0], ("a", "c"))


@every_kind
def test_columns_match_by_name(kind):
    data = kind({"other": [0, 0, 0], "sex": ["m", "x", None], "age": [1, None, 3]})
    arrays, rows = aligned(data, SCHEMA, [AGE, SEX])
    assert rows == 3
    assert_array_equal(arrays, [[1, NAN, 3], [1, -1, NAN]])


def test_unused_columns_may_be_absent_or_hold_anything():
    assert_array_equal(aligned({"age": [1], "note": [object()]}, SCHEMA, [AGE])[0], [[1]])
    assert aligned([{}, {}], SCHEMA, []) == ([], 2)


@pytest.mark.parametrize("data", [[{"sex": "f"}] * 2, [{"age": None}, {"sex": "f"}]])
def test_a_used_column_may_be_absent_only_if_it_is_optional(data):
    with pytest.raises(DtreeError, match="'age'"):
        aligned(data, SCHEMA, [AGE])
    optional = Feature("age", "number", optional=True)
    assert_array_equal(aligned(data, Schema([optional]), [optional])[0], [[NAN, NAN]])


def test_unnamed_columns_match_by_position():
    assert_array_equal(aligned([[30, "m"]], SCHEMA, [SEX, AGE])[0], [[1], [30]])
    with pytest.raises(DtreeError, match="2 columns, but the data has 3"):
        aligned(np.eye(3), SCHEMA, [AGE])
    numbered = Schema([Feature(1, "number"), Feature(2, "number")], target=0)
    for rows in ([[10, 20]], [[0, 10, 20]]):
        assert_array_equal(aligned(rows, numbered, numbered.features)[0], [[10], [20]])


@pytest.mark.parametrize(
    "data", [[], {"age": [], "sex": []}, np.empty((0, 2)), pd.DataFrame(columns=["age", "sex"])]
)
def test_zero_rows(data):
    arrays, rows = aligned(data, SCHEMA, [AGE, SEX])
    assert [rows, *map(len, arrays)] == [0, 0, 0]


@pytest.mark.parametrize(("feature", "cell"), [(AGE, "old"), (SEX, 7), (SEX, True)])
def test_a_cell_of_the_wrong_type_is_named(feature, cell):
    with pytest.raises(DtreeError, match=f"{feature.name!r}.*{cell!r}"):
        aligned({feature.name: [None, cell]}, SCHEMA, [feature])


CELLS = [None, NAN, pd.NA, True, False, 0, 1, 1.0, 2.5, 2**53 + 1, float("inf"), "a", "1", ""]
FEATURES = [Feature("x", "number")] + [
    Feature("x", "category", labels)
    for labels in [(False, True), (1, 2.5, 2**53 + 1), ("1", "a"), (0, "a")]
]


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.sampled_from(FEATURES),
    st.lists(st.sampled_from(CELLS), max_size=4),
    st.sampled_from([list, lambda cells: pd.Series(cells, dtype=object)]),
)
def test_a_column_agrees_with_its_cells_read_one_by_one(feature, cells, kind):
    def encoded(value):
        if value is None or feature.kind == "number":
            return NAN if value is None else value
        return feature.categories.index(value) if value in feature.categories else -1

    arguments = {"x": kind(cells)}, Schema([feature]), [feature]
    try:
        expected = [encoded(feature.read(cell)) for cell in cells]
    except DtreeError:
        with pytest.raises(DtreeError):
            aligned(*arguments)
    else:
        assert_array_equal(aligned(*arguments)[0][0], expected)


@pytest.mark.parametrize(
    "last", [2.5, 1, True, None, "3", 2**53 + 1, pytest.param(10**400, id="huge")]
)
def test_many_rows_or_records_are_read_as_their_columns_are(last):
    columns = {"x": [*range(2, 300), last], "y": [0.5] * 299}
    rows = list(zip(*columns.values(), strict=True))
    expected = repr(contents(as_table(columns)))
    assert repr(contents(as_table(rows, columns=columns))) == expected
    assert repr(contents(as_table([{"x": x, "y": y} for x, y in rows]))) == expected
