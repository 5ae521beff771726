"""Each kind of in-memory data, seen as named columns that are not yet converted."""

import struct
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Sized
from contextlib import suppress
from itertools import chain, starmap
from numbers import Integral
from operator import itemgetter
from typing import Any

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from dtree_rules.errors import DtreeError, not_among
from dtree_rules.limits import MOST_COLUMNS, require_at_most
from dtree_rules.model.numerals import EXACT_INTEGERS
from dtree_rules.model.schema import Name
from dtree_rules.tables.columns import NUMBER_TYPES, as_column, is_pandas
from dtree_rules.tables.table import Column, Floats, SparseColumn, Table

_ROWS_WORTH_PACKING = 200


@frozen
class Frame:
    """Names, and a way to get at the cells under each."""

    names: Sequence[Name]
    rows: int
    cells: Callable[[Any], Any]
    incomplete: Collection[Name] = ()
    """The keys that some records lack."""
    has_names: bool = True
    library: str | None = None
    """What made the data frame, if it is one."""

    def column(self, name: Name) -> Column:
        column = as_column(self.cells(name), name)
        return evolve(column, optional=True) if name in self.incomplete else column

    def renamed(self, names: Iterable[Name]) -> "Frame":
        names = checked_names(names)
        if self.has_names or len(names) != len(self.names):
            raise DtreeError(
                f"columns= names the columns of an array, and gives {len(names):,} names, but the "
                f"data has {'its own' if self.has_names else f'{len(self.names):,} columns'}."
            )
        places = {name: place for place, name in enumerate(names)}
        return Frame(names, self.rows, lambda name: self.cells(places[name]))


def as_frame(data: Any) -> Frame:
    if isinstance(data, Table):
        columns = {column.name: column for column in data.columns}
        incomplete = {column.name for column in data.columns if column.optional}
        return Frame(data.names, data.rows, columns.__getitem__, incomplete)
    if isinstance(data, np.ndarray):
        return _from_array(data)
    if type(data).__module__.startswith("scipy.sparse"):  # one of these is also a dict
        return _from_sparse(data)
    if isinstance(data, Mapping):
        return _from_columns(data)
    if isinstance(data, list | tuple):
        return _from_records(data) if data and isinstance(data[0], Mapping) else _from_rows(data)
    if is_pandas(data, "DataFrame"):
        names = checked_names(data.columns.tolist())
        return Frame(names, len(data), data.__getitem__, library="pandas")
    return _from_narwhals(data)


def checked_names(given: Iterable[Any]) -> list[Name]:
    """Distinct names, each a plain str or int."""
    names: list[Name] = []
    for name in given:
        if not isinstance(name, str | Integral):
            raise DtreeError(f"A column name must be text or an integer, not {name!r}.")
        names.append(str.__str__(name) if isinstance(name, str) else int(name))
    require_at_most(MOST_COLUMNS, len(names), "The table", "columns")
    if len(set(names)) < len(names):
        [(name, count)] = Counter(names).most_common(1)
        raise DtreeError(f"{count} columns are named {name!r}. Give each its own name.")
    return names


def among(names: Collection[Name], chosen: Iterable[Name]) -> set[Name]:
    """The chosen names, which must all exist."""
    chosen = [chosen] if isinstance(chosen, str | int) else list(chosen)
    for name in chosen:
        if name not in names:
            raise not_among("column", name, names)
    return set(chosen)


def _from_array(array: NDArray[Any]) -> Frame:
    if array.dtype.names and array.ndim == 1:
        return Frame(array.dtype.names, len(array), array.__getitem__)
    if array.ndim != 2:
        raise DtreeError(
            f"The data must have rows and columns, but has shape {array.shape}. "
            "Use reshape(-1, 1) for one column, or reshape(1, -1) for one row."
        )
    require_at_most(MOST_COLUMNS, array.shape[1], "The table", "columns")
    return Frame(range(array.shape[1]), len(array), lambda i: array[:, i], has_names=False)


