"""Estimators for scikit-learn's pipelines and searches. Needs the `sklearn` extra."""

# ruff: noqa: N803, N806 - scikit-learn calls the data X

from collections.abc import Mapping
from math import ceil, inf
from numbers import Real
from typing import Any, ClassVar, Literal, Self

import numpy as np

from dtree_rules.errors import DtreeError, not_among, require_whole
from dtree_rules.kernels.layout import Array
from dtree_rules.learning.criteria import CRITERIA, Criterion
from dtree_rules.learning.importance import feature_importances
from dtree_rules.learning.learners import grow
from dtree_rules.learning.pruning import prune
from dtree_rules.model.schema import Name, Task
from dtree_rules.model.tree import Tree
from dtree_rules.prediction import predict, predict_proba
from dtree_rules.tables import Column, Data
from dtree_rules.tables.columns import from_codes
from dtree_rules.tables.frames import as_frame

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import Tags, assert_all_finite, check_array, column_or_1d
    from sklearn.utils.class_weight import compute_sample_weight
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "The estimators need scikit-learn 1.6 or later: pip install 'dtree-rules[sklearn]'"
    ) from error

__all__ = ["RuleTreeClassifier", "RuleTreeRegressor"]


class _RuleTree(BaseEstimator):  # type: ignore[misc]
    _task: ClassVar[Task]
    _criteria: ClassVar[Mapping[str, Criterion]]
    _impurity: str
    model_: Tree

    def __init__(
        self,
        *,
        criterion: str | Criterion = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        ccp_alpha: float = 0.0,
        random_state: object = None,
        threads: int | None = None,
    ) -> None:
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_leaf_nodes = max_leaf_nodes
        self.ccp_alpha = ccp_alpha
        self.random_state = random_state  # unused: the tree owes nothing to chance
        self.threads = threads

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the impurity that the splits remove."""
        check_is_fitted(self)
        return np.array([*feature_importances(self.model_, impurity=self._impurity).values()])

    def _training_data(self, X: Data, y: Any, sample_weight: Any) -> tuple[Data, Array, Any]:
        X = self._frame_or_matrix(X)
        validate_data(self, X, y, skip_check_array=True)
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        if sample_weight is not None:
            weights = np.asarray(sample_weight, np.float64)
            sample_weight = weights if weights.ndim else np.full(len(y), weights)
        return X, y, sample_weight

    def _grow(self, X: Data, target: Column, weights: Array | None) -> Self:
        criterion, rows = self._criterion(), len(target.values)
        if self.max_leaf_nodes is not None:
            require_whole("max_leaf_nodes", self.max_leaf_nodes, least=1)
        _require_up_to("ccp_alpha", self.ccp_alpha, inf)
        _require_up_to("min_weight_fraction_leaf", self.min_weight_fraction_leaf, 0.5)
        tree = grow(
            X,
            target,
            task=self._task,
            criterion=criterion,
            max_depth=self.max_depth,
            min_samples_split=_as_count(self.min_samples_split, rows, least=2),
            min_samples_leaf=_as_count(self.min_samples_leaf, rows, least=1),
            min_weight_leaf=self.min_weight_fraction_leaf * _total(weights, rows),
            max_leaves=self.max_leaf_nodes,
            weights=weights,
            threads=self.threads,
        )
        self._impurity = "entropy" if criterion.impurity == "entropy" else "gini"
        if self.ccp_alpha:
            tree = prune(tree, alpha=self.ccp_alpha, risk=self._impurity)
        self.model_ = tree
        return self

    def _criterion(self) -> Criterion:
        if isinstance(self.criterion, Criterion):
            return self.criterion
        if self.criterion not in self._criteria:
            raise not_among("criterion", self.criterion, self._criteria)
        return self._criteria[self.criterion]

    def _new_data(self, X: Data) -> Data:
        check_is_fitted(self)
        X = self._frame_or_matrix(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        if not _is_frame(X):
            return X
        # scikit-learn matches columns by position, where the model would go by name.
        frame, names = as_frame(X), list(self.model_.schema.by_name)
        is_same = list(frame.names) == names
        return X if is_same else dict(zip(names, map(frame.cells, frame.names), strict=True))

    def _frame_or_matrix(self, X: Data) -> Data:
        """Frames and plain arrays pass untouched: checking one costs as much as predicting."""
        is_plain = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiu"
        if is_plain or _is_frame(X):
            return X
        return check_array(X, "csc", ensure_all_finite=False, estimator=self, input_name="X")


class RuleTreeClassifier(ClassifierMixin, _RuleTree):  # type: ignore[misc]
    """`grow` for classes, with the parameters of `DecisionTreeClassifier`.

    `criterion` is "gini", "entropy", "log_loss", "gain_ratio" or a `Criterion`. After `fit`,
    `model_` is the `Tree`, to print, compile or save.
    """

    _task = "classification"
    _criteria: ClassVar = {
        "gini": CRITERIA["gini"],
        "entropy": CRITERIA["entropy"],
        "log_loss": CRITERIA["entropy"],
        "gain_ratio": CRITERIA["gain_ratio"],
    }

    def __init__(
        self,
        *,
        criterion: str | Criterion = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        ccp_alpha: float = 0.0,
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        random_state: object = None,
        threads: int | None = None,
    ) -> None:
        super().__init__(
            criterion=criterion,
            max_depth=max_depth,
            min_samples_split=min_samples_split,
            min_samples_leaf=min_samples_leaf,
            min_weight_fraction_leaf=min_weight_fraction_leaf,
            max_leaf_nodes=max_leaf_nodes,
            ccp_alpha=ccp_alpha,
            random_state=random_state,
            threads=threads,
        )
        self.class_weight = class_weight

    def fit(self, X: Data, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree, and prune it if `ccp_alpha` is above 0."""
        X, labels, weights = self._training_data(X, y, sample_weight)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if self.class_weight is not None:
            by_class = compute_sample_weight(self.class_weight, labels)
            weights = by_class if weights is None else by_class * weights
        return self._grow(X, from_codes(_name_of(y), self.classes_.tolist(), codes), weights)

    def predict(self, X: Data) -> Any:
        """The class of each row."""
        X = self._new_data(X)
        return predict(self.model_, X, threads=self.threads).astype(self.classes_.dtype, copy=False)

    def predict_proba(self, X: Data) -> Any:
        """For each row, the share of each class in its leaf, in the order of `classes_`."""
        X = self._new_data(X)
        return predict_proba(self.model_, X, threads=self.threads)


