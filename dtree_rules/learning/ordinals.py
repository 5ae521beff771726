"""Ordered categories are searched as numbers, and then tested as sets like any others."""

import numpy as np
from attrs import evolve

from dtree_rules.arrays.grown import Grown
from dtree_rules.kernels.layout import SWITCH
from dtree_rules.tables.columns import from_codes
from dtree_rules.tables.table import Column


def without_order(column: Column) -> Column:
    """The categories that occur, sorted as labels."""
    if not column.ordered:
        return column
    plain = from_codes(column.name, column.categories or (), column.codes())
    unordered = evolve(column, values=plain.values, categories=plain.categories, ordered=False)
    return unordered.take(np.arange(len(column.values)))


def with_sets(grown: Grown) -> Grown:
    """Each cut lists the side that missing values avoid, so unseen categories follow those."""
    steps, switches = grown.crop.steps, [grown.crop.switch]
    listed = len(grown.crop.switch)
    for column, (name, _) in enumerate(grown.inputs):
        if (feature := grown.schema.by_name[name]).ordered:
            for at in np.flatnonzero((steps["column"] == column) & np.isfinite(steps["bound"])):
                _, yes, no, missing, _, _, bound = steps[at].item()
                codes = range(len(feature.categories))
                cut = int(bound) + 1
                codes, to = (codes[cut:], no) if missing == yes else (codes[:cut], yes)
                switches.append(np.array([(code, to) for code in codes], SWITCH))
                steps[at] = column, to, missing, missing, listed, listed + len(codes), np.nan
                listed += len(codes)
    return Grown(grown.schema, grown.inputs, grown.crop._replace(switch=np.concatenate(switches)))
