"""One list, array or series, encoded as a column."""

import re
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Any

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from dtree_rules.errors import DtreeError
from dtree_rules.model.numerals import EXACT_INTEGERS
from dtree_rules.model.schema import Name, as_label, is_gap, sorted_labels
from dtree_rules.model.times import iso
from dtree_rules.tables.clocks import from_datetime64, from_moments
from dtree_rules.tables.table import Column, Indices, look_up

SHORT_SERIES = 4_000
"""Up to this length, a Python list is quicker than starting a frame library's engine."""
NUMBER_TYPES = {int, float, np.int64, np.float64, type(None)}
_PLAIN_TYPE = re.compile(r"u?int(8|16|32|64)|float(32|64)?|double")


class UnsupportedCells(DtreeError):  # noqa: N818
    """A column holds lists, durations or the like."""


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
    """The column with each distinct number as a label: whole ones as ints, dates as text."""
    if column.categories is not None:
        return column
    column = column.dense()
    values = column.values
    low, high = (values.min(), values.max()) if len(values) else (np.nan, np.nan)
    is_small = not column.clock and -(2**15) <= low <= high < 2**15
    if is_small and ((whole := values.astype(np.intp)) == values).all():
        whole -= int(low)
        occurs = np.bincount(whole) > 0  # counting is many times quicker than sorting
        labels = np.flatnonzero(occurs) + int(low)
        positions = (occurs.cumsum() - 1.0).take(whole)
        return evolve(column, values=positions, categories=tuple(labels.tolist()))
    distinct, codes = np.unique(values, return_inverse=True)
    cells = distinct.tolist()
    if column.clock:
        cells = [None if is_gap(cell) else iso(cell, column.clock) for cell in cells]
    labelled = from_codes(column.name, cells, codes)
    return evolve(labelled, optional=column.optional, notation=column.notation)


def in_order(column: Column, order: Iterable[Any]) -> Column:
    """The column with exactly these categories, from lowest to highest."""
    labels = [as_label(label) for label in order]
    places = {label: place for place, label in enumerate(labels) if label is not None}
    if len(places) < len(labels):
        raise DtreeError(f"ordered= must list each category of {column.name!r} once.")
    column = as_categories(column)
    if strays := [label for label in column.categories or () if label not in places]:
        raise DtreeError(f"Column {column.name!r} holds {strays[0]!r}, which ordered= leaves out.")
    values = look_up(map(places.get, column.categories or ()), column.codes())
    return evolve(column, values=values, categories=tuple(places), ordered=True)


def from_codes(name: Name, distinct: Iterable[Any], codes: Indices) -> Column:
    """Categories, given the cells that occur and each row's position among them (or -1)."""
    try:
        labels = [cell if type(cell) is str else as_label(cell) for cell in distinct]
    except (DtreeError, TypeError) as error:
        raise UnsupportedCells(f"Column {name!r}: {error}") from None
    categories = sorted_labels(label for label in dict.fromkeys(labels) if label is not None)
    positions: dict[object, int] = dict(zip(categories, count()))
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
    starts_as_numbers = bool(cells) and type(cells[0]) in NUMBER_TYPES
    if starts_as_numbers and (kinds := set(map(type, cells))) <= NUMBER_TYPES:
        with suppress(OverflowError):  # an integer of over 300 digits, which becomes a label below
            numbers = np.array(cells, dtype=np.float64)
            if kinds == {float} or not (np.abs(numbers) >= EXACT_INTEGERS).any():
                return Column(name, numbers)
    try:
        positions = {cell: i for i, cell in enumerate(dict.fromkeys(cells))}
    except TypeError as error:
        raise _unsupported(name, str(error)) from None
    codes = np.fromiter(map(positions.__getitem__, cells), np.intp, len(cells))
    return _from_distinct(name, positions, codes)


def _from_distinct(name: Name, distinct: Collection[Any], codes: Indices) -> Column:
    moments = from_moments(name, distinct, codes)
    return moments or as_numbers_if_all_are(from_codes(name, distinct, codes))


