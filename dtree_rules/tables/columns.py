"""One list, array or series, encoded as a column."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from dtree_rules.errors import DtreeError
from dtree_rules.model.schema import Name, as_label, sorted_labels
from dtree_rules.tables.table import Column, Indices, look_up

EXACT_INTEGERS = 2**53
"""Below this size, float64 holds every integer."""
SHORT_SERIES = 4_000
"""Up to this length, a Python list is quicker than starting a frame library's engine."""
NUMBER_TYPES = {int, float, np.int64, np.float64, type(None)}


class UnsupportedCells(DtreeError):  # noqa: N818
    """A column holds dates, lists or the like."""


def as_column(values: Any, name: Name) -> Column:
    """Encode a list, array or series. An array of float64 is not copied."""
    if isinstance(values, np.ndarray):
        return _from_array(name, values)
    if isinstance(values, list | tuple):
        return _from_cells(name, values)
    if isinstance(values, Column):
        return values if values.name == name else evolve(values, name=name)
    if is_pandas(values, "Series"):
        return _from_pandas(name, values)
    if is_pandas(values, "Categorical"):
        return _from_pandas(name, sys.modules["pandas"].Series(values))
    if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable):
        raise DtreeError(f"Column {name!r} must be a sequence, not a {type(values).__name__}.")
    if hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        return _from_series(name, values)
    return as_column(np.asarray(values) if hasattr(values, "__array__") else list(values), name)


def as_categories(column: Column) -> Column:
    """The column with each distinct number as a label, and whole numbers as ints."""
    if column.categories is not None:
        return column
    values = column.dense().values
    low, high = (values.min(), values.max()) if len(values) else (np.nan, np.nan)
    if -(2**15) <= low <= high < 2**15 and ((whole := values.astype(np.intp)) == values).all():
        whole -= int(low)
        occurs = np.bincount(whole) > 0  # counting is many times quicker than sorting
        labels = np.flatnonzero(occurs) + int(low)
        positions = (occurs.cumsum() - 1.0).take(whole)
        return Column(column.name, positions, tuple(labels.tolist()), column.optional)
    distinct, codes = np.unique(values, return_inverse=True)
    return evolve(from_codes(column.name, distinct.tolist(), codes), optional=column.optional)


def from_codes(name: Name, distinct: Iterable[Any], codes: Indices) -> Column:
    """Categories, given the cells that occur and each row's position among them (or -1)."""
    try:
        labels = [as_label(cell) for cell in distinct]
    except (DtreeError, TypeError) as error:
        raise UnsupportedCells(f"Column {name!r}: {error}") from None
    categories = sorted_labels({label for label in labels if label is not None})
    positions: dict[object, int] = {label: i for i, label in enumerate(categories)}
    return Column(name, look_up(map(positions.get, labels), codes), categories)


def is_pandas(value: object, kind: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, getattr(pandas, kind))


def as_numbers_if_all_are(column: Column) -> Column:
    """Undo the encoding where every label is a number that float64 holds."""
    labels = column.categories or ()
    if all(type(x) is float or (type(x) is int and _fits_a_float(x)) for x in labels):
        return Column(column.name, look_up(labels, column.codes()))
    return column


def _fits_a_float(integer: int) -> bool:
    return abs(integer) <= sys.float_info.max and float(integer) == integer


def _from_cells(name: Name, cells: Sequence[Any]) -> Column:
    if cells and type(cells[0]) in NUMBER_TYPES and set(map(type, cells)) <= NUMBER_TYPES:
        try:
            numbers = np.array(cells, dtype=np.float64)
            if not (np.abs(numbers) >= EXACT_INTEGERS).any():
                return Column(name, numbers)
        except OverflowError:
            pass  # an integer of over 300 digits, which becomes a label below
    try:
        positions = {cell: i for i, cell in enumerate(dict.fromkeys(cells))}
    except TypeError as error:
        raise _unsupported(name, str(error)) from None
    codes = np.fromiter(map(positions.__getitem__, cells), np.intp, len(cells))
    return as_numbers_if_all_are(from_codes(name, positions, codes))


def _from_array(name: Name, array: NDArray[Any]) -> Column:
    if array.ndim != 1:
        if array.shape[1:] != (1,):
            raise DtreeError(f"Column {name!r} must be one column, but has shape {array.shape}.")
        return _from_array(name, np.ma.MaskedArray(array, subok=False)[:, 0])
    kind = array.dtype.kind
    if kind not in "biufUTO":
        raise _unsupported(name, f"type {array.dtype}")
    if type(array) is not np.ndarray:
        if kind != "f" and np.ma.is_masked(array):
            return _from_cells(name, array.tolist())
        array = np.asarray(np.ma.filled(array, np.nan) if kind == "f" else array)
    if kind == "f":
        return Column(name, array.astype(np.float64, copy=not array.flags.aligned))
    if not len(array):
        return Column(name, np.empty(0))
    if kind == "b":
        flags = [flag for flag in (False, True) if (array == flag).any()]
        return Column(name, array - float(flags[0]), tuple(flags))
    if kind in "iu":
        numbers = array.astype(np.float64)
        if numbers.min() > -EXACT_INTEGERS and numbers.max() < EXACT_INTEGERS:
            return Column(name, numbers)
    return _from_cells(name, array.tolist())


def _from_pandas(name: Name, series: Any) -> Column:
    """Going through narwhals would cost more per column than growing a small tree does."""
    dtype = series.dtype
    if dtype.kind in "mM":
        raise _unsupported(name, f"type {dtype}")
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _from_array(name, series.values)
    if dtype.kind == "f":
        return Column(name, series.to_numpy(np.float64, na_value=np.nan))
    try:
        codes, distinct = series.array.factorize()
    except (TypeError, NotImplementedError) as error:
        raise _unsupported(name, str(error)) from None
    column = from_codes(name, np.asarray(distinct, dtype=object).tolist(), codes)
    is_declared = dtype.name == "category" and column.categories
    return column if is_declared else as_numbers_if_all_are(column)


def _from_series(name: Name, native: Any) -> Column:
    import narwhals as nw

    if not hasattr(native, "__arrow_c_stream__"):  # narwhals takes Arrow arrays only in chunks
        native = sys.modules["pyarrow"].chunked_array([native])
    series = nw.from_native(native, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        return _from_array(name, np.asarray(native))  # a frame, which must have one column
    dtype = series.dtype
    is_whole = dtype.is_integer() or dtype.is_boolean()
    if dtype.is_float() or (is_whole and not series.null_count()):
        return _from_array(name, series.to_numpy())
    if len(series) > SHORT_SERIES and isinstance(dtype, nw.String) and series.count():
        distinct = series.drop_nulls().unique().to_list()
        codes = series.replace_strict(distinct, range(len(distinct)), return_dtype=nw.Int64)
        return from_codes(name, distinct, codes.fill_null(-1).to_numpy())
    column = _from_cells(name, series.to_list())
    is_declared = isinstance(dtype, nw.Categorical | nw.Enum) and series.count()
    return as_categories(column) if is_declared else column


def _unsupported(name: Name, found: str) -> UnsupportedCells:
    return UnsupportedCells(f"Column {name!r} must hold text, numbers or booleans ({found}).")
