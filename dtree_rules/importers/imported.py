"""A converted tree that stays in arrays until its nodes are asked for."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial

import numpy as np
from attrs import frozen

from dtree_rules.arrays.grown import collector_paused
from dtree_rules.arrays.inputs import Input
from dtree_rules.arrays.routes import Routes, with_branches
from dtree_rules.importers.forks import Fork
from dtree_rules.importers.source import Splits
from dtree_rules.kernels.layout import STEP, SWITCH, Array
from dtree_rules.model.conditions import AtMost, Condition
from dtree_rules.model.nodes import Leaf, Node, When, assemble
from dtree_rules.model.schema import Schema
from dtree_rules.model.simplify import without_settled_tests
from dtree_rules.model.summaries import ClassCounts, Mean, Summary, pooled


@frozen(eq=False, slots=False)
class Imported:
    """Calling it builds the nodes."""

    schema: Schema
    inputs: Sequence[Input]
    splits: Splits
    """Its views are positions in `inputs`, and its bounds apply to them directly."""
    forks: Mapping[int, Fork]
    """The splits that are more than one bound."""

    @cached_property
    def routes(self) -> Routes:
        splits, steps = self.splits, np.zeros(len(self.splits.left), STEP)
        steps["column"] = np.where(splits.left < 0, -1, splits.view)
        steps["yes"], steps["no"], steps["bound"] = splits.left, splits.right, splits.bound
        steps["missing"] = np.where(splits.missing_left, splits.left, splits.right)
        branches = {
            node: _ways(fork, int(splits.left[node]), int(splits.right[node]), 1, 1)
            for node, fork in self.forks.items()
        }
        plain = Routes(self.schema, self.inputs, steps, np.empty(0, SWITCH), splits.outputs)
        return with_branches(plain, branches)

    def __call__(self) -> Node:
        splits = self.splits
        arrays = splits.left, splits.right, splits.view, splits.bound, splits.missing_left
        nodes = list(zip(*(each.tolist() for each in arrays), strict=True))
        order = [0]
        for node in order:
            order += nodes[node][:2] if nodes[node][0] >= 0 else ()
        # A child with several ways in is written once for each, and nobody counted the rows by way.
        repeats = any(min(len(fork.left), len(fork.right)) > 1 for fork in self.forks.values())
        built: dict[int, Node] = {}
        sizes = [1] * len(nodes)
        with collector_paused():
            leaves = [node for node in order if nodes[node][0] < 0]
            summaries = self._summaries(leaves, None if repeats else splits.counts)
            built.update(zip(leaves, map(Leaf, summaries), strict=True))
            for node in reversed(order):
                left, right, column, bound, missing_left = nodes[node]
                if left < 0:
                    continue
                if fork := self.forks.get(node):
                    whens, below = _ways(fork, left, right, sizes[left], sizes[right])
                else:
                    test = Condition(
                        self.inputs[column].feature, AtMost(bound), False, missing_left
                    )
                    whens, below = ((test,),), [left, right]
                summary = pooled([built[left].summary, built[right].summary])
                built[node] = assemble((summary, whens), [built[child] for child in below])
                sizes[node] = sum([sizes[child] for child in below])
            return without_settled_tests(built[0]) if repeats else built[0]

    def _summaries(self, leaves: list[int], known: Array | None) -> list[Summary]:
        splits, outputs, counted = self.splits, self.splits.outputs[leaves], known is not None
        counts: Array = np.zeros(outputs.shape, np.int64) if known is None else known[leaves]
        if self.schema.classes:
            tallies = zip(counts.tolist(), outputs.tolist(), strict=True)
            return [ClassCounts(tuple(n), tuple(votes), counted=counted) for n, votes in tallies]
        rows = counts[:, 0]
        weights = rows * 1.0 if splits.weights is None else splits.weights[leaves]
        variances = rows * 0.0 if splits.variances is None else splits.variances[leaves] * counted
        fields = (field.tolist() for field in (outputs[:, 0], rows, weights, variances))
        return list(map(partial(Mean, counted=counted), *fields))


def _ways(
    fork: Fork, left: int, right: int, left_size: int, right_size: int
) -> tuple[tuple[When, ...], list[int]]:
    """The cases and their children, for the side that repeats less and then says less."""

    def cost(whens: Sequence[When], size: int) -> tuple[int, int]:
        return (len(whens) - 1) * size, sum(map(len, whens))

    if (cost(fork.left, left_size), not fork.prefers_left) <= (cost(fork.right, right_size), False):
        return fork.left, [left] * len(fork.left) + [right]
    return fork.right, [right] * len(fork.right) + [left]
