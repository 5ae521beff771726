"""CSV and TSV. Every row is read, or an error says which line is wrong.

DuckDB parses the file, unless it is short and plain, and so is read before DuckDB could start.
"""

import csv
import mmap
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from attrs import evolve, frozen

from dtree_rules.errors import DtreeError
from dtree_rules.model.schema import Name
from dtree_rules.tables.cells import Cells, Field, Head, Origin, rows_in_head
from dtree_rules.tables.database import literal
from dtree_rules.tables.encodings import blocks
from dtree_rules.tables.frames import checked_names
from dtree_rules.tables.layout import Layout, find_layout
from dtree_rules.tables.options import Options
from dtree_rules.tables.scratch import Scratch


class BrokenQuotes(DtreeError):  # noqa: N818
    """A cell starts with a quote but does not end with one."""


@frozen
class Body:
    """The file that DuckDB reads, and how many of its lines come before the rows."""

    path: Path
    skip: int


def read_delimited(path: Path, options: Options, scratch: Scratch, encoding: str | None) -> Cells:
    layout = find_layout(path, options)
    body = _body(path, layout, options.footer, scratch)
    cells = _parsed(body, layout, layout.quote, scratch)
    is_read = cells.head and cells.head.is_whole
    if options.quote is None and not is_read and any(b'"' in block for block in blocks(body.path)):
        cells = _with_quotes_settled(cells, body, layout)
    form = "TSV" if layout.delimiter == "\t" else "CSV"
    origin = Origin(form, encoding, layout.delimiter, title_lines=layout.title_lines)
    return evolve(_named(cells, layout), origin=origin)


def _body(path: Path, layout: Layout, footer: int | None, scratch: Scratch) -> Body:
    """A copy of the rows alone, unless DuckDB can be trusted to skip to them: an odd quote in a
    skipped line makes it skip rows too."""
    with path.open("rb") as file:
        above = b"".join(islice(file, layout.lines_above)).decode()
        cells = above.rstrip("\n").split(layout.delimiter)
        quote = re.escape(layout.quote or '"')
        is_plain = all(re.fullmatch(f"{quote}[^{quote}]*{quote}|[^{quote}]*", x) for x in cells)
        if layout.lines_above <= 1 and is_plain and not footer:
            return Body(path, layout.lines_above)
        copy = scratch.copy(file)
    if footer and copy.stat().st_size:
        os.truncate(copy, _start_of_footer(copy, footer, layout.delimiter))
    return Body(copy, 0)


