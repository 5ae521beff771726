"""A file of any format, as a query that gives the text of its cells."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from attrs import evolve, frozen

from dtree_rules.model.schema import Name
from dtree_rules.tables.scratch import Scratch
from dtree_rules.tables.spellings import Spelt
from dtree_rules.tables.table import Indices

_SAMPLE_CELLS = 50_000
_WORTH_FOUR_QUERIES = 10_000


@frozen
class Field:
    """SQL for one column."""

    value: str
    """The cell as the file has it."""
    text: str
    quantity: str | None = None
    """The cell as a number or as seconds, where the file declares it to be one."""
    type: str = "VARCHAR"


@frozen
class Origin:
    """What kind of file it is, and where the table is in it."""

    form: str
    encoding: str | None = None
    delimiter: str | None = None
    """None in a format that tells numbers from text."""
    sheet: str | None = None
    title_lines: int = 0


@frozen
class Head:
    """The first cells of each column, by the SQL for its text."""

    columns: Mapping[str, Sequence[str | None]]
    is_whole: bool

    @classmethod
    def of(cls, texts: Sequence[str], rows: Sequence[Sequence[str | None]]) -> Self:
        columns: Any = zip(*rows, strict=True) if rows else [()] * len(texts)
        return cls(dict(zip(texts, columns, strict=True)), len(rows) < rows_in_head(len(texts)))


def rows_in_head(width: int) -> int:
    return min(max(_SAMPLE_CELLS // width, 200), 2_500)


@frozen(slots=False)
class Cells:
    scratch: Scratch
    source: str
    """SQL for the rows. An empty cell is NULL."""
    fields: dict[Name, Field]
    origin: Origin
    verify: Callable[[], None] = lambda: None
    """To call after a pass over the source: it raises an error if any line was rejected."""
    incomplete: Collection[Name] = ()
    """The keys that some records lack."""
    head: Head | None = None
    """Given where it could be had without a query."""

    @cached_property
    def _head(self) -> Head:
        if self.head:
            return self.head
        texts = [field.text for field in self.fields.values()]
        query = f"SELECT {', '.join(texts)} FROM {self.source} LIMIT {rows_in_head(len(texts))}"
        if (head := Head.of(texts, self.scratch.run(query))).is_whole:
            self.verify()
        return head

    @cached_property
    def sample(self) -> dict[Name, Sequence[str | None]]:
        """The first cells of each column."""
        return {name: self._head.columns[field.text] for name, field in self.fields.items()}

    @property
    def is_short(self) -> bool:
        """Whether the sample is all there is."""
        return self._head.is_whole

    def count(self) -> int:
        if self.head and self.head.is_whole:
            return len(next(iter(self.head.columns.values())))
        [(rows,)] = self.scratch.run(f"SELECT count(*) FROM {self.source}")
        self.verify()
        return int(rows)

    def arrays(self, expressions: Sequence[str]) -> list[Any]:
        found = self.scratch.arrays(expressions, self.source)
        self.verify()
        return found

    def spelt(self, names: Sequence[Name]) -> Iterator[Spelt]:
        """These columns in full, whatever they hold."""
        if self.is_short or not names:
            yield from (Spelt.of(name, self.sample[name]) for name in names)
            return
        run, table = self.scratch.run, self.scratch.new_name()
        texts = ", ".join(f"{self.fields[name].text} AS t{i}" for i, name in enumerate(names))
        run(f"CREATE TABLE {table} AS SELECT {texts} FROM {self.source}")
        self.verify()
        [(rows,)] = run(f"SELECT count(*) FROM {table}")
        for i, name in enumerate(names):
            sample = self.sample[name]
            is_repetitive = rows > _WORTH_FOUR_QUERIES and len(set(sample)) < len(sample) / 2
            encode = self._by_enum if is_repetitive else self._by_sorting
            yield Spelt(name, *encode(table, f"t{i}", rows))
        run(f"DROP TABLE {table}")

    def _by_enum(self, table: str, cell: str, _: int) -> tuple[list[str], Indices]:
        run = self.scratch.run
        run(f"CREATE TYPE seen AS ENUM (SELECT DISTINCT {cell} FROM {table} WHERE {cell} NOTNULL)")
        [(spellings,)] = run("SELECT enum_range(NULL::seen)")
        [codes] = self.scratch.arrays([f"coalesce(enum_code({cell}::seen)::INTEGER, -1)"], table)
        run("DROP TYPE seen")
        return spellings, codes

    def _by_sorting(self, table: str, cell: str, rows: int) -> tuple[list[str], Indices]:
        """Which also spares Python the sorting of categories."""
        in_order = f"{table} WHERE {cell} NOTNULL ORDER BY {cell}"
        texts, places = self.scratch.arrays([cell, "rowid"], in_order)
        is_new, codes = np.ones(len(texts), bool), np.full(rows, -1, np.int32)
        is_new[1:] = texts[1:] != texts[:-1]
        codes[places] = is_new.cumsum() - 1
        return texts[is_new].tolist(), codes

    def stored(self) -> "Cells":
        """The same rows in a table, which spills to disk and can be taken a part at a time."""
        table = self.scratch.new_name()
        self.scratch.run(f"CREATE TABLE {table} AS FROM {self.source}")
        self.verify()
        return evolve(self, source=table, verify=lambda: None, head=None)

    def part(self, start: int, stop: int) -> "Cells":
        """Some of the rows that were `stored`."""
        rows = f"(FROM {self.source} WHERE rowid >= {start} AND rowid < {stop})"
        return evolve(self, source=rows)
