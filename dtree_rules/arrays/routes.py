"""Any tree as a table of steps that a kernel can follow."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import inf, nan

import numpy as np
from attrs import frozen

from dtree_rules.arrays.inputs import Input, Reader
from dtree_rules.kernels.layout import STEP, SWITCH, Array
from dtree_rules.kernels.routing import BLOCK, find_leaves
from dtree_rules.model.conditions import AtMost, Condition, HasWord, OneOf, is_missing
from dtree_rules.model.nodes import Leaf, Node, When, assemble, fold
from dtree_rules.model.schema import Label, Name, Schema
from dtree_rules.model.spans import is_switch
from dtree_rules.model.summaries import Mean

Step = tuple[int, int, int, int, int, int, float]
"""The fields of `STEP`."""
_LEAF: Step = (-1, 0, 0, 0, 0, 0, 0.0)


@frozen(eq=False, slots=False)
class Routes:
    """What prediction needs. A step's column is a position in `inputs`."""

    schema: Schema
    inputs: Sequence[Input]
    steps: Array
    switch: Array
    outputs: Array
    """By step: the weight of each class, or the one predicted number."""

    @cached_property
    def used_columns(self) -> list[int]:
        return np.flatnonzero(np.bincount(self.steps["column"] + 1)[1:]).tolist()

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.schema, [self.inputs[column] for column in self.used_columns])

    @cached_property
    def answers(self) -> Array:
        classes = self.schema.classes
        return label_array(classes)[self.outputs.argmax(1)] if classes else self.outputs[:, 0]

    @cached_property
    def shares(self) -> Array:
        return self.scores(slice(None))

    @cached_property
    def rule_numbers(self) -> Array:
        """By last step, for routes that `pack` made."""
        numbers = np.cumsum(self.steps["column"][::-1] < 0)[::-1].copy()
        numbers[0] = 1
        return numbers

    def leaves(self, columns: Array, rows: Array) -> Array:
        """The last step of each of these uint32 rows. `columns` locates the inputs."""
        leaves = np.empty(len(rows), np.uint32)
        find_leaves(columns, self.steps, self.switch, rows, leaves, np.empty(BLOCK, np.uint32))
        return leaves

    def scores(self, steps: Array | slice) -> Array:
        """What these steps add to an ensemble's totals: class shares, or the number."""
        outputs = self.outputs[steps]
        return outputs / np.cumsum(outputs, axis=1)[:, -1:] if self.schema.classes else outputs


def label_array(labels: tuple[Label, ...]) -> Array:
    kinds = {type(label) for label in labels}
    is_plain = kinds in ({bool}, {int}, {float}, {int, float})
    return np.array(labels, None if is_plain else object)


def pack(schema: Schema, root: Node) -> Routes:
    """The routes of any nodes. Leaves keep their order: the last rule has the lowest step."""
    packer = _Packer(schema)
    start = fold(root, packer.add)
    packer.steps[0], packer.outputs[0] = packer.steps[start], packer.outputs[start]
    steps, switch = np.array(packer.steps, STEP), np.array(packer.switch, SWITCH)
    return Routes(schema, list(packer.columns), steps, switch, np.array(packer.outputs, np.float64))


def with_branches(
    routes: Routes, branches: Mapping[int, tuple[tuple[When, ...], Sequence[int]]]
) -> Routes:
    """Routes that have no switch, with some steps replaced by cases and the steps they lead to."""
    if not branches:
        return routes
    size, packer = len(routes.steps), _Packer(routes.schema, routes.inputs)
    packer.steps *= size
    unread = Leaf(Mean(0.0, 0, 0.0, 0.0))  # the packer goes by the cases alone
    entries = [
        packer.add(assemble((unread.summary, whens), [unread] * len(below)), below)
        for whens, below in branches.values()
    ]
    steps = np.append(routes.steps, np.array(packer.steps[size:], STEP))
    steps[list(branches)] = steps[entries]
    outputs = np.append(routes.outputs, packer.outputs[1:], axis=0)
    return Routes(routes.schema, routes.inputs, steps, np.array(packer.switch, SWITCH), outputs)


class _Packer:
    def __init__(self, schema: Schema, inputs: Sequence[Input] = ()) -> None:
        self.columns = dict(zip(inputs, range(len(inputs)), strict=True))
        self.features = schema.by_name
        self.blank = (1.0,) * max(len(schema.classes), 1)
        # Routing begins at step 0, which will be a copy of the root's.
        self.steps: list[Step] = [_LEAF]
        self.outputs: list[tuple[float, ...]] = [self.blank]
        self.switch: list[tuple[int, int]] = []

    def add(self, node: Node, below: Sequence[int]) -> int:
        if isinstance(node, Leaf):
            summary = node.summary
            return self._step(
                _LEAF, (summary.value,) if isinstance(summary, Mean) else summary.weights
            )
        cases, entry = list(zip(node.cases, below, strict=False)), below[-1]
        if is_switch(node):
            return self._switch([(case.when[0], to) for case, to in cases], entry)
        for case, then in reversed(cases):
            for condition in reversed(case.when):
                then = self._test(condition, then, entry)
            entry = then
        return entry

    def _test(self, condition: Condition, yes: int, no: int) -> int:
        if condition.negated:
            condition, yes, no = ~condition, no, yes
        if isinstance(condition.test, OneOf):
            return self._switch([(condition, yes)], no)
        if isinstance(condition.test, HasWord):
            # A missing text has no words, so it needs a step of its own only if it passes.
            column = self._column(condition.feature, condition.test.word)
            step = self._step((column, no, yes, no, 0, 0, 0.5))
            if condition.if_missing:
                return self._test(is_missing(condition.feature), yes, step)
            return step
        bound = condition.test.bound if isinstance(condition.test, AtMost) else inf
        missing = yes if condition.if_missing else no
        return self._step((self._column(condition.feature), yes, no, missing, 0, 0, bound))

    def _switch(self, cases: list[tuple[Condition, int]], no: int) -> int:
        name, first = cases[0][0].feature, len(self.switch)
        self.switch += sorted(
            (self.features[name].codes[value], to)
            for condition, to in cases
            if isinstance(condition.test, OneOf)
            for value in condition.test.values
        )
        missing = next((to for condition, to in cases if condition.if_missing), no)
        bound = nan if first < len(self.switch) else inf  # any column may be asked if it is missing
        return self._step((self._column(name), no, no, missing, first, len(self.switch), bound))

    def _column(self, feature: Name, word: str | None = None) -> int:
        return self.columns.setdefault(Input(feature, word), len(self.columns))

    def _step(self, step: Step, output: tuple[float, ...] | None = None) -> int:
        self.steps.append(step)
        self.outputs.append(output or self.blank)
        return len(self.steps) - 1
