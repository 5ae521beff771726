"""A table's known answers, as numbers or as positions among the model's classes."""

from collections.abc import Sequence

import numpy as np

from dtree_rules.errors import DtreeError
from dtree_rules.kernels.layout import Array
from dtree_rules.learning.examples import Target, read_answers
from dtree_rules.model.schema import Label, Schema
from dtree_rules.tables import Data
from dtree_rules.threads import Team

_ROWS_WORTH_SHARING = 100_000


def read_truth(
    data: Data, rows: int, schema: Schema, target: Target, threads: int | None
) -> tuple[Array | slice, Array]:
    """The rows that have an answer, and their answers. The default target is the model's."""
    if target is None:
        try:
            return read_truth(data, rows, schema, schema.target, threads)
        except DtreeError as error:
            advice = "If the answers are in another column, give target=."
            raise DtreeError(f"{error} {advice}") from None
    if type(target) is np.ndarray and target.shape == (rows,) and rows and schema.classes:
        positions = _looked_up(target, schema.classes, threads)
        if positions is not None:
            return slice(None), positions
    return read_answers(data, rows, schema, target, None)[:2]


def _looked_up(labels: Array, classes: Sequence[Label], threads: int | None) -> Array | None:
    """None unless all are texts that name classes. It is far quicker than encoding them afresh."""
    names = np.array(classes, str)
    if labels.dtype.kind not in "UO" or names.tolist() != list(classes):
        return None
    if labels.dtype.kind == "O":
        places = map({label: place for place, label in enumerate(classes)}.__getitem__, labels.flat)
        try:
            return np.fromiter(places, np.int32, len(labels)).astype(np.float64)
        except (KeyError, TypeError):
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
