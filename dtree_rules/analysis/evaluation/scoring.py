"""Scoring a model on a table with known answers."""

from math import sqrt
from typing import Any

import numpy as np

from dtree_rules.analysis.evaluation import Evaluation, Scores
from dtree_rules.analysis.evaluation.checks import Hits
from dtree_rules.analysis.evaluation.drift import Errors
from dtree_rules.analysis.evaluation.truth import read_truth
from dtree_rules.kernels.layout import Array
from dtree_rules.kernels.tallies import SQUARE, add_errors, count_classes
from dtree_rules.learning.examples import Target
from dtree_rules.learning.scores import r_squared
from dtree_rules.learning.targets import as_task
from dtree_rules.model.ensemble import Ensemble, Model, trees_of
from dtree_rules.model.nodes import Leaf
from dtree_rules.model.summaries import ClassCounts
from dtree_rules.model.tree import Tree, walk
from dtree_rules.prediction import predict, predict_rule
from dtree_rules.tables import Column, Data, opened


def evaluate(
    model: Model, data: Data, target: Target = None, *, threads: int | None = None
) -> Evaluation:
    """Scores beside a baseline, and each rule's coverage and precision beside training's.

    `target` is a column or a sequence of answers; by default, the column that the model predicts.
    """
    trees_of(model)
    data, schema = opened(data), model.schema
    ask: Any = predict if isinstance(model, Ensemble) else predict_rule
    given = ask(model, data, threads=threads)
    rows = len(given)
    kept, truth = read_truth(data, rows, schema, target, threads)
    given = given if len(truth) == rows else given[kept]
    if schema.classes:
        found = _of_classes(model, given, truth, threads)
    else:
        numbers = as_task(Column(schema.target, truth), "regression", rows)
        found = _of_numbers(model, given, numbers.values)
    return Evaluation(model=model, rows=len(truth), unlabelled=rows - len(truth), **found)


def rows_by_rules(old: Tree, new: Tree, data: Data) -> dict[tuple[int, int], int]:
    """How many rows each pair of rules answers."""
    data = opened(data)
    pairs = predict_rule(old, data).astype(np.int64) << 32 | predict_rule(new, data)
    distinct, counts = (each.tolist() for each in np.unique(pairs, return_counts=True))
    return {divmod(pair, 1 << 32): count for pair, count in zip(distinct, counts, strict=True)}


def _of_classes(model: Model, given: Array, truth: Array, threads: int | None) -> dict[str, Any]:
    """`given` is each row's rule, or an ensemble's label. Groups of rows count from 1."""
    classes = len(model.schema.classes)
    if isinstance(model, Tree):
        answers, groups = _answers(model), given
    else:
        _, positions = read_truth(None, len(given), model.schema, given, threads)
        answers, groups = np.arange(classes), positions.astype(np.int64) + 1
    counts = np.zeros((len(answers) + 1, classes + 1), np.int64)
    count_classes(groups, truth, counts)
    counts, confusion = counts[1:], np.zeros((classes, classes + 1), np.int64)
    np.add.at(confusion, answers, counts)
    right = counts[np.arange(len(answers)), answers]
    return {
        "accuracy": int(right.sum()) / len(truth),
        "baseline": Scores(accuracy=int(counts.sum(axis=0)[:-1].max()) / len(truth)),
        "confusion": tuple(map(tuple, confusion.T.tolist())),
        "tallies": tuple(map(Hits, counts.sum(axis=1).tolist(), right.tolist())),
    }


def _of_numbers(model: Model, given: Array, truth: Array) -> dict[str, Any]:
    """`given` is each row's rule, or an ensemble's number."""
    if isinstance(model, Tree):
        groups, answers, values = given, np.append(0.0, _answers(model)), truth
    else:
        groups, answers, values = np.zeros(len(truth), np.int64), np.zeros(1), truth - given
    sums = np.zeros((len(answers), 4))
    totals = add_errors(groups, answers, values, truth, truth.mean(), sums)
    absolute, variance, deviation = (total / len(truth) for total in totals)
    square = float(sums[:, SQUARE].sum()) / len(truth)
    return {
        "r2": r_squared(square, variance),
        "rmse": sqrt(square),
        "mae": absolute,
        "baseline": Scores(r2=r_squared(variance, variance), rmse=sqrt(variance), mae=deviation),
        "tallies": tuple(Errors(int(rows), *powers) for rows, *powers in sums[1:].tolist()),
    }


def _answers(model: Tree) -> Array:
    """Each rule's number, or the position of its class."""
    summaries = (node.summary for node in walk(model) if isinstance(node, Leaf))
    return np.array([x.winner if isinstance(x, ClassCounts) else x.value for x in summaries])
