"""Values that put a column's tests to the proof, as a user's rows would hold them."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import count, islice
from math import inf, nan, nextafter
from typing import Any

from dtree_rules.model.conditions import AtMost, Condition, HasWord
from dtree_rules.model.schema import Feature, Label
from dtree_rules.model.spans import Span
from dtree_rules.model.times import as_moment, first_after

GAPS = (None, nan)
MOST_CHOICES = 8


def inside(feature: Feature, span: Span) -> list[Any]:
    """Cells within the span, from its lower edge to its upper. Odd ones only if no others fit."""
    if not span.has_values:
        return list(GAPS) * span.missing
    if feature.kind == "text":
        texts = _texts([(test.word, negated) for test, negated in span.words])
        return [x for x in texts if all(test.passes(x) != lacks for test, lacks in span.words)]
    if feature.kind == "category":
        if span.only:
            return list(feature.spellings(span.only))
        known = (label for label in feature.categories if label not in span.never)
        return list(islice(known, MOST_CHOICES)) or [unseen(feature)]
    ends = [_above(feature, span.above)] if span.above > -inf else []
    ends += [_at_most(feature, span.at_most)] if span.at_most < inf else []
    return ends or [_above(feature, 0) if feature.clock else feature.median or 0.0]


def edges(feature: Feature, tested: Sequence[Condition]) -> list[Any]:
    """The cells at which these conditions on the column can change their minds, and odd ones."""
    if feature.kind == "category":
        return [*feature.spellings(feature.codes), unseen(feature), *GAPS, *feature.markers]
    if feature.kind == "text":
        words = [(c.test.word, c.negated) for c in tested if isinstance(c.test, HasWord)]
        return [*_texts(list(dict.fromkeys(words))), "", *GAPS]
    bounds = sorted({c.test.bound for c in tested if isinstance(c.test, AtMost)})
    found = [side(feature, bound) for side in (_at_most, _above) for bound in bounds]
    found += [cell_of(feature, float(marker)) for marker in feature.markers]
    if feature.clock:
        return [*found, *map(str, found), *GAPS]
    return [*found, *(nextafter(bound, -inf) for bound in bounds), 0, *GAPS, inf, -inf]


def unseen(feature: Feature) -> Label:
    """A category that the column does not have."""
    if feature.categories in ((True,), (False,)) and isinstance(feature.categories[0], bool):
        return not feature.categories[0]
    candidates = (f"unseen {n}" if feature.takes_text else -n for n in count(1))
    return next(x for x in candidates if x not in feature.codes and x not in feature.markers)


def cell_of(feature: Feature, quantity: float, early: timedelta = timedelta()) -> Any:
    """A number as it is, or seconds as a datetime or a time."""
    if not feature.clock:
        return quantity
    moment = as_moment(quantity) - early
    if feature.clock == "time":
        return moment.time()
    return moment if feature.utc else moment.replace(tzinfo=None)


def _above(feature: Feature, bound: float) -> Any:
    return cell_of(feature, first_after(bound)) if feature.clock else nextafter(bound, inf)


def _at_most(feature: Feature, bound: float) -> Any:
    return cell_of(feature, first_after(bound), timedelta.resolution) if feature.clock else bound


def _texts(words: Sequence[tuple[str, bool]]) -> list[str]:
    wanted = [word for word, is_absent in words if not is_absent]
    fitting = [" ".join(wanted), ",".join(wanted).upper(), "".join(wanted), "纹".join(wanted)]
    near = [f"{fitting[0]} {word}{end}" for word, _ in words for end in ("", "s", "'s", "é")]
    return [*fitting, *near]
