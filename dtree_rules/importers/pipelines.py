"""scikit-learn's preprocessing steps, as views of the columns that enter them."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from dtree_rules.errors import DtreeError
from dtree_rules.importers.encoders import encoded
from dtree_rules.importers.scalers import common_type, scaled, weighted
from dtree_rules.importers.source import Source, is_a, positions, require_stock, unsupported
from dtree_rules.importers.views import Swap, View
from dtree_rules.model.schema import Name, as_label, is_gap


class Matrix(NamedTuple):
    """What one step hands to the next."""

    views: list[View]
    is_sparse: bool = False
    scalings: int = 0
    """How often it was scaled since it was put together."""


def names_of(fitted: Any) -> Sequence[Name]:
    if not hasattr(fitted, "n_features_in_"):
        raise DtreeError(f"This {type(fitted).__name__} is not fitted yet.")
    names = getattr(fitted, "feature_names_in_", None)
    return positions(fitted.n_features_in_) if names is None else list(names)


def dtypes_of(table: Any) -> list[Any]:
    """The types of a pandas frame's columns. Anything else tells none."""
    return list(table.dtypes) if is_a(table, "pandas", "DataFrame") else []


def transformed(steps: Sequence[Any], dtypes: Sequence[Any]) -> Matrix:
    """What comes out of the steps. Columns of no known NumPy type are taken for float64."""
    known = {place: dtype for place, dtype in enumerate(dtypes) if isinstance(dtype, np.dtype)}
    views = [View(i, (), known.get(i, np.float64)) for i in range(len(names_of(steps[0])))]
    return reduce(_through, steps, Matrix(views))


def reading(matrix: Matrix, source: Source) -> Source:
    """The source as it sees the columns that the matrix was made from."""
    views = matrix.views
    if len(views) != len(source.names):
        raise unsupported(f"steps that give {len(views)} columns to a model of {len(source.names)}")
    if matrix.is_sparse and source.is_xgboost:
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
    views = []
    for name, inner, _ in step.transformers_:
        columns = step._transformer_to_input_indices[name]
        if inner != "drop" and len(columns):
            part = matrix._replace(views=[matrix.views[column] for column in columns])
            own = reduce(_through, steps_of(inner), part).views
            if (weight := (step.transformer_weights or {}).get(name)) is not None:
                if weight <= 0:
                    raise unsupported(f"the transformer weight {weight}")
                own = weighted(weight, own)
            views += own
    dtype = common_type(views)
    return Matrix([view.as_type(dtype) for view in views], step.sparse_output_)


def _unchanged(step: Any, matrix: Matrix) -> Matrix:
    if step.func is not None:
        raise unsupported(f"the step FunctionTransformer({getattr(step.func, '__name__', '...')})")
    return matrix


def _selected(step: Any, matrix: Matrix) -> Matrix:
    return matrix._replace(views=[matrix.views[i] for i in step.get_support(indices=True)])


def _scaled(step: Any, matrix: Matrix) -> Matrix:
    views = scaled(step, matrix.views, is_sparse=matrix.is_sparse)
    return matrix._replace(views=views, scalings=matrix.scalings + 1)


def _imputed(step: Any, matrix: Matrix) -> Matrix:
    if matrix.is_sparse:
        raise unsupported("SimpleImputer after a step that gives a sparse matrix")
    gap, fills = as_label(step.missing_values), step.statistics_
    kept = [i for i, fill in enumerate(fills) if step.keep_empty_features or not is_gap(fill)]
    fills = fills[kept].astype(getattr(step, "_fill_dtype", fills.dtype)).tolist()
    swaps = (Swap({gap: as_label(fill)}) for fill in fills)
    views = list(map(View.then, (matrix.views[i] for i in kept), swaps))
    flags = _flagged(step.indicator_, matrix).views if step.add_indicator else []
    return matrix._replace(views=[view.as_type(step._fit_dtype) for view in views + flags])


def _flagged(step: Any, matrix: Matrix) -> Matrix:
    flag = Swap({as_label(step.missing_values): 1}, 0)
    is_sparse = matrix.is_sparse if step.sparse == "auto" else step.sparse
    return Matrix([matrix.views[i].then(flag).as_type(bool) for i in step.features_], is_sparse)


def _encoded(step: Any, matrix: Matrix) -> Matrix:
    views = [view.as_type(step.dtype) for view in encoded(step, matrix.views)]
    return Matrix(views, getattr(step, "sparse_output", False))


_STEPS: dict[str, Callable[[Any, Matrix], Matrix]] = {
    "ColumnTransformer": _side_by_side,
    "FunctionTransformer": _unchanged,
    "SelectorMixin": _selected,
    "SimpleImputer": _imputed,
    "MissingIndicator": _flagged,
    **dict.fromkeys(("OneHotEncoder", "OrdinalEncoder"), _encoded),
    **dict.fromkeys(("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler"), _scaled),
}
