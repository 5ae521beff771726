"""A file written out again with columns added, in memory that does not grow with its length."""

import csv
import io
import shutil
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any

from attrs import evolve, frozen
from numpy.typing import NDArray

from dtree_rules.errors import DtreeError
from dtree_rules.model.schema import Label
from dtree_rules.notices import progress
from dtree_rules.tables.database import identifier, literal
from dtree_rules.tables.files import OpenFile

_CELLS_AT_ONCE = 5_000_000
_TYPES: dict[frozenset[type], str] = {
    frozenset([bool]): "BOOLEAN",
    frozenset([int]): "BIGINT",
    frozenset([float]): "DOUBLE",
    frozenset([int, float]): "DOUBLE",
}
_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


@frozen
class Added:
    """Numbers, or positions in `labels`."""

    values: NDArray[Any]
    labels: Sequence[Label] = ()


def write_annotated(
    file: OpenFile,
    annotate: Callable[[OpenFile], Mapping[str, Added]],
    out: Callable[[], IO[bytes]],
    *,
    as_parquet: bool,
) -> int:
    """Every cell of the file, and what `annotate` gives for each part of it. `out` is not called
    until all went well. Returns the number of rows."""
    scratch, width = file.cells.scratch, len(file.cells.fields)
    [(threads,)] = scratch.run("SELECT least(current_setting('threads'), 4)")
    scratch.run(f"SET threads = {threads}; SET memory_limit = '{threads * (100 + width)}MB'")
    cells = file.cells.stored()
    rows, step = cells.count(), max(_CELLS_AT_ONCE // width, 2_048)
    for start in range(0, max(rows, 1), step):
        progress("Predicting", start, rows)
        added = annotate(evolve(file, cells=cells.part(start, start + step)))
        scratch.database.register("new", {name: each.values for name, each in added.items()})
        scratch.run(f"{'INSERT INTO added' if start else 'CREATE TABLE added AS'} FROM new")

    progress("Writing")
    names = list(map(str, cells.fields))
    names += [_unused(name, names) for name in added]
    values = [field.value for field in cells.fields.values()]
    values += [_cell(name, each.labels, as_parquet) for name, each in added.items()]
    if as_parquet:
        values = [f"{value} AS {name}" for value, name in zip(values, _quoted(names), strict=True)]
    settings = f"FORMAT parquet, ROW_GROUP_SIZE {step // 2}" if as_parquet else "HEADER false"
    scratch.run(f"""
        COPY (SELECT {", ".join(values)} FROM {cells.source} POSITIONAL JOIN added)
        TO {literal(str(draft := scratch.new_path()))} ({settings})
    """)
    stream = out()
    if not as_parquet:
        csv.writer(header := io.StringIO(), lineterminator="\n").writerow(names)
        stream.write(header.getvalue().encode())
    with draft.open("rb") as written:
        shutil.copyfileobj(written, stream, 2**20)
    return rows


def _cell(name: str, labels: Sequence[Label], as_parquet: bool) -> str:
    """SQL for an added cell."""
    if not labels:
        return f'added."{name}"'
    texts = [str(label) if as_parquet else _never_a_formula(label) for label in labels]
    cell = f"""[{", ".join(map(literal, texts))}][added."{name}" + 1]"""
    kinds = {type(label) for label in labels}
    is_typed = as_parquet and all(type(x) is not int or abs(x) < 2**63 for x in labels)
    return f"{cell}::{_TYPES.get(frozenset(kinds), 'VARCHAR')}" if is_typed else cell


def _never_a_formula(label: Label) -> str:
    """A spreadsheet takes an apostrophe to mean that a cell is text."""
    is_risky = isinstance(label, str) and label.lstrip().startswith(_FORMULA_STARTS)
    return f"'{label}" if is_risky else str(label)


def _unused(name: str, taken: Sequence[str]) -> str:
    while name in map(str.lower, taken):
        name += "_"
    return name


def _quoted(names: Sequence[str]) -> list[str]:
    """DuckDB would rename one of two columns whose names differ only in case."""
    seen: dict[str, str] = {}
    for name in names:
        if (twin := seen.setdefault(name.lower(), name)) != name:
            raise DtreeError(f"Cannot write both {twin!r} and {name!r} to Parquet. Write CSV.")
    return list(map(identifier, names))