class RuleTreeRegressor(RegressorMixin, _RuleTree):  # type: ignore[misc]
    """`grow` for numbers, with the parameters of `DecisionTreeRegressor`.

    `criterion` is "squared_error", also called "variance", or a `Criterion`. After `fit`,
    `model_` is the `Tree`, to print, compile or save.
    """

    _task = "regression"
    _criteria: ClassVar = {"squared_error": CRITERIA["variance"], "variance": CRITERIA["variance"]}

    def fit(self, X: Data, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree, and prune it if `ccp_alpha` is above 0."""
        X, numbers, weights = self._training_data(X, y, sample_weight)
        return self._grow(X, Column(_name_of(y), numbers.astype(np.float64, copy=False)), weights)

    def predict(self, X: Data) -> Any:
        """For each row, the mean of its leaf."""
        X = self._new_data(X)
        return predict(self.model_, X, threads=self.threads)


def _as_count(limit: Any, rows: int, *, least: int) -> Any:
    """A float up to 1 is a share of the rows. Anything else is for `grow` to judge."""
    is_share = isinstance(limit, float | np.floating) and 0 < limit <= 1
    return max(ceil(limit * rows), least) if is_share else limit


def _total(weights: Array | None, rows: int) -> float:
    """Bad weights are for `grow` to name."""
    return rows if weights is None else float(weights[np.isfinite(weights) & (weights > 0)].sum())


def _require_up_to(parameter: str, value: object, most: float) -> None:
    if not (isinstance(value, Real) and 0 <= float(value) <= most):
        raise DtreeError(f"{parameter} must be a number from 0 to {most}, but is {value!r}.")


def _is_frame(X: Data) -> bool:
    return hasattr(X, "columns")


def _name_of(y: Any) -> Name:
    name = getattr(y, "name", None)
    return name if isinstance(name, str) else "target"
