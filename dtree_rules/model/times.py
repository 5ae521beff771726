"""Dates and times of day as whole seconds, so that `AtMost` serves them too.

A date counts from 1970-01-01, in UTC if it has a zone, and a time of day from midnight. Fractions
of a second are dropped, so `AtMost(bound)` means "before the second after `bound`".
"""

from datetime import UTC, date, datetime, time, timedelta
from math import floor
from typing import Any, Literal

from dtree_rules.errors import DtreeError

Clock = Literal["date", "time"]
DAY = 86_400
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
RANGES = {"date": (-719_162 * DAY, 2_932_897 * DAY - 1), "time": (0, DAY - 1)}
"""The first and last second of each kind. Dates run from the year 1 to 9999."""


def as_seconds(cell: Any, clock: Clock) -> float:
    """A date or time, given as an object or as ISO 8601 text."""
    value = cell.astype("datetime64[s]").item() if type(cell).__name__ == "datetime64" else cell
    if isinstance(value, str):
        try:
            value = (datetime if clock == "date" else time).fromisoformat(value)
        except ValueError:
            value = None
    if clock == "time" and isinstance(value, time):
        return float(value.hour * 3600 + value.minute * 60 + value.second)
    if clock == "date" and isinstance(value, date):
        seconds = (value.toordinal() - EPOCH.toordinal()) * DAY
        if isinstance(value, datetime):
            offset = value.utcoffset() or timedelta()
            return seconds + as_seconds(value.time(), "time") - offset.total_seconds()
        return float(seconds)
    example = "dates such as 2025-12-31" if clock == "date" else "times such as 17:30"
    raise DtreeError(f"expected {example}, but got {cell!r}.")


def as_moment(seconds: float) -> datetime:
    return EPOCH + timedelta(seconds=floor(seconds))


def first_after(bound: float) -> float:
    """The first second that fails `AtMost(bound)`, which is the one that rules print."""
    return floor(bound) + 1.0


def iso(seconds: float, clock: Clock) -> str:
    """The shortest ISO 8601 text: 2025-12-31, 2025-12-31 17:30 or 17:30:05."""
    moment = as_moment(seconds)
    of_day = moment.time().isoformat("seconds" if moment.second else "minutes")
    return of_day if clock == "time" else f"{moment.date()} {of_day}".removesuffix(" 00:00")
