"""Reading the footer's counts, each with the fingerprint of the rule that earned them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from dtree_rules.compiler.footer import seal
from dtree_rules.model.decoding import decode_summary
from dtree_rules.model.schema import Schema
from dtree_rules.model.summaries import Summary

_ENTRY = re.compile(r"([0-9a-f]{8})(?:\.([0-9]{1,9}))? (.+)")


class Entry(NamedTuple):
    fingerprint: int
    level: int | None
    """The depth of the split before this rule. None in a list."""
    summary: Summary
    """Of a regression rule, all but the value, which the rule itself gives."""


def entries(lines: Iterable[str], schema: Schema) -> Iterator[Entry]:
    """A damaged entry is left out or fits no rule, so its rule goes uncounted."""
    for text in (text for line in lines for text in line.partition("#")[0].split(",")):
        if found := _ENTRY.fullmatch(" ".join(text.split()).lower()):
            mark, level, tally = found.groups()
            with suppress(ValueError):
                summary = _summary(tally, len(schema.classes))
                key = int(mark, 16) ^ seal(tally, schema.classes)
                yield Entry(key, int(level) if level else None, summary)


def _summary(tally: str, classes: int) -> Summary:
    rows, _, weighing = tally.partition(" / ")
    weights = list(map(float, weighing.split()))
    fields: dict[str, Any] = {"counted": False} if rows == "?" else {}
    if classes:
        fields["counts"] = _padded([] if fields else list(map(int, rows.split())), classes)
        fields |= {"weights": _padded(weights, classes)} if weights else {}
    else:
        count, variance = ("0", "0") if fields else rows.split()
        weight = weights[0] if weights else int(count)
        fields |= {"value": 0, "rows": int(count), "weight": weight, "variance": float(variance)}
    return decode_summary(classes, fields)


def _padded(numbers: list[Any], classes: int) -> list[Any]:
    return numbers + [0] * (classes - len(numbers))
