"""From a table to a decision tree, readable rules and standalone code."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dtree_rules.compiler.c import to_c
from dtree_rules.compiler.dot import to_dot
from dtree_rules.compiler.javascript import to_javascript
from dtree_rules.compiler.python import to_python
from dtree_rules.compiler.sql import to_sql
from dtree_rules.compiler.text import to_text
from dtree_rules.errors import DtreeError
from dtree_rules.learning.criteria import Criterion
from dtree_rules.measures import entropy, gain_ratio, gini, information_gain, variance
from dtree_rules.model.answering import classify
from dtree_rules.model.conditions import AtMost, Condition, HasWord, OneOf, Present
from dtree_rules.model.decision_list import to_decision_list
from dtree_rules.model.dicts import from_dict, to_dict
from dtree_rules.model.ensemble import Ensemble
from dtree_rules.model.nodes import Branch, Case, Leaf
from dtree_rules.model.rules import Rule, to_rules
from dtree_rules.model.schema import Feature, Schema
from dtree_rules.model.simplify import simplify
from dtree_rules.model.storage import load, save
from dtree_rules.model.summaries import ClassCounts, Mean
from dtree_rules.model.tree import Tree, depth, fold, leaf_count, walk

if TYPE_CHECKING:
    from dtree_rules.analysis.diff import diff, equivalent
    from dtree_rules.analysis.evaluation.scoring import evaluate
    from dtree_rules.analysis.explain import explain
    from dtree_rules.analysis.page import to_html
    from dtree_rules.analysis.results import rule_table
    from dtree_rules.analysis.tidy import tidy
    from dtree_rules.analysis.verify import verify
    from dtree_rules.importers import convert
    from dtree_rules.learning.automatic import learn, learn_rules
    from dtree_rules.learning.complexity import pruning_path
    from dtree_rules.learning.forest import forest
    from dtree_rules.learning.importance import feature_importances
    from dtree_rules.learning.learners import c45, cart, grow, id3
    from dtree_rules.learning.pruning import prune
    from dtree_rules.parsing import from_text
    from dtree_rules.prediction import predict, predict_proba, predict_rule
    from dtree_rules.tables import read_table

# These need NumPy, numba or Lark, which take a while to import, so they load on first use.
_HEAVY = {
    "importers": ("convert",),
    "analysis.tidy": ("tidy",),
    "analysis.verify": ("verify",),
    "analysis.diff": ("diff", "equivalent"),
    "analysis.evaluation.scoring": ("evaluate",),
    "analysis.explain": ("explain",),
    "analysis.page": ("to_html",),
    "analysis.results": ("rule_table",),
    "learning.automatic": ("learn", "learn_rules"),
    "learning.complexity": ("pruning_path",),
    "learning.forest": ("forest",),
    "learning.importance": ("feature_importances",),
    "learning.pruning": ("prune",),
    "learning.learners": ("c45", "cart", "grow", "id3"),
    "parsing": ("from_text",),
    "prediction": ("predict", "predict_proba", "predict_rule"),
    "tables": ("read_table",),
}

__all__ = [
    "AtMost",
    "Branch",
    "Case",
    "ClassCounts",
    "Condition",
    "Criterion",
    "DtreeError",
    "Ensemble",
    "Feature",
    "HasWord",
    "Leaf",
    "Mean",
    "OneOf",
    "Present",
    "Rule",
    "Schema",
    "Tree",
    "c45",
    "cart",
    "classify",
    "convert",
    "depth",
    "diff",
    "entropy",
    "equivalent",
    "evaluate",
    "explain",
    "feature_importances",
    "fold",
    "forest",
    "from_dict",
    "from_text",
    "gain_ratio",
    "gini",
    "grow",
    "id3",
    "information_gain",
    "leaf_count",
    "learn",
    "learn_rules",
    "load",
    "predict",
    "predict_proba",
    "predict_rule",
    "prune",
    "pruning_path",
    "read_table",
    "rule_table",
    "save",
    "simplify",
    "tidy",
    "to_c",
    "to_decision_list",
    "to_dict",
    "to_dot",
    "to_html",
    "to_javascript",
    "to_python",
    "to_rules",
    "to_sql",
    "to_text",
    "variance",
    "verify",
    "walk",
]


def __getattr__(name: str) -> Any:
    for module, names in _HEAVY.items():
        if name in names:
            globals()[name] = value = getattr(import_module(f"{__name__}.{module}"), name)
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
