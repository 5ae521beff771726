"""A delimited file, parsed by DuckDB into a table of text."""

import codecs
import glob
import gzip
import io
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from dtree_rules.errors import DtreeError
from dtree_rules.model.schema import Name
from dtree_rules.tables.frames import checked_names
from dtree_rules.tables.layout import Layout, find_layout

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

GZIP_MAGIC = b"\x1f\x8b"
ASCII_LOOKALIKES = ("hz", "utf-7")
"""Encodings for old mail, which would read plain cells such as ~{ab~} as other scripts."""


@frozen(kw_only=True)
class Options:
    """What the caller says about a file. None leaves a thing to be worked out."""

    columns: Sequence[Name] | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    skip: int | None = None
    decimal: str | None = None
    missing: Sequence[str] = ()

    def __attrs_post_init__(self) -> None:
        marks = [mark for mark in (self.delimiter, self.quote or None) if mark is not None]
        if any(len(mark.encode()) != 1 or mark in "\0\r\n" for mark in marks):
            raise DtreeError("delimiter= and quote= each take one ASCII character.")
        if self.delimiter == (self.quote or '"'):
            raise DtreeError("delimiter= and quote= must differ.")
        if self.decimal not in (None, ".", ","):
            raise DtreeError(f"decimal= takes '.' or ',', not {self.decimal!r}.")
        if self.skip is not None and self.skip < 0:
            raise DtreeError(f"skip= takes a number of lines, not {self.skip!r}.")
        if self.columns is not None and (isinstance(self.columns, str) or not len(self.columns)):
            raise DtreeError("columns= takes a list with a name for each column.")


@frozen
class Cells:
    """The table `cells` of a private database. A bare empty cell is NULL."""

    database: "DuckDBPyConnection"
    fields: dict[Name, str]
    """What each column is called in SQL."""
    rows: int
    delimiter: str

    def first(self, field: str, condition: str) -> str | None:
        """The first cell for which the condition holds."""
        found = self.database.execute(f"SELECT {field} FROM cells WHERE {condition} LIMIT 1")
        return next((cell for (cell,) in found.fetchall()), None)

    def array(self, expression: str) -> NDArray[Any]:
        found = self.database.execute(f"SELECT {expression} AS value FROM cells").fetchnumpy()
        return np.asarray(found["value"])

    def distinct(self, field: str) -> tuple[list[str], NDArray[Any]]:
        """The spellings that occur, and each row's position among them, or -1."""
        kind = f"spellings_of_{field}"
        self.database.execute(
            f"CREATE TYPE IF NOT EXISTS {kind} AS ENUM "
            f"(SELECT DISTINCT {field} FROM cells WHERE {field} IS NOT NULL)"
        )
        [(spellings,)] = self.database.execute(f"SELECT enum_range(NULL::{kind})").fetchall()
        return spellings, self.array(f"coalesce(enum_code({field}::{kind})::INTEGER, -1)")

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        texts = ", ".join(f"coalesce({field}, '')" for field in self.fields.values())
        result = self.database.execute(f"SELECT {texts} FROM cells")
        while batch := result.fetchmany(10_000):
            yield from batch


class BrokenQuotes(DtreeError):  # noqa: N818
    """A cell starts with a quote but does not end with one."""


def parse(content: bytes, options: Options) -> Cells:
    """Every row of the file, or an error that says which line is wrong."""
    text = _decode(content, options.encoding)
    quote = '"' if options.quote is None else options.quote
    layout = find_layout(text, options.columns, options.delimiter, quote, options.skip)
    if options.quote is not None or quote.encode() not in text:
        return _load(text, layout, quote)
    try:
        cells = _load(text, layout, quote)
    except BrokenQuotes:
        if layout.delimiter != "\t":
            raise
        return _load(text, layout, "")  # TSV, strictly speaking, has no quoting
    if len(layout.header) > 1 and cells.rows < text.count(b"\n") - layout.lines_above:
        _check_no_row_is_swallowed(text, layout, cells)
    return cells


def literal(text: str) -> str:
    """SQL for a string. Binding it as a parameter would make DuckDB import pandas."""
    return "'" + text.replace("'", "''") + "'"


def _decode(content: bytes, encoding: str | None) -> bytes:
    """The text in UTF-8, in which every line ends with a bare line feed."""
    import chardet

    try:
        content = gzip.decompress(content) if content.startswith(GZIP_MAGIC) else content
    except (OSError, EOFError, zlib.error) as error:
        raise DtreeError(f"The gzip data is damaged: {error}.") from None
    encoding = (
        encoding
        or chardet.detect(
            content,
            max_bytes=len(content) + 1,
            prefer_superset=True,
            exclude_encodings=ASCII_LOOKALIKES,
        )["encoding"]
    )
    if encoding is None:
        raise DtreeError("This is not a text file. Save it as CSV, or give its encoding=.")
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read().encode()
    except (UnicodeError, LookupError) as error:
        raise DtreeError(f"Cannot decode the file ({error}). Give the right encoding=.") from None
    text = text.removeprefix(codecs.BOM_UTF8)
    return text if text.endswith(b"\n") else text + b"\n"


