"""The arrays that the kernels share.

Each column is sorted once into a list of entries: missing values first, then high to low. An
entry is a row number and two flags, so growing never reads the values themselves. After a split
the rows are renumbered so that each child owns a range `start:stop` of row numbers, and the same
range of every list. A sparse column lists only its rows above zero.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Record = Any
"""One element of a structured array, with its fields as attributes."""

ROW = (1 << 30) - 1
MISSING = 1 << 30
NEW_VALUE = 1 << 31
"""The entry's value differs from the one before it, so a cut may fall between them.

A node's first entry lacks it once the column is known to be constant there; the rest are stale.
"""

# How a column splits.
THRESHOLD, SUBSET, MULTIWAY = range(3)
# The impurity. Variance is Gini with each row shared between a low and a high class.
GINI, ENTROPY, CUSTOM = range(3)
# A node's life: a planned node knows its split, but still counts as a leaf.
LEAF, PLANNED, SPLIT = range(3)
# What a worker is in the middle of.
IDLE, SEARCH, PARTITION = range(3)

PERFECT = float(1 << 40)
"""The score of a split that removes all impurity. Scores are whole, so equal gains tie."""
NO_SPLIT = -1.0


def record(**fields: str) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


SETTINGS = record(
    classes="i8",  # 0 for regression
    impurity="i8",
    custom_impurity="i8",  # a function's address
    by_ratio="?",
    weighted="?",
    cancelled="?",
    max_depth="i8",
    min_samples_split="i8",
    min_samples_leaf="i8",
    max_leaves="i8",  # 0 for no limit
    min_weight_leaf="f8",
    min_gain="f8",
    is_wary="?",  # subsets of many categories must beat what chance would give them
    columns_per_split="i8",  # 0 for all
    seed="u8",
)
COLUMN = record(
    address="i8",
    stride="i8",
    nonzero="i8",  # for a sparse column, the address of the int32 rows that its values belong to
    length="i8",
    splits="i8",
    offset="i8",  # where its list begins
    median="f8",
    is_clock="?",  # the values are the seconds of dates or times
)
NODE = record(
    start="i4",
    middle="i4",  # where the first child stops
    stop="i4",
    depth="i4",
    column="i4",
    state="u1",
    missing_first="?",  # missing values go to the first child
    bound="f8",
)
FOCUS = record(
    job="i8",
    node="i8",
    rows="i8",
    classes="i8",  # how many the node holds
    weight="f8",
    evidence="f8",  # as many rows of equal weight would tell as much
    cost="f8",  # weight times impurity
    unit="f8",  # turns a cost into the criterion's own units
    # For the bound in `numbers`:
    noise="f8",  # how far rounding may move a score
    per_point="f8",  # turns a score into a bar
    per_scale="f8",
    mean="f8",  # the second class's share
    concentration="f8",  # the scaled sum of squared shares
    stride="f8",  # rows to leap for each unit by which the excess is short
    # For the whole of a worker's shift:
    waiting="i8",  # nodes in the queue
    leaves="i8",  # added by this worker
    splits="i8",
    groups="i8",  # categories met at splits
)
CANDIDATE = record(score="f8", cut="i8", missing_first="?", split_information="f8")
QUEUED = record(priority="f8", node="i8")
STEP = record(
    column="i4",  # negative at a leaf
    yes="i4",
    no="i4",
    missing="i4",
    first="i4",  # a test of categories looks the value up in switch[first:last]
    last="i4",
    bound="f8",  # NaN for a test of categories
)
SWITCH = record(code="i4", step="i4")


class Plot(NamedTuple):
    """One growing tree. Workers share it, each writing only within its node's range."""

    settings: Array
    columns: Array
    entries: Array
    targets: Array
    """By original row, as are `weights`. The arrays below go by current row number."""
    weights: Array
    origin: Array
    renumbered: Array
    slot: Array
    """The row's class, counted among those in its node."""
    amount: Array
    """The part of the row's weight that belongs to the second of two classes."""
    weight: Array
    nodes: Array


class Desk(NamedTuple):
    """The node that a worker is busy with, and those that wait. Helping threads read it too."""

    focus: Array
    totals: Array
    scales: Array
    """How much each class counts in the estimate of a cut's gain."""
    paces: Array
    """How far a unit of each class's weight moves the excess."""
    candidates: Array
    shuffled: Array
    """The columns, in the order in which a forest last drew them."""
    queue: Array


class Scratch(NamedTuple):
    """One thread's own memory."""

    left: Array
    right: Array
    bins: Array
    spare: Array
    tallies: Array
    """Class weights of each group of rows that share a category."""
    edges: Array
    keys: Array
    order: Array
    sides: Array
