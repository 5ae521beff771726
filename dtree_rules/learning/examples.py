"""A table and its target, checked and made ready to learn from."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, TypeGuard

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from dtree_rules.errors import DtreeError, require_whole
from dtree_rules.learning.targets import as_task, labelled_rows
from dtree_rules.learning.weights import checked_weights, class_weights, require_some
from dtree_rules.model.notation import common
from dtree_rules.model.schema import Feature, Label, Name, Schema, Task
from dtree_rules.tables import (
    Column,
    Data,
    Floats,
    Table,
    align,
    as_column,
    as_table,
)
from dtree_rules.tables.stop_words import STOP_WORDS
from dtree_rules.tables.table import Indices
from dtree_rules.tables.words import Texts

Target = Name | Sequence[Any] | Any
MOST_WORDS = 2_000


class Options(TypedDict, total=False):
    """What every learner takes."""

    task: Task | None
    categorical: Sequence[Name]
    ignore: Sequence[Name]
    text: Sequence[Name]
    max_words: int
    stop_words: Iterable[str]
    columns: Iterable[Name] | None
    weights: Target
    class_weight: Mapping[Any, float] | Literal["balanced"] | None
    threads: int | None
    bins: int


@frozen(eq=False)
class Examples:
    table: Table
    target: Column
    weights: Floats | None
    """A row of weight 0 takes no part."""
    words: Mapping[Name, Sequence[Column]]
    """For each column of texts, the columns of its words."""

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.target.categories or ()

    def rows_in_play(self) -> NDArray[np.uint32]:
        rows = np.arange(self.table.rows, dtype=np.uint32)
        return rows if self.weights is None else rows[self.weights > 0]


def gather(data: Data, target: Target, options: Options, only: Collection[Name] | None) -> Examples:
    """Separate features, target and weights, and settle the task. `only` limits the features."""
    weights = options.get("weights")
    taken = [given for given in (target, weights) if _is_name(given)]
    text = listed(options.get("text"))
    table = as_table(
        data,
        ignore=listed(options.get("ignore")),
        categorical=listed(options.get("categorical")),
        text=text,
        columns=options.get("columns"),
        only=None if only is None else {*only, *taken},
    )
    labels = _column(table, target, "target")
    row_weights = None if weights is None else checked_weights(_column(table, weights, "weights"))
    table = Table(tuple(c for c in table.columns if c.name not in taken), table.rows)
    if not table.columns:
        raise DtreeError("There is no column to learn from besides the target.")

    if len(kept := labelled_rows(labels)) < table.rows:
        table, labels = table.take(kept), evolve(labels, values=labels.values[kept])
        row_weights = None if row_weights is None else row_weights[kept]

    labels = as_task(labels, options.get("task"), table.rows)
    labels = evolve(labels, values=np.require(labels.values, requirements=["C", "W"]))
    if (class_weight := options.get("class_weight")) is not None:
        by_class = class_weights(labels, row_weights, class_weight)[labels.values.astype(np.intp)]
        row_weights = by_class if row_weights is None else by_class * row_weights
    require_some(row_weights)
    words = _word_columns([table[name] for name in text], options)
    if len(words) == len(table.columns) and not any(words.values()):
        raise DtreeError("The texts hold no words to learn from.")
    return Examples(table, labels, row_weights, words)


def read_answers(
    data: Data, rows: int, schema: Schema, target: Target, weights: Target
) -> tuple[Indices, Floats, Floats | None]:
    """The labelled rows of a held-out table, with their targets as a model codes them."""
    notation = common([feature.notation for feature in schema.features])

    def read(given: Target, role: str, classes: tuple[Label, ...]) -> Column:
        name = given if _is_name(given) else role
        feature = Feature(name, "category" if classes else "number", classes, notation=notation)
        [column], length = align(
            data if _is_name(given) else {role: given}, Schema([feature]), [feature]
        )
        _require_length(length, rows, role)
        return column.dense()

    labels = read(target, "target", schema.classes)
    kept = labelled_rows(labels)
    row_weights = None if weights is None else checked_weights(read(weights, "weights", ()))[kept]
    require_some(row_weights)
    values = labels.values if len(kept) == rows else labels.values[kept]
    return kept, np.require(values, requirements=["C", "W"]), row_weights


def _require_length(length: int, rows: int, role: str) -> None:
    if length != rows:
        raise DtreeError(f"There are {rows} rows, but {length} values as {role}.")


def listed(names: Any) -> list[Name]:
    """One name stands for a list of one."""
    return [] if names is None else [names] if _is_name(names) else list(names)


def _word_columns(columns: Iterable[Column], options: Options) -> dict[Name, Sequence[Column]]:
    most = options.get("max_words", MOST_WORDS)
    require_whole("max_words", most, least=1)
    if isinstance(given := options.get("stop_words", STOP_WORDS), str):
        raise DtreeError(f"stop_words must be a list of words, but is {given!r}.")
    stop_words = list(map(str, listed(given)))
    return {
        texts.column.name: texts.columns(texts.vocabulary(most, stop_words))
        for texts in map(Texts, columns)
    }


def _is_name(given: Any) -> TypeGuard[Name]:
    return isinstance(given, str | int | np.integer)


def _column(table: Table, given: Target, role: str) -> Column:
    if _is_name(given):
        return table[given].dense()
    name = getattr(given, "name", None)
    column = as_column(given, name if isinstance(name, str) and name else role)
    _require_length(len(column.values), table.rows, role)
    return column