def _check_no_row_is_swallowed(text: bytes, layout: Layout, quoted: Cells) -> None:
    """Two stray quotes make valid CSV of the rows between them."""
    if not any(quoted.first(f, f"contains({f}, chr(10))") for f in quoted.fields.values()):
        return
    try:
        unquoted = _load(text, layout, "")
    except DtreeError:
        return
    if unquoted.rows > quoted.rows:
        raise DtreeError(
            f'There are {quoted.rows:,} rows if " quotes cells, but {unquoted.rows:,} if it is an '
            "ordinary character. Say which with quote='\"' or quote=''."
        )


def _load(text: bytes, layout: Layout, quote: str) -> Cells:
    import duckdb

    start = sum(map(len, islice(io.BytesIO(text), layout.lines_above)))
    fields = [f"c{i}" for i in range(len(layout.header))]
    types = ", ".join(f"{field}: 'VARCHAR'" for field in fields)
    any_text = ", ".join(f"nullif(trim({field}), '')" for field in fields)
    database = duckdb.connect(config={"temp_directory": ""})
    database.execute("SET enable_progress_bar = false")
    # DuckDB sees only a copy in UTF-8, so it never takes the user's path for a glob or a URL.
    with TemporaryDirectory() as folder:
        copy = Path(folder, "body.csv")
        copy.write_bytes(memoryview(text)[start:])
        database.execute(f"""
            CREATE TABLE cells AS FROM read_csv(
                {literal(glob.escape(str(copy)))}, columns = {{{types}}},
                delim = {literal(layout.delimiter)},
                quote = {literal(quote)}, escape = {literal(quote)},
                auto_detect = false, header = false, hive_partitioning = false,
                allow_quoted_nulls = false, store_rejects = true
            ) WHERE coalesce({any_text}) IS NOT NULL OR c0 = ''
        """)
    _check_no_row_is_rejected(database, text, start, layout)
    [(rows,)] = database.execute("SELECT count(*) FROM cells").fetchall()
    unnamed = Cells(database, {}, rows, layout.delimiter)
    return evolve(unnamed, fields=_named_fields(unnamed, layout, fields))


def _check_no_row_is_rejected(
    database: "DuckDBPyConnection", text: bytes, start: int, layout: Layout
) -> None:
    blanks = literal(" \t\n" + layout.delimiter)
    rejected = database.execute(f"""
        SELECT line_byte_position, error_type, csv_line FROM reject_errors
        WHERE trim(csv_line, {blanks}) <> ''
        ORDER BY error_type <> 'UNQUOTED VALUE', line LIMIT 1
    """).fetchall()
    for position, fault, row in rejected:
        leading_blank_lines = len(row) - len(row.lstrip("\n"))
        line = text.count(b"\n", 0, start + position - 1) + leading_blank_lines + 1
        where = f"Line {line:,} ({row.strip()[:40]!r})"
        if fault == "UNQUOTED VALUE":
            raise BrokenQuotes(
                f"{where} has a quote that does not close at the end of its cell. "
                "If quotes are ordinary characters here, give quote=''."
            )
        if fault not in ("MISSING COLUMNS", "TOO MANY COLUMNS"):
            raise DtreeError(f"{where} cannot be read: {fault.lower()}.")
        raise DtreeError(
            f"{where} has {'fewer' if fault == 'MISSING COLUMNS' else 'more'} cells than the "
            f"{len(layout.header)} named. Mend it, or check delimiter=, skip= and columns=."
        )


def _named_fields(cells: Cells, layout: Layout, fields: Sequence[str]) -> dict[Name, str]:
    """Leave out the empty columns that trailing delimiters make."""
    named: list[tuple[Name, str]] = []
    for i, (name, field) in enumerate(zip(layout.header, fields, strict=True)):
        if name != "":
            named.append((name, field))
        elif cells.first(field, f"trim({field}) <> ''"):
            if i:
                raise DtreeError(
                    f"Column {i + 1} has no name on line {layout.lines_above}. "
                    "If the header is further down, give the number of lines above it as skip=."
                )
            named.append(("Unnamed: 0", field))  # a saved index, named as pandas names it
    names = checked_names(name for name, _ in named)
    return dict(zip(names, (field for _, field in named), strict=True))
