"""A table's known answers, as numbers or as positions among the model's classes."""

from collections.abc import Sequence

import numpy as np

from dtree_rules.kernels.layout import Array
from dtree_rules.learning.examples import Target, read_answers
from dtree_rules.model.schema import Label, Schema
from dtree_rules.tables import Data
from dtree_rules.threads import Team

_ROWS_WORTH_SHARING = 100_000


def read_truth(
    data: Data, rows: int, schema: Schema, target: Target, threads: int | None
) -> tuple[Array | slice, Array]:
    """The rows that have an answer, and their answers."""
    if type(target) is np.ndarray and target.dtype.kind == "U" and target.shape == (rows,):
        positions = _looked_up(target, schema.classes, threads)
        if positions is not None:
            return slice(None), positions
    return read_answers(data, rows, schema, target, None)[:2]


def _looked_up(labels: Array, classes: Sequence[Label], threads: int | None) -> Array | None:
    """None unless every label is a class. It is several times quicker than encoding them afresh."""
    names = np.array(classes, str)
    if not (len(labels) and classes and names.tolist() == list(classes)):
        return None
    order, positions = names.argsort(), np.empty(len(labels))
    in_order = names[order]

    def are_classes(share: range) -> bool:
        part = slice(share.start, share.stop)
        places = in_order[:-1].searchsorted(labels[part])
        positions[part] = order.take(places)
        return np.array_equal(in_order.take(places), labels[part])

    with Team(threads, worthwhile=len(labels) >= _ROWS_WORTH_SHARING) as team:
        return positions if all(team.map(are_classes, team.shares(len(labels)))) else None
