"""scikit-learn's preprocessing steps, as views of the columns that enter them."""

import warnings
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from dtree_rules.errors import DtreeError
from dtree_rules.importers.source import Source, is_a, positions, require_stock, unsupported
from dtree_rules.importers.views import Rise, Swap, View
from dtree_rules.kernels.layout import Array
from dtree_rules.model.schema import Name, as_label, is_gap


class Matrix(NamedTuple):
    """What one step hands to the next."""

    views: list[View]
    is_sparse: bool = False
    is_narrow: bool = False
    """Some of it is in floats of under 64 bits."""
    scalings: int = 0
    """How often it was scaled since it was put together."""


def names_of(fitted: Any) -> Sequence[Name]:
    if not hasattr(fitted, "n_features_in_"):
        raise DtreeError(f"This {type(fitted).__name__} is not fitted yet.")
    names = getattr(fitted, "feature_names_in_", None)
    return positions(fitted.n_features_in_) if names is None else list(names)


def transformed(steps: Sequence[Any]) -> Matrix:
    return reduce(_through, steps, Matrix(list(map(View, range(len(names_of(steps[0])))))))


def reading(matrix: Matrix, source: Source) -> Source:
    """The source as it sees the columns that the matrix was made from."""
    views = matrix.views
    if len(views) != len(source.names):
        raise unsupported(f"steps that give {len(views)} columns to a model of {len(source.names)}")
    if matrix.is_sparse and source.needs_stored_zeros:
        views = [view.with_step(Swap({0: None}), before_last=matrix.scalings) for view in views]
    own = [views[view.column].then(*view.steps) for view in source.views]
    return evolve(source, views=own)


def steps_of(pipeline: Any) -> list[Any]:
    """The steps that do something, with those of inner pipelines in line."""
    steps, pending = [], [pipeline]
    while pending:
        step = pending.pop()
        if is_a(step, "sklearn", "Pipeline"):
            require_stock(step, "sklearn", "predict", "transform")
            pending += [inner for _, inner in reversed(step.steps)]
        elif is_a(step, "sklearn", "GridSearchCV", "RandomizedSearchCV", "BaseSuccessiveHalving"):
            if not hasattr(step, "best_estimator_"):
                raise DtreeError(f"This {type(step).__name__} has no fitted `best_estimator_`.")
            pending.append(step.best_estimator_)
        elif step is not None and not (isinstance(step, str) and step == "passthrough"):
            steps.append(step)
    return steps


def _through(matrix: Matrix, step: Any) -> Matrix:
    for kind, apply in _STEPS.items():
        if is_a(step, "sklearn", kind):
            require_stock(step, "sklearn", "transform")
            if kind != "FunctionTransformer":
                names_of(step)
            return apply(step, matrix)
    raise unsupported(
        f"the step {type(step).__name__}",
        "Only encoders, imputers, scalers and selectors fold into rules on the original columns.",
    )


def _side_by_side(step: Any, matrix: Matrix) -> Matrix:
    parts = []
    for name, inner, _ in step.transformers_:
        columns = step._transformer_to_input_indices[name]
        if inner != "drop" and len(columns):
            part = matrix._replace(views=[matrix.views[column] for column in columns])
            part = reduce(_through, steps_of(inner), part)
            if (weight := (step.transformer_weights or {}).get(name)) is not None:
                if weight <= 0:
                    raise unsupported(f"the transformer weight {weight}")
                rise = Rise(partial(np.multiply, weight))
                part = part._replace(views=[view.then(rise) for view in part.views])
            parts.append(part)
    views = [view for part in parts for view in part.views]
    return Matrix(views, step.sparse_output_, any(part.is_narrow for part in parts))


def _unchanged(step: Any, matrix: Matrix) -> Matrix:
    if step.func is not None:
        raise unsupported(f"the step FunctionTransformer({getattr(step.func, '__name__', '...')})")
    return matrix


def _selected(step: Any, matrix: Matrix) -> Matrix:
    return matrix._replace(views=[matrix.views[i] for i in step.get_support(indices=True)])


def _scaled(step: Any, matrix: Matrix) -> Matrix:
    if matrix.is_narrow:
        raise unsupported(f"{type(step).__name__} after an encoder whose dtype is under 64 bits")
    rises = (Rise(partial(_scale, step, i, matrix.is_sparse)) for i in range(len(matrix.views)))
    views = list(map(View.then, matrix.views, rises))
    return matrix._replace(views=views, scalings=matrix.scalings + 1)


def _scale(scaler: Any, column: int, is_sparse: bool, values: Array) -> Array:
    """The scaler's own arithmetic, operation for operation."""
    if hasattr(scaler, "min_"):
        values = values * scaler.scale_[column] + scaler.min_[column]
    else:
        if getattr(scaler, "with_mean", False):
            values = values - scaler.mean_[column]
        if getattr(scaler, "with_centering", False):
            values = values - scaler.center_[column]
        if scaler.scale_ is not None:
            scale = scaler.scale_[column]
            values = values * (1 / scale) if is_sparse else values / scale
    if getattr(scaler, "clip", False):
        values = values.clip(*getattr(scaler, "feature_range", (-1, 1)))
    return values


def _imputed(step: Any, matrix: Matrix) -> Matrix:
    if matrix.is_sparse:
        raise unsupported("SimpleImputer after a step that gives a sparse matrix")
    gap, fills = as_label(step.missing_values), step.statistics_
    kept = [i for i, fill in enumerate(fills) if step.keep_empty_features or not is_gap(fill)]
    fills = fills[kept].astype(getattr(step, "_fill_dtype", fills.dtype)).tolist()
    swaps = (Swap({gap: as_label(fill)}) for fill in fills)
    views = list(map(View.then, (matrix.views[i] for i in kept), swaps))
    flags = _flagged(step.indicator_, matrix).views if step.add_indicator else []
    return matrix._replace(views=views + flags)


def _flagged(step: Any, matrix: Matrix) -> Matrix:
    flag = Swap({as_label(step.missing_values): 1}, 0)
    is_sparse = matrix.is_sparse if step.sparse == "auto" else step.sparse
    return Matrix([matrix.views[column].then(flag) for column in step.features_], is_sparse)


def _encoded(step: Any, matrix: Matrix) -> Matrix:
    is_narrow = np.dtype(step.dtype) in (np.float16, np.float32)
    return Matrix(encoded(step, matrix.views), getattr(step, "sparse_output", False), is_narrow)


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


_STEPS: dict[str, Callable[[Any, Matrix], Matrix]] = {
    "ColumnTransformer": _side_by_side,
    "FunctionTransformer": _unchanged,
    "SelectorMixin": _selected,
    "SimpleImputer": _imputed,
    "MissingIndicator": _flagged,
    **dict.fromkeys(("OneHotEncoder", "OrdinalEncoder"), _encoded),
    **dict.fromkeys(("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler"), _scaled),
}
