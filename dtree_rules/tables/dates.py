"""Dates and times as people write them: 2026-03-04, 4/3/26, 4 Mar 2026, 5:30 pm."""

import re
from collections.abc import Sequence
from datetime import date
from typing import get_args

from attrs import frozen

from dtree_rules.errors import DtreeError
from dtree_rules.model.notation import DateOrder
from dtree_rules.model.schema import Name
from dtree_rules.model.times import DAY, RANGES, Clock, as_seconds

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    name[:length]: number for number, name in enumerate(_NAMES.split(), 1) for length in (3, 4, 9)
}
_FIRST_SHORT_YEAR = 1940
"""A year of two digits is in the century that starts here."""

_DAY_AND_YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<y>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_SETTLED = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?P<y>\d{4})[-/.年] ?(?P<m>\d\d?)[-/.月] ?(?P<d>\d\d?)[日.]?",
        _WEEKDAY + r"{}[-/. ]*(?P<m>[a-z]+)[-/., ]*{}".format(*_DAY_AND_YEAR),
        _WEEKDAY + r"(?P<m>[a-z]+)[-. ]+{}[-, ]+{}".format(*_DAY_AND_YEAR),
    )
]
_NUMERIC = re.compile(r"(\d\d?)([-/.] ?)(\d\d?)\2(\d{4}|\d\d)", re.ASCII)
_BEFORE_TIME = re.compile(r"(?:t|,? +)(?=\d\d?:\d\d)")
_TIME = re.compile(
    r"(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,]\d+)?)?(?:[ \u202f]?([ap])\.?m\.?)?"
    r" ?(z|utc|gmt|([+-])([01]\d)(?::?([0-5]\d))?)?",
    re.ASCII,
)


@frozen
class Moments:
    clock: Clock
    seconds: list[float]
    zoned: set[bool]
    order: DateOrder | None = None
    """How 03/04/2026 was read, where that mattered."""


def read_moments(
    name: Name, texts: Sequence[str], order: DateOrder | None = None
) -> Moments | None:
    """None if a text is no date, or no time. Without `order`, the texts must show theirs."""
    if not texts or not is_moment(texts[0]):
        return None
    if _time(texts[0].lower()):
        times = [_time(text.lower()) for text in texts]
        of_day = [each[0] for each in times if each and each[1] is None]
        return Moments("time", of_day, {False}) if len(of_day) == len(texts) else None
    parts = [_BEFORE_TIME.split(text.lower(), maxsplit=1) for text in texts]
    clock = {text: _time(text) for text in {part[1] for part in parts if part[1:]}}
    times = [clock[part[1]] if part[1:] else (0.0, None) for part in parts]
    distinct = list(dict.fromkeys(part[0] for part in parts))
    if not all(times) or (days := _days(name, distinct, order)) is None:
        return None
    starts, order = days
    known = [each for each in times if each]
    seconds = [
        starts[part[0]] + of_day - (offset or 0)
        for part, (of_day, offset) in zip(parts, known, strict=True)
    ]
    if min(seconds) < RANGES["date"][0] or max(seconds) > RANGES["date"][1]:
        return None
    return Moments("date", seconds, {offset is not None for _, offset in known}, order)


def is_moment(text: str) -> bool:
    day, *time = _BEFORE_TIME.split(text.lower(), maxsplit=1)
    is_day = any(_day(day, order) is not None for order in get_args(DateOrder))
    return bool(all(map(_time, time)) if is_day else _time(text.lower()))


def _days(
    name: Name, texts: Sequence[str], order: DateOrder | None
) -> tuple[dict[str, float], DateOrder | None] | None:
    """The second at which each day starts, and the order that all of them fit."""
    readings = {each: [_day(text, each) for text in texts] for each in get_args(DateOrder)}
    fits = {each: days for each, days in readings.items() if None not in days}
    numeric = [text for text in texts if _NUMERIC.fullmatch(text)]
    if not fits:
        return None
    if numeric and order and order not in fits:
        misfit = texts[readings[order].index(None)]
        raise DtreeError(
            f"Column {name!r}: {misfit!r} is not in the order {order}. See date_order=."
        )
    if numeric and not order and len(fits) > 1:
        raise DtreeError(
            f"Column {name!r}: {numeric[0]!r} can be read in more than one way. Give "
            f"{' or '.join(f'date_order={each!r}' for each in fits)}, "
            f"or keep it with categorical=[{name!r}]."
        )
    order = order if order in fits else next(iter(fits))
    starts = {text: day or 0.0 for text, day in zip(texts, fits[order], strict=True)}
    short = [start for text, start in starts.items() if not re.search(r"\d{4}", text)]
    if short and max(short) - min(short) > 90 * 365 * DAY:
        raise DtreeError(
            f"Column {name!r} has years of two digits, in centuries that cannot be told. Write "
            f"them in full, or leave it out with ignore=[{name!r}]."
        )
    return starts, order if numeric else None


def _day(text: str, order: DateOrder) -> float | None:
    if found := _NUMERIC.fullmatch(text):
        parts = dict(zip(order, found.group(1, 3, 4), strict=True))
    elif found := next(filter(None, (form.fullmatch(text) for form in _SETTLED)), None):
        parts = found.groupdict()
    else:
        return None
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        year = _FIRST_SHORT_YEAR + (year - _FIRST_SHORT_YEAR) % 100
    try:
        day = date(year, _MONTHS.get(parts["m"]) or int(parts["m"]), int(parts["d"]))
    except ValueError:
        return None
    return as_seconds(day, "date") if len(parts["y"]) > 1 else None


def _time(text: str) -> tuple[float, int | None] | None:
    """The seconds since midnight, and those by which the zone is ahead of UTC."""
    if not (found := _TIME.fullmatch(text)):
        return None
    hours, minutes, seconds, half, zone, sign, zone_hours, zone_minutes = found.groups("0")
    hour = int(hours)
    if hour > (23 if half == "0" else 12):
        return None
    hour = hour if half == "0" else hour % 12 + 12 * (half == "p")
    offset = int(f"{sign}1") * (int(zone_hours) * 3600 + int(zone_minutes) * 60)
    return hour * 3600.0 + int(minutes) * 60 + int(seconds), None if zone == "0" else offset
