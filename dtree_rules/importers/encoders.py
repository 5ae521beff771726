"""scikit-learn's one-hot and ordinal encoders, as swaps."""

import warnings
from collections.abc import Sequence
from copy import copy
from numbers import Real
from typing import Any

import numpy as np

from dtree_rules.importers.source import unsupported
from dtree_rules.importers.views import Swap, View
from dtree_rules.kernels.layout import Array
from dtree_rules.model.schema import as_label, is_gap


def encoded(encoder: Any, views: Sequence[View]) -> list[View]:
    """The encoder's outputs. It is asked about each category, an unseen one and a gap."""
    questions = list(map(_questions, encoder.categories_, views))
    rows = max(map(len, questions))
    table = np.array([each + each[:1] * (rows - len(each)) for each in questions], object).T
    with warnings.catch_warnings(action="ignore"):  # of unseen categories and absent names
        answers = _lenient(encoder).transform(table)
    is_one_hot = hasattr(encoder, "sparse_output")
    answers = answers.tocsc() if is_one_hot else answers
    widths = encoder._n_features_outs if is_one_hot else [1] * len(views)
    found: list[View] = []
    for view, asked, width in zip(views, questions, widths, strict=True):
        labels: list[Any] = list(map(as_label, asked[:-1]))
        categories = tuple(labels[:-1])
        for _ in range(width):
            if is_one_hot:
                ones = answers.indices[slice(*answers.indptr[len(found) : len(found) + 2])].tolist()
                rest = int(len(labels) in ones)
                others = set(range(len(labels))).difference(ones) if rest else ones
                swaps: Any = {labels[row]: 1 - rest for row in others if row < len(labels)}
                found.append(view.then(Swap(swaps, rest, categories=categories)))
            else:
                *codes, unseen = map(as_label, answers[: len(asked), len(found)].tolist())
                swaps = dict(zip(labels, codes, strict=True))
                found.append(view.then(Swap(swaps, unseen, categories=categories)))
    return found


def _questions(categories: Array, view: View) -> list[Any]:
    known = [each for each in categories.tolist() if not is_gap(each)]
    gaps = [each for each in categories.tolist() if is_gap(each)]
    if len(gaps) > 1 or (gaps and view.apply([None]) != [None]):
        raise unsupported(
            "steps that tell None from NaN", "Make every missing value NaN, and fit again."
        )
    if odd := [each for each in known if not isinstance(each, str | Real | np.bool_)]:
        raise unsupported(f"the category {odd[0]!r}", "Make it text or a number, and fit again.")
    is_text = any(isinstance(each, str) for each in known)
    unseen = max(known, key=len) + "?" if is_text else -2.5 * max(map(abs, known), default=0) - 1
    return [*known, *(gaps or [np.nan]), unseen]


def _lenient(encoder: Any) -> Any:
    """A copy that gives plain matrices, and answers where the original would raise an error."""
    encoder = copy(encoder)
    encoder._sklearn_output_config = {"transform": "default"}
    encoder.categories_ = [each.astype(object) for each in encoder.categories_]
    if hasattr(encoder, "sparse_output"):
        encoder.sparse_output, encoder.dtype = True, np.float64
        if encoder.handle_unknown == "error":
            encoder.handle_unknown = "ignore"
    elif encoder.handle_unknown == "error":
        encoder.handle_unknown, encoder.unknown_value = "use_encoded_value", np.nan
        encoder.dtype = np.float64
    return encoder
