"""Where the table is in a text file: its delimiter, its header and its first row.

DuckDB's sniffer is not asked, because it skips whatever rows spoil its guess.
"""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, pairwise, zip_longest
from pathlib import Path

from attrs import frozen

from dtree_rules.errors import DtreeError
from dtree_rules.model.schema import Name
from dtree_rules.tables.dates import is_moment
from dtree_rules.tables.encodings import blocks
from dtree_rules.tables.options import Options

DELIMITERS = "\t;|,"
"""Equal fits go to the earlier one, which is less likely to be part of a cell."""
SAMPLE_ROWS = 100
NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_YEARS = range(1800, 2200)


@frozen
class Layout:
    delimiter: str
    quote: str
    header: Sequence[Name]
    """One name for each field of a row, or "" where the file gives none."""
    title_lines: int
    header_line: int
    lines_above: int
    """How many lines come before the first row of data."""


@frozen
class Record:
    cells: list[str]
    last_line: int

    @property
    def width(self) -> int:
        """The number of cells up to the last one that is filled."""
        return max(i for i, cell in enumerate(self.cells, 1) if cell)


def find_layout(path: Path, options: Options) -> Layout:
    if not any(re.search(rb"[^\s,;|]", block) for block in blocks(path)):
        raise DtreeError("The file is empty.")
    columns, skip = options.columns, options.skip or 0
    quote = '"' if options.quote is None else options.quote
    candidates = (options.delimiter or DELIMITERS).replace(quote, "")
    if not skip:
        start = next(blocks(path))
        candidates = "".join(d for d in candidates if d.encode() in start or d == candidates[-1])
    samples = {d: sample for d in candidates if (sample := _sample(path, d, quote, skip))}
    if not samples:
        raise DtreeError("No first row can be found. Check quote= and skip=.")
    delimiter = max(samples, key=lambda d: (_regular_rows(samples[d], columns), -len(samples[d])))
    if not _regular_rows(samples[delimiter], columns):
        delimiter = max(samples, key=lambda d: (len(samples[d][0].cells), d == ","))
    records = samples[delimiter]
    header = records[0] if columns is not None or options.skip is not None else _header(records)
    has_header = columns is None or header.cells == [str(name) for name in columns]
    if not (rows := options.header_rows or has_header):
        return Layout(delimiter, quote, columns or (), skip, skip, skip)
    last = records[records.index(header) :][:rows][-1].last_line
    titles = skip + records.index(header)
    names = header.cells if columns is None else columns
    return Layout(delimiter, quote, names, titles, header.last_line, last)


def _sample(path: Path, delimiter: str, quote: str, skip: int) -> list[Record]:
    """The first records that are not blank."""
    records: list[Record] = []
    # A cell too long for the csv module ends the sample.
    with path.open(encoding="utf-8", newline="\n") as lines, suppress(csv.Error):
        reader = csv.reader(
            islice(lines, skip, None),
            delimiter=delimiter,
            quotechar=quote or None,
            quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
            skipinitialspace=delimiter != " ",
        )
        while len(records) < SAMPLE_ROWS and (cells := next(reader, None)) is not None:
            if any(cells := [cell.strip() for cell in cells]):
                records.append(Record(cells, skip + reader.line_num))
    return records


def _regular_rows(records: Sequence[Record], columns: Sequence[Name] | None) -> int:
    """How many records are split into the same number of cells, and more than one."""
    widths = Counter(len(record.cells) for record in records if len(record.cells) > 1)
    return max(widths.values(), default=0) if columns is None else widths[len(columns)]


def _header(records: Sequence[Record]) -> Record:
    """The first record that is not a title. A title is a lone cell above a wider table."""
    header = next((record for record in records if record.width > 1), records[0])
    below = [record for record in records if record.last_line > header.last_line]
    if 2 * sum(len(record.cells) > 1 for record in below) <= len(below):
        header = records[0]  # one column, in which a stray delimiter is a ragged row
    numbers = [cell for cell in header.cells if NUMBER.fullmatch(cell)]
    if not _could_be_names(numbers) or (header is not records[0] and header.cells[0] in numbers):
        reason = f"numbers, such as {numbers[0]},"
    elif _is_like_the_rows(header, below):
        reason = "cells like those below it,"
    else:
        return header
    raise DtreeError(
        f"Line {header.last_line} holds {reason} where the header should be. "
        f"Name the columns with columns=, or confirm it with skip={header.last_line - 1}."
    )


def _could_be_names(numbers: Sequence[str]) -> bool:
    """Years could, and so could integers that count up evenly."""
    if not all(number.isdecimal() and len(number) < 10 for number in numbers):
        return False
    values = list(map(int, numbers))
    steps = {later - earlier for earlier, later in pairwise(values)}
    is_even = len(steps) == 1 and min(steps) > 0 and (len(values) > 2 or steps == {1})
    are_years = all(value in _YEARS for value in values) and 0 not in steps
    return is_even or are_years or values == [0]


def _is_like_the_rows(header: Record, below: Sequence[Record]) -> bool:
    """Whether it starts with a date as they do, or most of its cells recur in their columns."""
    rows = [row.cells for row in below if row.cells != header.cells]
    if rows and is_moment(header.cells[0]) and is_moment(rows[0][0]):
        return True
    columns = zip(header.cells, zip_longest(*rows), strict=False)
    recurring = sum(name in cells for name, cells in columns if name and not name.isdecimal())
    return recurring >= 3 and 2 * recurring > len(header.cells)
