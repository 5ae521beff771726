"""The weights of rows and of classes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dtree_rules.errors import DtreeError, not_among
from dtree_rules.model.schema import as_label
from dtree_rules.tables import Column, Floats, as_column

LARGEST_WEIGHT = 1e60


def checked_weights(column: Column) -> Floats:
    weights = column.values
    if column.categories is not None or not ((weights >= 0) & (weights <= LARGEST_WEIGHT)).all():
        raise DtreeError(f"{column.name!r} must be numbers up to 1e60, none negative or missing.")
    return weights


def require_some(weights: Floats | None) -> None:
    if weights is not None and not weights.any():
        raise DtreeError("All weights are zero, so there is nothing to learn from.")
    if weights is not None and weights.max() < 1 / LARGEST_WEIGHT:
        raise DtreeError(f"All weights are below {1 / LARGEST_WEIGHT:g}. Scale them up.")


def class_weights(target: Column, weights: Floats | None, given: Any) -> Floats:
    if target.categories is None:
        raise DtreeError("class_weight is for classification, but this target is numeric.")
    if isinstance(given, Mapping):
        by_label = {as_label(label): weight for label, weight in given.items()}
        for label in by_label.keys() - set(target.categories):
            raise not_among("class", label, target.categories)
        in_order = [by_label.get(label, 1.0) for label in target.categories]
        return checked_weights(as_column(in_order, "class_weight"))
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
