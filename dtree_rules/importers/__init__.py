"""Models of other libraries, as rules that give the same answers."""

import json
from collections.abc import Iterable, Mapping
from math import nan
from numbers import Real
from os import PathLike
from pathlib import Path
from reprlib import repr as brief
from typing import Any

import numpy as np
from attrs import evolve

from dtree_rules.errors import DtreeError
from dtree_rules.importers import lightgbm, sklearn, xgboost
from dtree_rules.importers.assembly import assemble_model
from dtree_rules.importers.files import read_file
from dtree_rules.importers.pipelines import dtypes_of, names_of, reading, steps_of, transformed
from dtree_rules.importers.precision import require_known_precision
from dtree_rules.importers.source import Declared, Source, is_a, require_stock, unsupported
from dtree_rules.importers.views import numbering
from dtree_rules.model.ensemble import Model
from dtree_rules.model.schema import Label, Name, as_label
from dtree_rules.tables.frames import checked_names

__all__ = ["convert"]

_Frame = Mapping[int, Declared] | None


def convert(
    fitted: Any,
    *,
    columns: Iterable[Name] | None = None,
    target: Name = "target",
    classes: Iterable[Label] | None = None,
    missing: float | None = None,
) -> Model:
    """A model of scikit-learn, LightGBM or XGBoost, as a `Tree` or an `Ensemble`.

    Args:
        fitted: An estimator, a pipeline that ends in one, a booster, or the path of a model that
            LightGBM saved as text or JSON, or XGBoost as JSON.
        columns: The names of the columns, in order. The pandas frame of the training data also
            tells their types and categories, which the source does not always record.
        target: The name of what is predicted.
        classes: The labels to give in place of the source's own, in the same order.
        missing: The number that XGBoost was told is missing. Only its wrappers remember it.
    """
    *steps, last = steps_of(fitted) or [None]
    dtypes = dtypes_of(columns)
    if steps:
        matrix = transformed(steps, dtypes)
        inner = _read(last, None, missing, is_sparse=matrix.is_sparse)
        source = evolve(reading(matrix, inner), names=names_of(steps[0]))
        if source.is_xgboost and source.trees and not dtypes:
            narrow = transformed(steps, [np.dtype(np.float32)] * len(source.names))
            require_known_precision(source, reading(narrow, inner))
    else:
        source = _read(last, _declared(dtypes), missing, is_sparse=False)
    if missing is not None and not source.is_xgboost:
        raise DtreeError("Only XGBoost's models take a number for missing.")
    labels = list(map(as_label, _instead("classes", classes, list(source.classes))))
    if None in labels or len(set(labels)) < len(labels):
        raise DtreeError(f"The classes must all differ, and none be missing, but are {labels}.")
    named = evolve(source, names=_renamed(list(source.names), columns), classes=labels)
    return assemble_model(_with_flags(named, dtypes), *checked_names([target]))


def _instead(option: str, given: Any, own: list[Any]) -> list[Any]:
    if given is None:
        return own
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise DtreeError(f"{option} must be a list, but is {given!r}.")
    if len(given := list(given)) != len(own):
        raise DtreeError(f"The model has {len(own)} {option}, but {len(given)} are given.")
    return list(given)


def _renamed(own: list[Name], columns: Any) -> list[Name]:
    if own == list(map(str, range(len(own)))):  # boosters turn a frame's default names into text
        own = list(range(len(own)))
    names = checked_names(_instead("columns", getattr(columns, "columns", columns), own))
    old, new = ([str(name).replace(" ", "_") for name in each] for each in (own, names))
    if old != new and set(old) == set(new):
        raise DtreeError(f"The columns must be in the model's order, which is {brief(own)}.")
    return names


def _with_flags(source: Source, dtypes: list[Any]) -> Source:
    """A source takes booleans for numbers, which most databases refuse to do."""
    flags = {place for place, dtype in enumerate(dtypes) if dtype.kind == "b"}
    flags -= {v.column for v in source.views if any(swap.categories for swap in v.first_swaps)}
    as_number = numbering([False, True], unseen=0)
    views = [
        view.with_step(as_number, before_last=len(view.steps)) if view.column in flags else view
        for view in source.views
    ]
    return evolve(source, views=views)


def _declared(dtypes: list[Any]) -> _Frame:
    if not dtypes:
        return None
    return {
        place: Declared(kind.categories.tolist(), kind.ordered)
        for place, kind in enumerate(dtypes)
        if kind.name == "category"
    }


def _read(fitted: Any, frame: _Frame, missing: float | None, *, is_sparse: bool) -> Source:
    if missing is not None and not isinstance(missing, Real):
        raise DtreeError(f"missing must be a number, but is {missing!r}.")
    gap = nan if missing is None else missing
    if isinstance(fitted, str | PathLike):
        return read_file(Path(fitted), frame, gap)
    if is_a(fitted, "lightgbm", "Booster"):
        return lightgbm.read(fitted.model_to_string(), frame)
    if is_a(fitted, "xgboost", "Booster"):
        return xgboost.read(json.loads(fitted.save_raw("json")), frame, gap, is_wrapper=False)
    if is_a(fitted, "lightgbm", "LGBMModel"):
        _require_plain(fitted, "lightgbm")
        text = fitted.booster_.model_to_string()
        return _as_wrapped(fitted, lightgbm.read(text, frame, is_sparse=is_sparse))
    if is_a(fitted, "xgboost", "XGBModel"):
        _require_plain(fitted, "xgboost")
        gap = fitted.missing if missing is None and fitted.missing is not None else gap
        document = json.loads(fitted.get_booster().save_raw("json"))
        return _as_wrapped(fitted, xgboost.read(document, frame, gap, is_wrapper=True))
    return sklearn.read(fitted)


def _require_plain(wrapper: Any, library: str) -> None:
    require_stock(wrapper, library, "predict", "predict_proba")
    names_of(wrapper)
    if callable(wrapper.objective):
        raise unsupported("a custom objective")
    if getattr(wrapper, "pred_early_stop", False):
        raise unsupported("pred_early_stop=True, which leaves out some trees for some rows")


def _as_wrapped(wrapper: Any, source: Source) -> Source:
    classes = getattr(wrapper, "classes_", ())
    if len(classes) == 1:
        raise unsupported("a booster that was fitted on one class")
    if len(classes) != len(source.classes):
        raise unsupported(
            f"{type(wrapper).__name__} with the objective {wrapper.objective!r}",
            "Its booster can be converted, and answers as the objective does.",
        )
    return evolve(source, classes=classes)
