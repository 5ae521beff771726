"""Whether a pipeline was fitted on float32, which `StandardScaler` does not record.

It rounds float32 and float64 differently. XGBoost's thresholds are training values, so that one
wrong bit would send every row with such a value astray.
"""

import numpy as np

from dtree_rules.importers.bounds import as_float32
from dtree_rules.importers.source import NEEDS_FRAME, Source, unsupported
from dtree_rules.kernels.layout import Array


def require_known_precision(wide: Source, narrow: Source) -> None:
    """Refuse if the source may be `narrow`, on float32, and `wide` would answer otherwise."""
    views = np.concatenate([np.where(tree.left < 0, -1, tree.view) for tree in wide.trees])
    every_bound = np.concatenate([tree.bound for tree in wide.trees])
    missing_left = np.concatenate([tree.missing_left for tree in wide.trees])
    matters = False
    for number in np.unique(views[views >= 0]):
        in_64, in_32, nodes = wide.views[number], narrow.views[number], views == number
        if in_32.is_float32 and not in_64.is_float32:
            bounds = every_bound[nodes]
            values = _first_above(in_32.bounds_before(bounds))
            is_reached = in_32.seen(values.tolist()) == _first_above(bounds)
            # A split that only parts off the gaps lies beyond all the training values.
            is_outermost = bounds == np.where(missing_left[nodes], bounds.min(), bounds.max())
            if not (is_reached | is_outermost).all():
                return  # no float32 scales to this threshold
            matters |= (is_reached & (values <= in_64.bounds_before(bounds))).any()
    if matters:
        raise unsupported(
            "a scaler before XGBoost without knowing whether it was given float32", NEEDS_FRAME
        )


def _first_above(bounds: Array) -> Array:
    """The least float32 above each bound at which rounding to 32 bits turns."""
    return as_float32(np.nextafter(bounds, np.inf))
