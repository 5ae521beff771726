"""Text in any encoding as UTF-8, a block at a time."""

import re
import shutil
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from dtree_rules.charsets import encoding_of
from dtree_rules.errors import DtreeError
from dtree_rules.tables.scratch import Scratch

_BLOCK = 2**18
_TELLING_BLOCKS = 16
_WESTERN_PRICE = re.compile(rb"(?<![\x80-\xff])[\x80\xa3] ?\d|\d[ \xa0]?[\x80\xa3](?=[\s,;\"])")
"""A euro or pound sign of cp1252 beside a number."""


def blocks(path: Path) -> Iterator[bytes]:
    """The content in pieces that end with a line, or at least with a character of UTF-8."""
    with path.open("rb") as file:
        while block := file.read(_BLOCK) + file.readline(_BLOCK):
            for _ in range(3):
                block += file.read(1) if b"\x80" <= file.peek(1)[:1] < b"\xc0" else b""
            yield block


def as_utf8(path: Path, encoding: str | None, scratch: Scratch) -> tuple[Path, str]:
    """A file in which every line ends with a bare line feed, and the encoding that it had."""
    if encoding is None and all(_is_ascii(block) and b"\r" not in block for block in blocks(path)):
        return path, "ascii"
    encoding = encoding or _detect(path)
    if encoding == "utf-8" and all(map(_needs_no_copy, blocks(path))):
        return path, encoding
    copy = scratch.new_path()
    try:
        with path.open(encoding=encoding) as given, copy.open("w", -1, "utf-8", newline="") as file:
            file.write(given.read(1).removeprefix("\ufeff"))
            shutil.copyfileobj(given, file, _BLOCK)
    except (UnicodeError, LookupError) as error:
        cause = getattr(error, "reason", error)
        raise DtreeError(f"It is not {encoding} ({cause}). Give the right encoding=.") from None
    return copy, encoding


def _is_ascii(block: bytes) -> bool:
    """With zeros or escapes, it is more likely UTF-16 or ISO 2022."""
    return block.isascii() and b"\0" not in block and b"\x1b" not in block


def _is_utf8(block: bytes) -> bool:
    try:
        return _is_ascii(block) or _is_ascii(block.decode().encode("ascii", "ignore"))
    except UnicodeError:
        return False


def _needs_no_copy(block: bytes) -> bool:
    return _is_utf8(block) and b"\r" not in block and not block.startswith(BOM_UTF8)


def _detect(path: Path) -> str:
    """Only the telling blocks are judged, since the first accent may come late."""
    telling = b"".join(islice((b for b in blocks(path) if not _is_ascii(b)), _TELLING_BLOCKS))
    if not telling:
        return "ascii"
    if _is_utf8(telling):
        return "utf-8"
    if (encoding := encoding_of(telling)) is None:
        raise DtreeError("This is not a text file. Save it as CSV, or give its encoding=.")
    return "cp1252" if _garbles_prices(encoding, telling) else encoding


def _garbles_prices(encoding: str, content: bytes) -> bool:
    """chardet knows letters, so it takes £5 for Polish and 5 € for Hebrew."""
    if b"\0" in content or re.search(rb"[\x80\xa3][a-z]", content):
        return False
    price = _WESTERN_PRICE.search(content)
    return price is not None and price[0].decode(encoding, "replace") != price[0].decode("cp1252")
