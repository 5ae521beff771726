"""What a target column asks for: classes or numbers."""

import numpy as np

from dtree_rules.errors import DtreeError, not_among
from dtree_rules.learning.ordinals import without_order
from dtree_rules.limits import MOST_CLASSES, require_at_most
from dtree_rules.model.schema import Name, Task
from dtree_rules.notices import log
from dtree_rules.tables import Column, as_categories
from dtree_rules.tables.table import Indices

MOST_CODED_CLASSES = 20
LARGEST_TARGET = 1e60
_FEW_CLASSES = 30


def labelled_rows(labels: Column) -> Indices:
    kept = np.flatnonzero(~np.isnan(labels.values))
    report_unlabelled(labels.name, len(kept), len(labels.values))
    return kept


def report_unlabelled(target: Name, labelled: int, rows: int) -> None:
    if not labelled:
        raise DtreeError(f"No row has a value for the target {target!r}.")
    if labelled < rows:
        log.warning("Rows with no %r are left out: %d.", target, rows - labelled)


def as_task(target: Column, task: Task | None, rows: int) -> Column:
    """The target as categories for classification, or as numbers for regression."""
    if task not in (None, "classification", "regression"):
        raise not_among("task", task, ["classification", "regression"])
    if target.clock:
        raise DtreeError(
            f"The target {target.name!r} holds {target.clock}s. To take each as a class, "
            f"give categorical=[{target.name!r}]."
        )
    if task == "classification" or (task is None and _looks_like_classes(target)):
        return _as_classes(target, rows, is_asked_for=task is not None)
    if target.categories is not None:
        if text := [label for label in target.categories if isinstance(label, str)]:
            raise DtreeError(f"Regression needs numbers, but {target.name!r} holds {text[0]!r}.")
        numbers = np.array(target.categories, np.float64)
        target = Column(target.name, numbers[target.values.astype(np.intp)])
    if max(-target.values.min(), target.values.max()) > LARGEST_TARGET:
        raise DtreeError(f"The target {target.name!r} must lie within ±{LARGEST_TARGET}.")
    return target


def _as_classes(target: Column, rows: int, *, is_asked_for: bool) -> Column:
    target = without_order(as_categories(target))
    count, subject = len(target.categories or ()), f"The target {target.name!r}"
    if not is_asked_for and count > max(0.9 * rows, _FEW_CLASSES):
        raise DtreeError(
            f"{subject} has {count:,} labels in {rows:,} rows, so rules could only memorise "
            "them. Choose another target, or insist with task='classification'."
        )
    advice = "If it is a quantity, give task='regression'."
    require_at_most(MOST_CLASSES, count, subject, "classes", advice)
    return target


def _looks_like_classes(target: Column) -> bool:
    if target.categories is not None:
        return True
    for values in (target.values[:100], target.values):  # a glance usually settles it
        distinct = np.unique(values)
        if len(distinct) > MOST_CODED_CLASSES or not all(map(float.is_integer, distinct)):
            return False
    return True
