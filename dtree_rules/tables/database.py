"""A private DuckDB: opening one, writing for it, and telling what went wrong in it."""

import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from dtree_rules.errors import DtreeError

T = TypeVar("T")


def connect(*, threads: int | None = None, spill_to: Path | None = None) -> Any:
    import duckdb

    config: dict[str, Any] = {
        "temp_directory": str(spill_to or ""),
        "enable_external_file_cache": False,  # it would grow with the table
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
    }
    database = duckdb.connect(config=config | ({"threads": threads} if threads else {}))
    return database.execute("SET enable_progress_bar = false")


@contextmanager
def explained() -> Iterator[None]:
    """DuckDB's errors as ours, naming each file without the folders above it."""
    import duckdb

    try:
        yield
    except RuntimeError as error:
        if str(error) == "Query interrupted":  # how DuckDB passes on Ctrl-C
            raise KeyboardInterrupt from None
        raise
    except duckdb.OutOfMemoryException:
        raise MemoryError from None
    except duckdb.Error as error:
        cause = re.sub(r"""(["'])/[^"']*/""", r"\1", str(error).splitlines()[0])
        raise DtreeError(f"The table cannot be read. {cause}") from None


def awaited(query: Callable[[], T], database: Any) -> T:
    """Left to itself, DuckDB heeds Ctrl-C only when its other threads have run out of rows."""
    with explained():
        if database is None:
            return query()
        with ThreadPoolExecutor(1) as aside:
            result = aside.submit(query)
            try:
                return result.result()
            finally:
                while not result.done():  # it may not have started yet
                    database.interrupt()
                    wait([result], 0.05)


def literal(text: str) -> str:
    """SQL for a string. Binding it as a parameter would make DuckDB import pandas."""
    quoted = "'" + text.replace("'", "''") + "'"
    return quoted.replace("\0", "' || chr(0) || '")


def literals(texts: Iterable[str]) -> str:
    return ", ".join(map(literal, texts))


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
