"""How a table was read, for a person to check at a glance."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from dtree_rules.compiler.words import plural, spell
from dtree_rules.model.schema import Label, Name
from dtree_rules.model.times import iso

if TYPE_CHECKING:
    from dtree_rules.tables import Column, Table
    from dtree_rules.tables.files import OpenFile

_MOST_COLUMNS_LISTED = 30
_WIDTH = 44
_DELIMITERS = {";": "semicolons", "|": "bars", " ": "spaces", ",": "", "\t": "", None: ""}
_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first", None: ""}


def lines(file: "OpenFile", table: "Table", texts: Sequence[Name]) -> Iterator[str]:
    origin, options = file.cells.origin, file.options
    facts = [
        origin.form,
        origin.sheet and f"sheet {spell(origin.sheet)}",
        origin.encoding and origin.encoding.upper(),
        _DELIMITERS.get(origin.delimiter, f"split at {origin.delimiter}"),
    ]
    size = f"{plural(table.rows, 'row')} and {plural(len(file.cells.fields), 'column')}"
    yield f"Read {size} ({', '.join(filter(None, facts))})."
    kinds = ["text" if column.name in texts else _kind(column) for column in table.columns]
    each = _by_kind if len(kinds) > _MOST_COLUMNS_LISTED else _by_column
    yield from _aligned(list(each(table.columns, kinds)))
    read, unit_rows = set(table.names), (options.header_rows or 1) - 1
    left_out = [
        origin.title_lines and f"{plural(origin.title_lines, 'line')} above the header",
        unit_rows and f"{plural(unit_rows, 'row')} under it",
        options.footer and f"{plural(options.footer, 'line')} at the end",
        _some([name for name in file.cells.fields if name not in read]),
    ]
    if any(left_out):
        yield f"Left out: {'; '.join(str(each) for each in left_out if each)}."


def _by_column(columns: Iterable["Column"], kinds: Iterable[str]) -> Iterator[list[str]]:
    for column, kind in zip(columns, kinds, strict=True):
        gaps = column.gaps()
        contents = "" if kind in ("text", "empty") else _contents(column)
        yield [_short(spell(column.name), 28), kind, f"{gaps:,} missing" * bool(gaps), contents]


def _by_kind(columns: Iterable["Column"], kinds: Iterable[str]) -> Iterator[list[str]]:
    groups: dict[str, list[Column]] = defaultdict(list)
    for column, kind in zip(columns, kinds, strict=True):
        groups[kind].append(column)
    for kind, group in groups.items():
        gaps = sum(column.gaps() for column in group)
        names = _some([column.name for column in group])
        yield [plural(len(group), "column"), kind, f"{gaps:,} missing" * bool(gaps), names]


def _kind(column: "Column") -> str:
    if column.gaps() == len(column.values):
        return "empty"
    if column.categories is None:
        return column.clock or "number"
    if all(isinstance(label, bool) for label in column.categories):
        return "boolean"
    return "ordered" if column.ordered else "category"


def _contents(column: "Column") -> str:
    if column.categories is not None:
        return _some(column.categories, " < " if column.ordered else ", ")
    ends, notation = column.extremes(), column.notation
    shown = [iso(end, column.clock) if column.clock else f"{end:.10g}" for end in ends]
    notes = ["UTC" * column.utc]
    if notation:
        notes += [notation.unit or "", "decimal comma" * (notation.decimal == ",")]
        notes += [_ORDERS[notation.date_order]]
    span = " to ".join(dict.fromkeys(shown))
    return f"{span} ({', '.join(filter(None, notes))})" if any(notes) else span


def _some(items: Sequence[Label], joint: str = ", ") -> str:
    """As many as fit."""
    shown = [_short(spell(item), _WIDTH // 2 + 8) for item in items[:20]]
    while shown[1:] and len(joint.join(shown)) > _WIDTH - 12 * (len(shown) < len(items)):
        shown.pop()
    rest = len(items) - len(shown)
    return joint.join(shown) + f" and {rest:,} more" * bool(rest)


def _short(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def _aligned(rows: Sequence[list[str]]) -> Iterator[str]:
    from rich.cells import cell_len, set_cell_size  # a Chinese character takes two places

    widths = [max(map(cell_len, cells)) for cells in zip(*rows, strict=True)]
    for name, kind, gaps, contents in rows:
        name, kind = set_cell_size(name, widths[0]), kind.ljust(widths[1])
        cells = [name, kind, gaps.rjust(widths[2]), contents]
        yield f"  {'  '.join(filter(None, cells))}".rstrip()
