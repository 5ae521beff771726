"""Writing a file so that it is either whole or untouched."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import TextIO

from dtree_rules.errors import DtreeError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    """A UTF-8 file that takes the place of `path` once the block has ended well."""
    final = Path(path).resolve()
    if final.exists() and not final.is_file():
        raise DtreeError(f"Cannot write {path}: it is not a regular file.")
    draft = final.with_name(f".{token_hex(8)}.part")
    try:
        with draft.open("x", encoding="utf-8", newline="") as file:
            if final.exists():
                shutil.copymode(final, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(final)
    except OSError as error:
        raise DtreeError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if draft.exists():
            draft.unlink()