def _from_array(name: Name, array: NDArray[Any]) -> Column:
    if array.ndim != 1:
        if array.shape[1:] != (1,):
            raise DtreeError(f"Column {name!r} must be one column, but has shape {array.shape}.")
        return _from_array(name, np.ma.MaskedArray(array, subok=False)[:, 0])
    kind = array.dtype.kind
    if kind not in "biufUTOM":
        raise _unsupported(name, f"type {array.dtype}")
    if type(array) is not np.ndarray:
        if kind != "f" and np.ma.is_masked(array):
            return _from_cells(name, array.tolist())
        array = np.asarray(np.ma.filled(array, np.nan) if kind == "f" else array)
    if kind == "f":
        return Column(name, array.astype(np.float64, copy=not array.flags.aligned))
    if kind == "M":
        return from_datetime64(name, array)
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
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _from_array(name, series.values)
    if getattr(dtype, "tz", None):
        return from_datetime64(name, series.dt.tz_convert(None).to_numpy(), utc=True)
    if hasattr(dtype, "pyarrow_dtype") and dtype.kind != "U":
        return _from_series(name, series.array.__arrow_array__())
    if dtype.kind == "f":
        return Column(name, series.to_numpy(np.float64, na_value=np.nan))
    try:
        codes, distinct = series.array.factorize()
    except (TypeError, NotImplementedError) as error:
        raise _unsupported(name, str(error)) from None
    if dtype.name != "category":
        return _from_distinct(name, np.asarray(distinct, dtype=object).tolist(), codes)
    if dtype.categories.dtype.name == "interval":  # what `pandas.cut` makes
        return _from_pandas(name, series.cat.rename_categories(str))
    column = _from_distinct(name, distinct.tolist(), codes)
    return _declared(column, dtype.categories.tolist() if dtype.ordered else None)


def _from_series(name: Name, native: Any) -> Column:
    import narwhals as nw

    if not hasattr(native, "__arrow_c_stream__"):  # narwhals takes Arrow arrays only in chunks
        native = sys.modules["pyarrow"].chunked_array([native])
    kind = str(getattr(native, "dtype", None) or getattr(native, "type", None)).lower()
    if _PLAIN_TYPE.fullmatch(kind):  # narwhals would cost more than predicting a short column does
        array = native.to_numpy()
        if "int" not in kind or array.dtype.kind != "f":  # gaps would have rounded the integers
            return _from_array(name, array)
    series = nw.from_native(native, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        return _from_array(name, np.asarray(native))  # a frame, which must have one column
    dtype = series.dtype
    is_whole = dtype.is_integer() or dtype.is_boolean()
    if dtype.is_float() or (is_whole and not series.null_count()):
        return _from_array(name, series.to_numpy())
    if isinstance(dtype, nw.Date | nw.Datetime):
        utc = getattr(dtype, "time_zone", None) is not None
        return from_datetime64(name, series.to_numpy(), utc=utc)
    if len(series) > SHORT_SERIES and isinstance(dtype, nw.String) and series.count():
        distinct = series.drop_nulls().unique().to_list()
        codes = series.replace_strict(distinct, range(len(distinct)), return_dtype=nw.Int64)
        return from_codes(name, distinct, codes.fill_null(-1).to_numpy())
    column = _from_cells(name, series.to_list())
    if not isinstance(dtype, nw.Categorical | nw.Enum):
        return column
    if isinstance(dtype, nw.Enum):
        return _declared(column, dtype.categories)
    if nw.is_ordered_categorical(series):  # an Arrow dictionary
        return _declared(column, series.to_native().combine_chunks().dictionary.to_pylist())
    return _declared(column, None)


def _declared(column: Column, order: Sequence[Any] | None) -> Column:
    """The column of a categorical type. Dates stay dates."""
    if column.clock or np.isnan(column.values).all():
        return column
    return as_categories(column) if order is None else in_order(column, order)


def _unsupported(name: Name, found: str) -> UnsupportedCells:
    message = f"Column {name!r} must hold text, numbers, booleans or dates ({found})."
    return UnsupportedCells(message)
