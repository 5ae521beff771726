"""From the options of `learn` to one function of the data, which the held-out score can rerun."""

from collections.abc import Callable, Mapping
from typing import Any

import dtree_rules as dt
from dtree_rules.cli.options import READING
from dtree_rules.compiler.words import listing
from dtree_rules.errors import DtreeError
from dtree_rules.model.ensemble import Model

_TEXTBOOK = ("id3", "c45", "cart")
_FOR_WORDS = ("text", "max_words", "stop_words")
_FOR_ALL = (
    *("task", "weights", *_FOR_WORDS, "class_weight", "threads", "bins"),
    *("max_depth", "max_leaves", "min_samples_split", "min_samples_leaf", "min_gain"),
)
_FOR_SOME = {
    "criterion": ("cart", "forest"),
    "keep": ("auto", "rules"),
    "max_rules": ("rules",),
    "n_trees": ("forest",),
    "max_features": ("forest",),
    "seed": ("auto", "rules", "forest"),
}
_PRUNING = dict.fromkeys(("prune", "alpha", "validation"), _TEXTBOOK)
_FOR_FILES = (*READING, *_FOR_WORDS, "numeric", "ordered", "exact", "caseless")


def settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords for the method's learner."""
    for key, methods in (_FOR_SOME | _PRUNING).items():
        if given[key] is not None and given["method"] not in methods:
            raise DtreeError(f"{_flag(key)} is for --method {listing(methods, 'or')}.")
    if given["prune"] == "reduced-error" and given["validation"] is None:
        raise DtreeError("--prune reduced-error needs --validation FILE.")
    if given["importances"] and given["method"] == "rules":
        raise DtreeError("--importances weighs the splits of trees, and a list of rules has none.")
    if given["prune"] and given["alpha"] is not None:
        raise DtreeError("--alpha is a way to prune. Give it or --prune, not both.")
    return {key: given[key] for key in (*_FOR_ALL, *_FOR_SOME) if given[key] is not None}


def check_for_source(given: Mapping[str, Any], *, is_folder: bool) -> None:
    """A folder stays in DuckDB, where the options for reading and searching do not reach."""
    if not is_folder:
        if given["bins"] is not None:
            raise DtreeError("--bins is for a folder. A file's columns are cut exactly.")
        return
    unfit = [_flag(key) for key in _FOR_FILES if given[key] not in (None, (), [])]
    if given["prune"] == "cross-validation":
        unfit.append("--prune cross-validation")
    if unfit:
        raise DtreeError(f"{listing(unfit)} cannot apply to a folder, only to one file.")
    if (method := given["method"]) not in ("auto", "cart", "c45"):
        raise DtreeError(f"--method {method} needs one file. A folder takes auto, cart or c45.")


def _flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def learner(given: Mapping[str, Any], validation: Any) -> Callable[..., Model]:
    method, pruning, alpha = given["method"], given["prune"], given["alpha"]
    grow = getattr(dt, {"auto": "learn", "rules": "learn_rules"}.get(method, method))
    own: dict[str, Any] = {}
    if method == "c45" and (pruning or alpha is not None):
        own["prune"] = False
    if validation is not None and pruning != "reduced-error":
        own["validation"] = validation

    def learn(data: Any, target: Any, **settings: Any) -> Model:
        model = grow(data, target, **settings, **own)
        if alpha is not None:
            return dt.prune(model, alpha=alpha)
        if pruning == "cross-validation":
            if model.schema.classes and method != "cart":
                settings["criterion"] = "entropy" if method == "id3" else "gain_ratio"
            return dt.prune(model, data, target, folds=10, **settings)
        if pruning == "reduced-error":
            return dt.prune(model, validation)
        return dt.prune(model) if pruning == "pessimistic" else model

    return learn


def rewritten(model: Any, rewrite: str | None) -> Model:
    rewrites = {"simplify": dt.simplify, "list": dt.to_decision_list}
    return rewrites[rewrite](model) if rewrite else model
