"""Models of other libraries, as rules that give the same answers."""

import json
from collections.abc import Iterable, Mapping
from math import nan
from numbers import Real
from os import PathLike
from pathlib import Path
from reprlib import repr as brief
from typing import Any

from attrs import evolve

from dtree_rules.errors import DtreeError
from dtree_rules.importers import lightgbm, sklearn, xgboost
from dtree_rules.importers.assembly import assemble_model
from dtree_rules.importers.lightgbm_dump import as_text
from dtree_rules.importers.pipelines import names_of, reading, steps_of, transformed
from dtree_rules.importers.source import Declared, Source, is_a, require_stock, unsupported
from dtree_rules.limits import MOST_MODEL_BYTES, require_at_most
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
    if steps:
        matrix = transformed(steps, _dtypes(columns))
        source = reading(matrix, _read(last, None, missing, is_sparse=matrix.is_sparse))
        source = evolve(source, names=names_of(steps[0]))
    else:
        source = _read(last, _declared(columns), missing, is_sparse=False)
    if missing is not None and not source.needs_stored_zeros:
        raise DtreeError("Only XGBoost's models take a number for missing.")
    labels = list(map(as_label, _instead("classes", classes, list(source.classes))))
    if None in labels or len(set(labels)) < len(labels):
        raise DtreeError(f"The classes must all differ, and none be missing, but are {labels}.")
    named = evolve(source, names=_renamed(list(source.names), columns), classes=labels)
    return assemble_model(named, *checked_names([target]))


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


def _dtypes(columns: Any) -> list[Any]:
    return list(columns.dtypes) if is_a(columns, "pandas", "DataFrame") else []


def _declared(columns: Any) -> _Frame:
    if not (dtypes := _dtypes(columns)):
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
        return _read_file(Path(fitted), frame, gap)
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


def _read_file(path: Path, frame: _Frame, missing: float) -> Source:
    try:
        require_at_most(MOST_MODEL_BYTES, path.stat().st_size, str(path), "bytes")
        content = path.read_bytes()
        if content.startswith((b"tree\n", b"tree\r\n")):
            return lightgbm.read(content.decode(), frame)
        is_json = content.lstrip().startswith((b'{"', b"{\n", b"{\r", b"{ "))
        if is_json and b'"tree_structure"' in content:
            return lightgbm.read(as_text(json.loads(content)), frame)
        if is_json and b'"learner"' in content:
            document = json.loads(content)
            is_wrapper = "scikit_learn" in document["learner"]["attributes"]
            return xgboost.read(document, frame, missing, is_wrapper=is_wrapper)
    except OSError as error:
        raise DtreeError(f"Cannot read {path}: {error.strerror}.") from None
    except DtreeError:
        raise
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as e:
        raise DtreeError(f"{path} is damaged: {e!r}.") from None
    if content.startswith(b"\x80"):
        raise unsupported(
            f"{path}: it is a pickle, and reading one can run any code",
            "If you trust it, load it in Python and give the model to convert().",
        )
    raise unsupported(
        f"{path}: it is not LightGBM's text or JSON, or XGBoost's JSON",
        "Write it with save_model('model.txt') in LightGBM or save_model('model.json') in XGBoost.",
    )
