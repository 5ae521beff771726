"""scikit-learn's scalers, operation for operation, so that every value is rounded as they do."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from dtree_rules.importers.views import Rise, View
from dtree_rules.kernels.layout import Array


def scaled(scaler: Any, views: Sequence[View], *, is_sparse: bool) -> list[View]:
    # Some scalers keep the type of their training data, and so tell what nothing else may.
    kept = (getattr(scaler, name, None) for name in ("min_", "max_abs_", "center_"))
    dtype = _precision([each for each in kept if each is not None] or views)
    rises = (Rise(partial(_scale, scaler, [i], is_sparse, dtype), dtype) for i in range(len(views)))
    return [view.then(rise).as_type(dtype) for view, rise in zip(views, rises, strict=True)]


def weighted(weight: float, views: Sequence[View]) -> list[View]:
    dtype = _precision(views)
    rise = Rise(lambda values: (values.astype(dtype) * weight).astype(np.float64), dtype)
    return [view.then(rise).as_type(dtype) for view in views]


def common_type(parts: Sequence[Any]) -> Any:
    return np.result_type(np.bool_, *{part.dtype for part in parts})


def _precision(parts: Sequence[Any]) -> Any:
    return dtype if (dtype := common_type(parts)).kind == "f" else np.float64


def _scale(scaler: Any, column: list[int], is_sparse: bool, dtype: Any, values: Array) -> Array:
    values = values.astype(dtype)
    if hasattr(scaler, "min_"):
        values *= scaler.scale_[column]
        values += scaler.min_[column]
    elif is_sparse:
        values *= 1 if scaler.scale_ is None else 1 / scaler.scale_[column]
    elif hasattr(scaler, "with_mean"):
        values -= scaler.mean_[column].astype(dtype) if scaler.with_mean else 0
        values /= scaler.scale_[column].astype(dtype) if scaler.with_std else 1
    else:
        values -= scaler.center_[column] if getattr(scaler, "with_centering", False) else 0
        values /= 1 if scaler.scale_ is None else scaler.scale_[column]
    if getattr(scaler, "clip", False):
        values = values.clip(*getattr(scaler, "feature_range", (-1, 1)))
    return values.astype(np.float64)
