"""What growing and scoring ask of an engine. Expressions are SQL that both engines read."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar, Literal, NamedTuple, Self

from dtree_rules.compiler.sql import Dialect
from dtree_rules.engines.routes import Route
from dtree_rules.tables import Data, Floats

Type = Literal["float", "integer", "boolean", "text", "date", "instant", "time", "other"]
"""An instant is a date with a time zone."""


class Listing(NamedTuple):
    """All the different values of a column, without NULL."""

    values: Sequence[Any] = ()
    hashes: Sequence[float] = ()


class Engine(ABC):
    """A lazy table. Only `summary`, `listings`, `rows` and `totals` bring anything out of it."""

    DIALECT: ClassVar[Dialect]
    HASH: ClassVar[str]
    """A hash of the values {}, as a whole number that a double holds exactly."""
    ESTIMATE: ClassVar[str]
    """Aggregates {} into roughly the number of its different values."""

    native: Any

    @abstractmethod
    def types(self) -> list[tuple[str, Type]]: ...

    @abstractmethod
    def seconds(self, x: str, place: int) -> str:
        """The whole seconds of `x`, which holds dates or times as the column at `place` does."""

    @abstractmethod
    def numbered(self) -> Self:
        """With the columns named c0, c1 and so on, which keeps users' text out of the queries."""

    @abstractmethod
    def select(self, **expressions: str) -> Self: ...

    @abstractmethod
    def where(self, condition: str) -> Self: ...

    @abstractmethod
    def summary(self, **aggregates: str) -> dict[str, Any]: ...

    @abstractmethod
    def listings(self, fields: Sequence[str]) -> dict[str, Listing]: ...

    @abstractmethod
    def rows(self) -> Data:
        """All the different rows, in any order, each with its count `n`."""

    @abstractmethod
    def totals(self, route: Route, keys: Sequence[str], **aggregates: str) -> Data:
        """The aggregates for each `key`. A row counts under each of the disjoint keys.

        These may refer to `node`, the end of its route.
        """

    @abstractmethod
    def binned(self, cuts: Mapping[str, Floats], *, with_ids: bool) -> AbstractContextManager[Self]:
        """A stored copy in which these columns count the cuts below each value, from 1.

        NULL becomes 0. A column `id` serves to deal the rows into folds, alike on every run.
        """

    @abstractmethod
    def with_columns(self, expressions: Mapping[str, str]) -> Any:
        """The engine's own table, with these columns added."""
