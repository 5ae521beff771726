"""The date and time types of Python, NumPy and the frame libraries, as columns of seconds."""

from collections.abc import Collection
from datetime import date, time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtree_rules.errors import DtreeError
from dtree_rules.model.schema import Feature, Name, is_gap
from dtree_rules.model.times import RANGES
from dtree_rules.tables.table import Column, Indices, look_up

MOMENTS = date | time | np.datetime64


def from_datetime64(name: Name, array: NDArray[Any], *, utc: bool = False) -> Column:
    whole = array.astype("datetime64[s]")
    seconds = np.where(np.isnat(whole), np.nan, whole.view(np.int64))
    first, last = RANGES["date"]
    if (outside := (seconds < first) | (seconds > last)).any():
        raise DtreeError(f"Column {name!r}: {whole[outside][0]} is not in the years 1 to 9999.")
    return Column(name, seconds, clock="date", utc=utc)


def from_moments(name: Name, distinct: Collection[Any], codes: Indices) -> Column | None:
    """Dates or times of day, if that is what the cells are."""
    if not any(issubclass(kind, MOMENTS) for kind in set(map(type, distinct))):
        return None
    present = [cell for cell in distinct if not is_gap(cell)]
    if not present or not all(isinstance(cell, MOMENTS) for cell in present):
        return None
    zoned = {getattr(cell, "tzinfo", None) is not None for cell in present}
    if len(zoned) > 1:
        raise DtreeError(f"Column {name!r} has a time zone in some rows only.")
    feature = Feature(name, "time" if isinstance(present[0], time) else "date")
    seconds = look_up(map(feature.read, distinct), codes)
    return Column(name, seconds, clock=feature.clock, utc=zoned.pop() and feature.kind == "date")
