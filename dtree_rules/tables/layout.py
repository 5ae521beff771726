"""Where the table is in a text file: its delimiter, its header and its first row.

DuckDB's sniffer is not asked, because it skips whatever rows spoil its guess.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from attrs import frozen

from dtree_rules.errors import DtreeError
from dtree_rules.model.schema import Name

DELIMITERS = "\t;|,"
"""Equal fits go to the earlier one, which is less likely to be part of a cell."""
SAMPLE_ROWS = 100
NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")


@frozen
class Layout:
    delimiter: str
    header: Sequence[Name]
    """One name for each field of a row, or "" where the file gives none."""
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


def find_layout(
    text: bytes, columns: Sequence[Name] | None, delimiter: str | None, quote: str, skip: int | None
) -> Layout:
    if not re.search(rb"[^\s,;|]", text):
        raise DtreeError("The file is empty.")
    candidates = (delimiter or DELIMITERS).replace(quote, "")
    samples = {d: sample for d in candidates if (sample := _sample(text, d, quote, skip or 0))}
    if not samples:
        raise DtreeError("No first row can be found. Check quote= and skip=.")
    delimiter = max(samples, key=lambda d: _regular_rows(samples[d], columns))
    if not _regular_rows(samples[delimiter], columns):
        delimiter = max(samples, key=lambda d: (len(samples[d][0].cells), d == ","))
    records = samples[delimiter]
    if columns is not None:
        has_header = records[0].cells == [str(name) for name in columns]
        return Layout(delimiter, columns, records[0].last_line if has_header else skip or 0)
    header = records[0] if skip is not None else _header(records)
    return Layout(delimiter, header.cells, header.last_line)


def _sample(text: bytes, delimiter: str, quote: str, skip: int) -> list[Record]:
    """The first records that are not blank."""
    lines = map(bytes.decode, io.BytesIO(text))
    reader = csv.reader(
        islice(lines, skip, None),
        delimiter=delimiter,
        quotechar=quote or None,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
        skipinitialspace=delimiter != " ",
    )
    records: list[Record] = []
    with suppress(csv.Error):  # a cell too long for the csv module ends the sample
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
    # Years and column numbers are names all the same.
    counts_up = all(map(str.isdecimal, numbers)) and numbers == sorted(set(numbers), key=float)
    if not counts_up or (header is not records[0] and header.cells[0] in numbers):
        raise DtreeError(
            f"Line {header.last_line} holds numbers, such as {numbers[0]}, where the header should "
            f"be. Name the columns with columns=, or confirm it with skip={header.last_line - 1}."
        )
    return header
