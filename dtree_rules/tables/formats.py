"""From a path to its cells. The content tells the format, so a pipe needs no name."""

import gzip
import io
import re
import sys
import zlib
from pathlib import Path

from dtree_rules.errors import DtreeError
from dtree_rules.tables.cells import Cells
from dtree_rules.tables.delimited import read_delimited
from dtree_rules.tables.encodings import as_utf8
from dtree_rules.tables.large import large_kind
from dtree_rules.tables.options import Options
from dtree_rules.tables.records import read_json, read_parquet
from dtree_rules.tables.scratch import Scratch
from dtree_rules.tables.workbooks import read_workbook

STANDARD_INPUT = Path("-")
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON = re.compile(rb'((//|```).*\n)*\s*(\[\s*)?\{\s*("([^"\\]|\\.)*"\s*:|\})')


def opened(path: Path) -> io.BufferedReader:
    try:
        if path == STANDARD_INPUT:
            return open(sys.stdin.fileno(), "rb", closefd=False)
        return path.expanduser().open("rb")
    except (OSError, ValueError, RuntimeError) as error:
        raise DtreeError(f"Cannot read it: {getattr(error, 'strerror', error)}.") from None


def read_cells(source: Path | bytes, options: Options) -> Cells:
    scratch = Scratch()
    if isinstance(source, Path) and source != STANDARD_INPUT and large_kind(source):
        return read_parquet(source, options, scratch)
    path = _unpacked(_on_disk(source, scratch), scratch)
    if (head := _head(path)).startswith(_WORKBOOKS):
        return read_workbook(path, options, scratch)
    if re.match(rb"PAR1[\x00-\x08\x0e-\x1f]", head):
        return read_parquet(path, options, scratch)
    path, encoding = as_utf8(path, options.encoding, scratch)
    if options.delimiter is None and _JSON.match(_head(path)):
        return read_json(path, options, scratch, encoding)
    options.refuse("text", "sheet")
    return read_delimited(path, options, scratch, encoding)


def _on_disk(source: Path | bytes, scratch: Scratch) -> Path:
    """A file that can be read more than once."""
    if isinstance(source, bytes):
        return scratch.copy(io.BytesIO(source))
    with opened(source) as file:
        path = source.expanduser().resolve()
        return path if source != STANDARD_INPUT and path.is_file() else scratch.copy(file)


def _unpacked(path: Path, scratch: Scratch) -> Path:
    if not _head(path).startswith(b"\x1f\x8b"):
        return path
    try:
        with gzip.open(path) as file:
            return scratch.copy(file)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DtreeError(f"The gzip data is damaged: {error}.") from None


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)