def _start_of_footer(path: Path, lines: int, delimiter: str) -> int:
    """Blank lines do not count."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        start = len(text)
        while lines and start:
            start, end = text.rfind(b"\n", 0, start - 1) + 1, start
            lines -= bool(text[start:end].strip(f" \t\n{delimiter}".encode()))
        return start


def _parsed(body: Body, layout: Layout, quote: str, scratch: Scratch) -> Cells:
    """The columns go by their positions."""
    fields = [f"c{i}" for i in range(len(layout.header))]
    types = ", ".join(f"{field}: 'VARCHAR'" for field in fields)
    is_filled = f"trim(concat({', '.join(fields)})) <> ''"
    rejects = scratch.new_name()
    source = f"""(
        FROM read_csv(
            {scratch.address(body.path)}, columns = {{{types}}}, skip = {body.skip},
            delim = {literal(layout.delimiter)},
            quote = {literal(quote)}, escape = {literal(quote)},
            auto_detect = false, header = false, hive_partitioning = false, compression = 'none',
            allow_quoted_nulls = false, rejects_table = '{rejects}', rejects_scan = '{rejects}s'
        ) WHERE CASE WHEN c0 >= '!' OR c0 = '' THEN true ELSE {is_filled} END
    )"""

    def verify() -> None:
        blanks = literal(" \t\n" + layout.delimiter)
        for position, fault, row in scratch.run(f"""
            SELECT line_byte_position, error_type, csv_line FROM {rejects}
            WHERE trim(csv_line, {blanks}) <> ''
            ORDER BY error_type <> 'UNQUOTED VALUE', line LIMIT 1
        """):
            above = layout.lines_above - body.skip + _line_ends(body.path, position - 1)
            line = above + len(row) - len(row.lstrip("\n")) + 1
            raise _rejection(f"Line {line:,} ({row.strip()[:40]!r})", fault, len(fields))

    by_place: dict[Name, Field] = {i: Field(field, field) for i, field in enumerate(fields)}
    head = _plain_head(body, fields, layout.delimiter, quote)
    return Cells(scratch, source, by_place, Origin("CSV"), verify, head=head)


def _plain_head(body: Body, fields: list[str], delimiter: str, quote: str) -> Head | None:
    """The first rows, if each is one full line that no two parsers would split differently."""
    mark, joint = re.escape(quote), re.escape(delimiter)
    cell = f"(?:{mark}(?:[^{mark}]|{mark}{mark})++{mark}|[^{mark}{joint}]*+)"
    quoted_line, longest = f"{cell}(?:{joint}{cell})*", csv.field_size_limit()
    rows: list[Sequence[str | None]] = []
    with body.path.open(encoding="utf-8", newline="\n") as file:
        lines = (line.removesuffix("\n") for line in islice(file, body.skip, None))
        filled = (line for line in lines if line.strip(" " + delimiter))
        for line in islice(filled, rows_in_head(len(fields))):
            if not quote or quote not in line:
                row = line.split(delimiter)
            elif len(line) < longest and re.fullmatch(quoted_line, line):
                [row] = csv.reader([line], delimiter=delimiter, quotechar=quote)
            else:
                return None
            if len(row) != len(fields) or not any(map(str.strip, row)):
                return None
            rows.append([text or None for text in row] if "" in row else row)
    return Head.of(fields, rows)


def _line_ends(path: Path, before: int) -> int:
    count = 0
    for block in blocks(path):
        count, before = count + block.count(b"\n", 0, max(before, 0)), before - len(block)
    return count


def _rejection(where: str, fault: str, width: int) -> DtreeError:
    if fault == "UNQUOTED VALUE":
        return BrokenQuotes(
            f"{where} has a quote that does not close at the end of its cell. "
            "If quotes are ordinary characters here, give quote=''."
        )
    if fault not in ("MISSING COLUMNS", "TOO MANY COLUMNS"):
        return DtreeError(f"{where} cannot be read: {fault.lower()}.")
    return DtreeError(
        f"{where} has {'fewer' if fault == 'MISSING COLUMNS' else 'more'} cells than the {width} "
        "named. Mend it, or check delimiter=, skip=, footer= and columns=."
    )


def _with_quotes_settled(quoted: Cells, body: Body, layout: Layout) -> Cells:
    unquoted = _parsed(body, layout, "", quoted.scratch)
    try:
        rows = quoted.count()
    except BrokenQuotes:
        if layout.delimiter != "\t":
            raise
        return unquoted  # TSV, strictly speaking, has no quoting
    lines = _line_ends(body.path, body.path.stat().st_size - 1) + 1 - body.skip
    if len(layout.header) == 1 or rows == lines:
        return quoted
    most = rows
    with suppress(DtreeError):
        most = unquoted.count()
    texts = ", ".join(field.text for field in quoted.fields.values())
    if most > rows and quoted.arrays([f"bool_or(contains(concat({texts}), chr(10)))"])[0][0]:
        raise DtreeError(  # two stray quotes make valid CSV of the rows between them
            f'There are {rows:,} rows if " quotes cells, but {most:,} if it is an '
            "ordinary character. Say which with quote='\"' or quote=''."
        )
    return quoted


def _named(cells: Cells, layout: Layout) -> Cells:
    """Leave out the empty columns that trailing delimiters make."""
    named = [(name, cells.fields[i]) for i, name in enumerate(layout.header) if name != ""]
    for i in _filled(cells, [i for i, name in enumerate(layout.header) if name == ""]):
        if i:
            raise DtreeError(
                f"Column {i + 1} has no name on line {layout.header_line}. "
                "If the header is further down, give the number of lines above it as skip=."
            )
        named.insert(0, ("Unnamed: 0", cells.fields[0]))  # a saved index, as pandas names it
    names = checked_names(name for name, _ in named)
    return evolve(cells, fields=dict(zip(names, (field for _, field in named), strict=True)))


def _filled(cells: Cells, places: list[int]) -> list[int]:
    """Those of these columns that hold anything."""
    seen = [i for i in places if any(map(str.strip, filter(None, cells.sample[i])))]
    if seen == places or cells.is_short:
        return seen
    counts = cells.arrays([f"count_if(trim(c{i}) <> '')" for i in places])
    return [i for i, count in zip(places, counts, strict=True) if count.tolist()[0]]
