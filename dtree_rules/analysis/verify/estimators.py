"""Asking a fitted model of scikit-learn, LightGBM or XGBoost."""

import warnings
from collections.abc import Sequence
from importlib import import_module
from math import nan
from typing import Any

import numpy as np

from dtree_rules.analysis.verify.counterpart import Counterpart, Rejected, Reply, oddities
from dtree_rules.analysis.verify.rows import Row, filler
from dtree_rules.errors import DtreeError
from dtree_rules.importers.pipelines import dtypes_of, steps_of, transformed
from dtree_rules.importers.source import is_a
from dtree_rules.model.ensemble import Model
from dtree_rules.model.schema import Feature, Name, as_label, is_gap

FLOAT32_ROUNDING, FLOAT64_ROUNDING = 2e-5, 1e-9


def of_estimator(model: Model, fitted: Any, data: Any) -> Counterpart:
    source = _Source(model, fitted, data)
    tolerance = FLOAT32_ROUNDING if source.is_xgboost else FLOAT64_ROUNDING
    return Counterpart(
        source.ask, ("label", "proba") if model.schema.classes else ("label",), tolerance
    )


class _Source:
    def __init__(self, model: Model, fitted: Any, data: Any) -> None:
        self.schema, self.fitted = model.schema, fitted
        *steps, last = steps_of(fitted)
        self.is_xgboost = is_a(last, "xgboost", "XGBModel", "Booster")
        self.is_booster = is_a(fitted, "xgboost", "Booster") or is_a(fitted, "lightgbm", "Booster")
        names = getattr(fitted, "feature_names_in_", getattr(fitted, "feature_names", None))
        self.names = None if names is None else list(names)
        by_name = self.names and {*self.names} == self.schema.by_name.keys()
        order = self.names if by_name and self.names else self.schema.by_name
        self.features = [self.schema.by_name[name] for name in order]
        self.categorical = _pandas_categories(last, self.features, is_piped=bool(steps))
        self.narrow = _float32_columns(steps, self.features, data)
        self.ordinary = {feature.name: filler(feature) for feature in self.features}
        self.rejects: dict[tuple[Name, str], bool] = {}

    def ask(self, rows: Sequence[Row]) -> list[Reply]:
        """One odd value makes a library refuse a whole table, so each sort is first tried alone."""
        refusals = [self._refusal(row) for row in rows]
        taken = [row for row, refusal in zip(rows, refusals, strict=True) if not refusal]
        try:
            replies = iter(self._replies(taken) if taken else ())
        except Exception as error:
            name = type(self.fitted).__name__
            raise DtreeError(f"The {name} cannot answer rows of this model: {error}") from error
        return [refusal or next(replies) for refusal in refusals]

    def _refusal(self, row: Row) -> Rejected | None:
        for key in oddities(self.schema, row):
            name, reason = key
            if self.is_xgboost and name in self.categorical and not is_gap(row[name]):
                return Rejected(reason)  # XGBoost fails, or reads it as the next in sorted order
            if key not in self.rejects:
                try:
                    self.rejects[key] = not self._replies([{name: row[name]}, {}])
                except Exception:  # noqa: BLE001
                    self.rejects[key] = True
            if self.rejects[key]:
                return Rejected(reason)
        return None

    def _replies(self, rows: Sequence[Row]) -> list[Reply]:
        classes, fitted = self.schema.classes, self.fitted
        with warnings.catch_warnings(action="ignore"):
            table = self._table(rows)
            if self.is_booster and self.is_xgboost:
                table = import_module("xgboost").DMatrix(table, enable_categorical=True)
            answers = np.asarray(fitted.predict(table))
            shares = fitted.predict_proba(table) if hasattr(fitted, "predict_proba") else None
        if not classes:
            return [{"label": number} for number in answers.reshape(len(rows)).tolist()]
        own = list(map(as_label, getattr(fitted, "classes_", classes)))
        # Classes that were renamed at import match by position.
        is_renamed = len(own) == len(classes) and not {*own} <= {*classes}
        ours = dict(zip(own, classes if is_renamed else own, strict=True))
        if self.is_booster:
            if answers.ndim == 1 and self._gives_classes():
                return [{"label": classes[int(place)]} for place in answers]
            shares = np.column_stack([1 - answers, answers]) if answers.ndim == 1 else answers
            answers = np.array(own, object)[shares.argmax(axis=1)]
        labels = [ours.get(label, label) for label in answers.tolist()]
        if shares is None or {*ours.values()} != {*classes}:
            return [{"label": label} for label in labels]
        places = [classes.index(label) for label in ours.values()]
        return [
            {"label": label, "proba": dict(zip(places, row, strict=True))}
            for label, row in zip(labels, shares.tolist(), strict=True)
        ]

    def _gives_classes(self) -> bool:
        return self.is_xgboost and '"multi:softmax"' in self.fitted.save_config()

    def _table(self, rows: Sequence[Row]) -> Any:
        columns = [self._column(feature, rows) for feature in self.features]
        if self.names is None and not self.categorical:
            return np.column_stack(columns)
        pandas = import_module("pandas")
        for place, feature in enumerate(self.features):
            if feature.name in self.categorical:
                present = (as_label(cell) for cell in set(columns[place]) if not is_gap(cell))
                labels = list(dict.fromkeys([*feature.categories, *present]))
                columns[place] = pandas.Categorical(columns[place], labels, feature.ordered)
        return pandas.DataFrame(dict(zip(self.names or range(len(columns)), columns, strict=True)))

    def _column(self, feature: Feature, rows: Sequence[Row]) -> Any:
        cells = (row.get(feature.name, self.ordinary[feature.name]) for row in rows)
        is_numeric = not feature.takes_text and feature.name not in self.categorical
        number = np.float32 if feature.name in self.narrow else np.float64
        return np.array([nan if x is None else x for x in cells], number if is_numeric else object)


def _float32_columns(steps: Sequence[Any], features: Sequence[Feature], data: Any) -> set[Name]:
    """A scaler works in the precision that it is given, so it must be asked as it was fitted."""
    numbers = {place: f.name for place, f in enumerate(features) if f.kind == "number"}
    given = dict(zip(data.columns, dtypes, strict=True)) if (dtypes := dtypes_of(data)) else {}
    try:
        views = transformed(steps, [given.get(f.name) for f in features]).views if steps else []
    except DtreeError:  # the model was not converted from this pipeline
        return set()
    return {numbers[v.column] for v in views if v.is_float32 and v.column in numbers}


def _pandas_categories(fitted: Any, features: Sequence[Feature], *, is_piped: bool) -> set[Name]:
    """The columns that a booster learned from as pandas categories, and wants so again."""
    if is_a(fitted, "lightgbm", "LGBMModel", "Booster"):
        lists = list(map(set, getattr(fitted, "booster_", fitted).pandas_categorical or []))
        return {feature.name for feature in features if {*feature.categories} in lists}
    if is_a(fitted, "xgboost", "XGBModel", "Booster"):
        booster = fitted.get_booster() if hasattr(fitted, "get_booster") else fitted
        kinds = (booster.feature_names and booster.feature_types) or ()
        if is_piped:  # the steps may have moved the columns
            return {feature.name for feature in features if feature.categories and "c" in kinds}
        return {feature.name for feature, kind in zip(features, kinds, strict=False) if kind == "c"}
    return set()
