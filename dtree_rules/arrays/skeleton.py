"""Any tree as each node's parent and totals, which is all that pruning and importances need."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from attrs import frozen

from dtree_rules.arrays.grown import Grown
from dtree_rules.arrays.routes import Routes, pack
from dtree_rules.errors import DtreeError, not_among
from dtree_rules.kernels.harvest import MEAN, SQUARES, WEIGHT
from dtree_rules.kernels.layout import Array
from dtree_rules.kernels.pruning import cap_by_ancestors
from dtree_rules.model.nodes import Leaf, Node, assemble, children, header
from dtree_rules.model.schema import Name, Schema
from dtree_rules.model.summaries import Mean, Summary
from dtree_rules.model.tree import Tree, fold, walk

RISKS = ("error", "gini", "entropy")


@frozen(eq=False, slots=False)
class Skeleton:
    tree: Tree
    parents: Array
    rows: Array
    totals: Array
    """As in a `Crop`."""

    @property
    def schema(self) -> Schema:
        return self.tree.schema

    @cached_property
    def is_leaf(self) -> Array:
        return np.logical_not(np.bincount(self.parents[1:], minlength=len(self.parents)))

    @cached_property
    def weights(self) -> Array:
        weights = self.totals.sum(axis=1) if self.schema.classes else self.totals[:, WEIGHT]
        return np.where(self.rows, weights, 0.0)

    @property
    def answers(self) -> Array:
        """Each node's number, or the position of its class."""
        return self.totals.argmax(1) * 1.0 if self.schema.classes else self.totals[:, MEAN].copy()

    def risks(self, kind: str) -> Array:
        """Each node's training loss as a leaf, per unit of the whole tree's weight."""
        if kind not in RISKS:
            raise not_among("risk", kind, RISKS)
        if not self.rows[0]:
            raise DtreeError("This tree has no counts of training rows to go by.")
        if not self.schema.classes:
            return np.where(self.rows, self.totals[:, SQUARES] / self.weights[0], 0.0)
        whole = self.totals.sum(axis=1, keepdims=True)
        if kind == "error":
            losses = whole[:, 0] - self.totals.max(axis=1)
        elif kind == "gini":
            losses = (self.totals * (whole - self.totals) / whole).sum(axis=1)
        else:
            losses = (self.totals * np.log2(whole / np.where(self.totals, self.totals, 1))).sum(1)
        return np.where(self.rows, losses / self.weights[0], 0.0)

    def drops(self, values: Array) -> Array:
        """At each split, by how much the node's value exceeds its children's together."""
        below = np.bincount(self.parents[1:], values[1:], len(values))
        return np.where(self.is_leaf, 0.0, values - below)

    def split_features(self) -> list[Name]:
        """The feature of each split, in order."""
        if isinstance(grown := self.tree.source, Grown):
            columns = grown.crop.steps["column"][~self.is_leaf].tolist()
            return [grown.inputs[column].feature for column in columns]
        return [whens[0][0].feature for _, whens in map(header, walk(self.tree)) if whens]

    def routes(self) -> tuple[Routes, Array]:
        """The tree's routes, with the node that each last step stands for."""
        if isinstance(grown := self.tree.source, Grown):
            return grown.routes, np.arange(len(self.parents), dtype=np.uint32)
        routes = pack(self.schema, self.tree.root)
        return routes, np.flatnonzero(self.is_leaf).astype(np.uint32)[routes.rule_numbers - 1]

    def cut(self, becomes_leaf: Array) -> Tree:
        """The tree without what lies below the marked nodes."""
        if isinstance(grown := self.tree.source, Grown):
            is_open = np.where(becomes_leaf, 0.0, 1.0)
            cap_by_ancestors(self.parents, is_open)
            return grown.cut(np.append(True, is_open[self.parents[1:]] > 0), becomes_leaf).tree()
        marks = becomes_leaf.tolist()  # `fold` visits nodes in the reverse of `walk`'s order

        def rebuild(node: Node, below: Sequence[Node]) -> Node:
            return Leaf(node.summary) if marks.pop() else assemble(header(node), below)

        return Tree(self.schema, fold(self.tree, rebuild))


def skeleton_of(tree: Tree) -> Skeleton:
    if tree.ordered:
        raise DtreeError("This takes a tree, and a decision list has no splits to weigh.")
    if isinstance(tree.source, Grown):
        crop = tree.source.crop
        return Skeleton(tree, crop.parents, crop.counts.sum(axis=1), crop.totals)
    parents, summaries, awaited = [], [], [-1]
    for index, node in enumerate(walk(tree)):
        parents.append(awaited.pop())
        summaries.append(node.summary)
        awaited += [index] * len(children(node))
    rows, totals = [each.rows for each in summaries], list(map(_totals, summaries))
    return Skeleton(tree, np.array(parents, np.int32), np.array(rows), np.array(totals, float))


def _totals(summary: Summary) -> tuple[float, ...]:
    if isinstance(summary, Mean):
        return summary.weight, summary.value, summary.variance * summary.weight
    return summary.weights