def _from_sparse(matrix: Any) -> Frame:
    if matrix.ndim != 2:
        raise DtreeError(f"The data must have rows and columns, but has shape {matrix.shape}.")
    require_at_most(MOST_COLUMNS, matrix.shape[1], "The table", "columns")
    matrix = matrix.tocsc().astype(np.float64)  # a copy, which may be tidied in place
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    rows, edges, nonzero = matrix.shape[0], matrix.indptr.tolist(), matrix.indices.astype(np.int32)
    # Kernels take the unlisted zeros to be the lowest values, so other columns are made dense.
    awkward = set(np.searchsorted(edges, np.flatnonzero(~(matrix.data > 0)), "right") - 1)

    def column(index: int) -> Column:
        part = slice(edges[index], edges[index + 1])
        sparse = SparseColumn(index, matrix.data[part], nonzero=nonzero[part], rows=rows)
        return sparse.dense() if index in awkward else sparse

    return Frame(range(matrix.shape[1]), rows, column, has_names=False)


def _from_columns(columns: Mapping[Any, Any]) -> Frame:
    lengths: dict[int, Name] = {}
    for name, cells in columns.items():
        if not _is_sequence(cells):
            raise DtreeError(
                f"Column {name!r} must be a sequence, not {cells!r}. "
                "To give one row as a dict, put it in a list."
            )
        lengths.setdefault(len(cells), name)
    if len(lengths) > 1:
        found = ", ".join(f"{name!r} has {length:,}" for length, name in lengths.items())
        raise DtreeError(f"The columns differ in length: {found}.")
    return Frame(checked_names(columns), max(lengths, default=0), columns.__getitem__)


def _from_records(records: Sequence[Any]) -> Frame:
    for kind in (kinds := set(map(type, records))):
        if not issubclass(kind, Mapping):
            raise DtreeError(f"The first row is a dict, but another is a {kind.__name__}.")
    if kinds == {dict} and len(records[0]) > 1 and len(set(map(len, records))) == 1:
        with suppress(KeyError):  # the keys differ after all
            return _from_rows(list(map(itemgetter(*records[0]), records))).renamed(records[0])
    counts = Counter(chain.from_iterable(records))
    return Frame(
        checked_names(counts),
        len(records),
        lambda name: [record.get(name) for record in records],
        incomplete={name for name, count in counts.items() if count < len(records)},
    )


def _from_rows(rows: Sequence[Any]) -> Frame:
    for row in dict(zip(map(type, rows), rows, strict=True)).values():  # one of each type
        if not _is_sequence(row):
            raise DtreeError(f"Each row must be a list or a dict, but one is {row!r}.")
    width = len(rows[0]) if rows else 0
    if len(set(map(len, rows))) > 1:
        odd = next(i for i, row in enumerate(rows) if len(row) != width)
        raise DtreeError(f"Row {odd} has length {len(rows[odd])}, but row 0 has length {width}.")
    matrix = _as_matrix(rows, width)

    def column(i: int) -> Any:
        if matrix is not None:
            sizes = np.abs(numbers := matrix[:, i].copy())
            maybe_flags = np.flatnonzero((sizes == 0) | (sizes == 1)).tolist()
            are_numbers = {type(rows[row][i]) for row in maybe_flags} <= NUMBER_TYPES
            if are_numbers and not (sizes >= EXACT_INTEGERS).any():
                return numbers
        return [row[i] for row in rows]

    return Frame(range(width), len(rows), column, has_names=False)


def _as_matrix(rows: Sequence[Any], width: int) -> Floats | None:
    """Many rows of numbers, in one pass. NumPy's own conversion would also take text."""
    if len(rows) < _ROWS_WORTH_PACKING or not set(map(type, rows[0])) <= NUMBER_TYPES:
        return None
    try:
        packed = b"".join(starmap(struct.Struct(f"{width}d").pack, rows))
    except struct.error:
        return None
    return np.frombuffer(packed).reshape(len(rows), width)


def _from_narwhals(data: Any) -> Frame:
    import narwhals as nw

    try:
        frame = nw.from_native(data, eager_only=True)
    except nw.exceptions.DuplicateError:
        checked_names(data.column_names)  # only Arrow lets a name repeat
        raise
    except TypeError:
        raise DtreeError(
            f"Cannot read a {type(data).__name__} as a table. Give a path, a pandas, Polars or "
            "Arrow table, a dict of columns, a list of dicts, or a 2-D array."
        ) from None
    is_known = frame.implementation.is_polars() or frame.implementation.is_pyarrow()
    column = frame.to_native().__getitem__ if is_known else frame.get_column
    return Frame(frame.columns, len(frame), column, library=str(frame.implementation))


def _is_sequence(value: object) -> bool:
    is_scalar = isinstance(value, str | bytes | Mapping) or getattr(value, "ndim", 1) == 0
    return isinstance(value, Sized) and not is_scalar
