"""Another library's model, in the one form that every reader produces."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import field, frozen

from dtree_rules.errors import DtreeError
from dtree_rules.importers.views import View
from dtree_rules.kernels.layout import Array
from dtree_rules.limits import MOST_COLUMNS, require_at_most
from dtree_rules.model.links import Link
from dtree_rules.model.schema import Name

NEEDS_FRAME = "In Python, give convert() the training frame as `columns`."


class Declared(NamedTuple):
    """The categories of a pandas column, in the order of their codes."""

    categories: Sequence[Any]
    ordered: bool = False


@frozen(eq=False, kw_only=True)
class Splits:
    """One binary tree, as arrays by node. The root is node 0, and a leaf's `left` is negative."""

    left: Array
    right: Array
    view: Array
    bound: Array
    """A double goes left if it is at most this, so any rounding is already folded in."""
    missing_left: Array
    sets: Mapping[int, frozenset[int]] = field(factory=dict)
    """The codes that go left, at the nodes that have these in place of a bound."""
    outputs: Array
    """The weight of each class, or the one number. Like the rest, it is read only at leaves."""
    counts: Array | None = None
    """Training rows, in the shape of `outputs`."""
    weights: Array | None = None
    variances: Array | None = None


@frozen(eq=False, kw_only=True)
class Source:
    trees: Sequence[Splits]
    views: Sequence[View]
    """Each column has at least one."""
    names: Sequence[Name]
    link: Link | None
    """None for a single tree."""
    base: Sequence[float] = ()
    classes: Sequence[Any] = ()
    is_xgboost: bool = False
    """It takes a sparse matrix's zeros for missing, and has training values for thresholds."""


def unsupported(what: str, advice: str = "") -> DtreeError:
    return DtreeError(f"Cannot convert {what}. {advice}".rstrip())


def is_a(thing: object, library: str, *kinds: str) -> bool:
    """Like `isinstance`, without importing the library."""
    return any(
        each.__name__ in kinds and each.__module__.partition(".")[0] == library
        for each in type(thing).__mro__
    )


def require_stock(thing: object, library: str, *methods: str) -> None:
    """A subclass is as good as its parent, until it answers in a way of its own."""
    for kind in type(thing).__mro__:
        if kind.__module__.partition(".")[0] == library:
            return
        if own := [method for method in methods if method in vars(kind)]:
            raise unsupported(f"{kind.__name__}, which has its own `{own[0]}`")


def positions(width: int) -> range:
    """The names of columns that have none."""
    require_at_most(MOST_COLUMNS, width, "The model", "columns")
    return range(width)


def classes_of(link: Link, scores: int) -> range:
    return range({"logistic": 2, "softmax": scores}.get(link, 0))


def require_tree(tree: Splits, views: int) -> None:
    """Kernels follow these arrays unchecked, and they may come from a damaged file."""
    size, is_split = len(tree.left), tree.left >= 0
    arrays = (tree.right, tree.view, tree.bound, tree.missing_left, tree.outputs, tree.counts)
    if size and all(each is None or len(each) == size for each in (*arrays, tree.weights)):
        below = np.concatenate([[0], tree.left[is_split], tree.right[is_split]])
        used = tree.view[is_split]
        if (
            0 <= below.min() <= below.max() < size
            and np.bincount(below).max() == 1
            and ((used >= 0) & (used < views)).all()
            and not np.isnan(tree.bound[is_split]).any()
            and (np.abs(tree.outputs[~is_split]) <= 1e150).all()
            and (tree.counts is None or tree.counts.min() >= 0)
            and (tree.weights is None or (tree.weights <= 1e150).all())
        ):
            return
    raise unsupported("this model: one of its trees is damaged")


def set_bits(words: Array) -> frozenset[int]:
    """The members of a bit set that is stored in 32-bit words."""
    bits = np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little")
    return frozenset(np.flatnonzero(bits).tolist())
