"""A table and its target, checked and made ready to learn from."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, TypeGuard

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from dtree_rules.errors import DtreeError, not_among, require_whole
from dtree_rules.model.schema import Feature, Label, Name, Schema, Task, as_label
from dtree_rules.notices import log
from dtree_rules.tables import (
    Column,
    Data,
    Floats,
    Table,
    align,
    as_categories,
    as_column,
    as_table,
)
from dtree_rules.tables.stop_words import STOP_WORDS
from dtree_rules.tables.table import Indices
from dtree_rules.tables.words import Texts

Target = Name | Sequence[Any] | Any
MOST_CLASSES = 2_000
MOST_CODED_CLASSES = 20
MOST_WORDS = 2_000
LARGEST_TARGET = 1e100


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
        categorical=[*listed(options.get("categorical")), *text],
        columns=options.get("columns"),
        only=None if only is None else {*only, *taken},
    )
    labels = _column(table, target, "target")
    row_weights = None if weights is None else _checked_weights(_column(table, weights, "weights"))
    table = Table(tuple(c for c in table.columns if c.name not in taken), table.rows)
    if not table.columns:
        raise DtreeError("There is no column to learn from besides the target.")

    if len(kept := _labelled_rows(labels)) < table.rows:
        table, labels = table.take(kept), evolve(labels, values=labels.values[kept])
        row_weights = None if row_weights is None else row_weights[kept]

    labels = _as_task(labels, options.get("task"))
    labels = evolve(labels, values=np.require(labels.values, requirements=["C", "W"]))
    if (class_weight := options.get("class_weight")) is not None:
        by_class = _class_weights(labels, row_weights, class_weight)[labels.values.astype(np.intp)]
        row_weights = by_class if row_weights is None else by_class * row_weights
    if row_weights is not None and not row_weights.any():
        raise DtreeError("All weights are zero, so there is nothing to learn from.")
    words = {name: _word_columns(table[name], options) for name in text}
    if len(words) == len(table.columns) and not any(words.values()):
        raise DtreeError("The texts hold no words to learn from.")
    return Examples(table, labels, row_weights, words)


def read_answers(
    data: Data, rows: int, schema: Schema, target: Target, weights: Target
) -> tuple[Indices, Floats, Floats | None]:
    """The labelled rows of a held-out table, with their targets as a model codes them."""

    def read(given: Target, role: str, classes: tuple[Label, ...]) -> Column:
        name = given if _is_name(given) else role
        feature = Feature(name, "category" if classes else "number", classes)
        [column], length = align(
            data if _is_name(given) else {role: given}, Schema([feature]), [feature]
        )
        _require_length(length, rows, role)
        return column.dense()

    labels = read(target, "target", schema.classes)
    kept = _labelled_rows(labels)
    row_weights = None if weights is None else _checked_weights(read(weights, "weights", ()))[kept]
    return kept, labels.values[kept], row_weights


def _labelled_rows(labels: Column) -> Indices:
    kept = np.flatnonzero(~np.isnan(labels.values))
    if not len(kept):
        raise DtreeError(f"No row has a value for the target {labels.name!r}.")
    if len(kept) < len(labels.values):
        log.warning(
            "Rows with no %r are left out: %d.", labels.name, len(labels.values) - len(kept)
        )
    return kept


def _require_length(length: int, rows: int, role: str) -> None:
    if length != rows:
        raise DtreeError(f"There are {rows} rows, but {length} values as {role}.")


def listed(names: Any) -> list[Name]:
    """One name stands for a list of one."""
    return [] if names is None else [names] if _is_name(names) else list(names)


def _word_columns(column: Column, options: Options) -> Sequence[Column]:
    most = options.get("max_words", MOST_WORDS)
    require_whole("max_words", most, least=1)
    stop_words = map(str, listed(options.get("stop_words", STOP_WORDS)))
    texts = Texts(column)
    return texts.columns(texts.vocabulary(most, stop_words))


def _is_name(given: Any) -> TypeGuard[Name]:
    return isinstance(given, str | int | np.integer)


def _column(table: Table, given: Target, role: str) -> Column:
    if _is_name(given):
        return table[given].dense()
    name = getattr(given, "name", None)
    column = as_column(given, name if isinstance(name, str) and name else role)
    _require_length(len(column.values), table.rows, role)
    return column


def _checked_weights(column: Column) -> Floats:
    weights = column.values
    if column.categories is not None or not ((weights >= 0) & (weights <= LARGEST_TARGET)).all():
        raise DtreeError(f"{column.name!r} must be finite numbers, none negative or missing.")
    return weights


def _as_task(target: Column, task: Task | None) -> Column:
    """The target as categories for classification, or as numbers for regression."""
    if task not in (None, "classification", "regression"):
        raise not_among("task", task, ["classification", "regression"])
    if task == "classification" or (task is None and _looks_like_classes(target)):
        target = as_categories(target)
        if (count := len(target.categories or ())) > MOST_CLASSES:
            raise DtreeError(
                f"The target {target.name!r} has {count:,} classes, and the limit is "
                f"{MOST_CLASSES:,}. If it is a quantity, give task='regression'."
            )
        return target
    if target.categories is not None:
        if text := [label for label in target.categories if isinstance(label, str)]:
            raise DtreeError(f"Regression needs numbers, but {target.name!r} holds {text[0]!r}.")
        numbers = np.array(target.categories, np.float64)
        target = Column(target.name, numbers[target.values.astype(np.intp)])
    if max(-target.values.min(), target.values.max()) > LARGEST_TARGET:
        raise DtreeError(f"The target {target.name!r} must lie within ±{LARGEST_TARGET}.")
    return target


def _looks_like_classes(target: Column) -> bool:
    if target.categories is not None:
        return True
    for values in (target.values[:100], target.values):  # a glance usually settles it
        distinct = np.unique(values)
        if len(distinct) > MOST_CODED_CLASSES or not all(map(float.is_integer, distinct)):
            return False
    return True


def _class_weights(target: Column, weights: Floats | None, given: Any) -> Floats:
    if target.categories is None:
        raise DtreeError("class_weight is for classification, but this target is numeric.")
    if isinstance(given, Mapping):
        by_label = {as_label(label): weight for label, weight in given.items()}
        for label in by_label.keys() - set(target.categories):
            raise not_among("class", label, target.categories)
        in_order = [by_label.get(label, 1.0) for label in target.categories]
        return _checked_weights(as_column(in_order, "class_weight"))
    if given != "balanced":
        raise DtreeError(f"class_weight must be 'balanced' or a dict, but is {given!r}.")
    exact = None if weights is None else summable(weights)
    totals = np.bincount(target.values.astype(np.intp), exact)
    shares: Floats = totals.sum() / np.count_nonzero(totals) / np.where(totals, totals, np.inf)
    return shares


def summable(weights: Floats) -> Floats:
    """Weights rounded just enough that their sums are exact, and so the same in any order."""
    grain = 2.0 ** (np.frexp(weights.max() * len(weights))[1] - 51)
    rounded: Floats = np.maximum(np.rint(weights / grain), weights > 0) * grain
    return rounded
