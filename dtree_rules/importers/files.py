"""Saved boosters, told apart by their content and read without their libraries."""

import json
from collections.abc import Mapping
from pathlib import Path

from dtree_rules.errors import DtreeError
from dtree_rules.importers import lightgbm, xgboost
from dtree_rules.importers.lightgbm_dump import as_text
from dtree_rules.importers.source import Declared, Source, unsupported
from dtree_rules.limits import MOST_MODEL_BYTES, require_at_most

_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


def read_file(path: Path, frame: Mapping[int, Declared] | None, missing: float) -> Source:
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
    except _DAMAGE as error:
        raise DtreeError(f"{path} is damaged: {error!r}.") from None
    if content.startswith(b"\x80"):
        raise unsupported(
            f"{path}: it is a pickle, and reading one can run any code",
            "If you trust it, load it in Python and give the model to convert().",
        )
    raise unsupported(
        f"{path}: it is not LightGBM's text or JSON, or XGBoost's JSON",
        "Write it with save_model('model.txt') in LightGBM or save_model('model.json') in XGBoost.",
    )
