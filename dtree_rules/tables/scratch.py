"""A private folder and database, in which one file is taken apart."""

import glob
import re
import shutil
import weakref
from collections.abc import Iterable
from io import BufferedIOBase
from itertools import count
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from dtree_rules.errors import DtreeError


class Scratch:
    """Both are removed when nothing refers to this any longer."""

    def __init__(self) -> None:
        import duckdb

        self.folder = Path(mkdtemp(prefix="dtree-rules-"))
        self._numbers = count()
        self.database = duckdb.connect(
            config={
                "temp_directory": str(self.folder / "spilled"),
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
            }
        )
        weakref.finalize(self, _remove, self.database, self.folder)
        self.run("SET enable_progress_bar = false")
        self.run("SET disabled_optimizers = 'common_subexpressions'")  # quadratic in the columns

    def new_name(self) -> str:
        return f"part{next(self._numbers)}"

    def new_path(self) -> Path:
        return self.folder / self.new_name()

    def copy(self, stream: BufferedIOBase) -> Path:
        with (path := self.new_path()).open("wb") as file:
            shutil.copyfileobj(stream, file, 2**20)
        return path

    def address(self, path: Path) -> str:
        """SQL for a file, which DuckDB cannot take for a URL or a pattern."""
        path = path.absolute()
        if re.search(r"[*?[\\\ud800-\udfff]", path.as_posix()) and path.parent != self.folder:
            with path.open("rb") as file:
                path = self.copy(file)
        return literal(glob.escape(str(path)))

    def run(self, sql: str) -> list[Any]:
        rows: list[Any] = self._answer(sql, "fetchall")
        return rows

    def arrays(self, expressions: Iterable[str], source: str) -> list[Any]:
        """An array for each expression, masked where it is NULL."""
        named = ", ".join(f"{each} AS a{place}" for place, each in enumerate(expressions))
        return list(self._answer(f"SELECT {named} FROM {source}", "fetchnumpy").values())

    def _answer(self, sql: str, fetch: str) -> Any:
        import duckdb

        try:
            return getattr(self.database.execute(sql), fetch)()
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # how DuckDB passes on Ctrl-C
                raise KeyboardInterrupt from None
            raise
        except duckdb.OutOfMemoryException:
            raise MemoryError from None
        except duckdb.Error as error:
            cause = re.sub(r' (in )?(file )?(["\'])/.*?\3', "", str(error).splitlines()[0])
            raise DtreeError(f"The file cannot be read. {cause}") from None


def literal(text: str) -> str:
    """SQL for a string. Binding it as a parameter would make DuckDB import pandas."""
    quoted = "'" + text.replace("'", "''") + "'"
    return quoted.replace("\0", "' || chr(0) || '")


def literals(texts: Iterable[str]) -> str:
    return ", ".join(map(literal, texts))


def _remove(database: Any, folder: Path) -> None:
    database.close()
    shutil.rmtree(folder, ignore_errors=True)
