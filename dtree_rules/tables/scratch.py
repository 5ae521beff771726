"""A private folder and database, in which one file is taken apart."""

import glob
import re
import shutil
import weakref
from collections.abc import Iterable
from functools import cached_property
from io import BufferedIOBase
from itertools import count
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from dtree_rules.tables.database import awaited, connect, literal


class Scratch:
    """Each is made when first needed, and removed when nothing refers to this any longer."""

    def __init__(self) -> None:
        self._numbers = count()

    @cached_property
    def folder(self) -> Path:
        folder = Path(mkdtemp(prefix="dtree-rules-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return folder

    @cached_property
    def database(self) -> Any:
        database = connect(spill_to=self.folder / "spilled")
        weakref.finalize(self, database.close)  # the later finalizer runs first
        database.execute("SET disabled_optimizers = 'common_subexpressions'")  # quadratic in width
        return database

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
        return list(awaited(lambda: self.database.execute(sql).fetchall(), self.database))

    def arrays(self, expressions: Iterable[str], source: str) -> list[Any]:
        """An array for each expression, masked where it is NULL."""
        named = ", ".join(f"{each} AS a{place}" for place, each in enumerate(expressions))
        sql = f"SELECT {named} FROM {source}"
        found = awaited(lambda: self.database.execute(sql).fetchnumpy(), self.database)
        return list(found.values())
