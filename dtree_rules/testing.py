"""A Hypothesis strategy for testing code that embeds a model. Needs the `testing` extra."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from itertools import chain, count
from math import inf, nan, nextafter
from typing import Any

from hypothesis import strategies as st

from dtree_rules.model.conditions import AtMost, Condition, HasWord
from dtree_rules.model.ensemble import Model, trees_of
from dtree_rules.model.rules import to_rules
from dtree_rules.model.schema import Feature, Name
from dtree_rules.model.times import as_moment, first_after
from dtree_rules.model.tree import conditions


def rows(model: Model) -> st.SearchStrategy[dict[Name, Any]]:
    """Rows that aim at each rule: on and beside its thresholds, with gaps and unseen categories."""
    tested = defaultdict(list)
    for condition in chain.from_iterable(map(conditions, trees_of(model))):
        tested[condition.feature].append(condition)
    features = model.schema.by_name
    anything = {name: _values(feature, tested[name]) for name, feature in features.items()}
    rules = [rule for tree in trees_of(model) for rule in to_rules(tree)]

    @st.composite
    def aimed(draw: st.DrawFn) -> dict[Name, Any]:
        rule = rules[draw(st.integers(0, len(rules) - 1))]
        row = {}
        for name, feature in features.items():
            asked = [condition for condition in rule.conditions if condition.feature == name]
            fitting = [
                value
                for value in (_edges(feature, asked) if asked else [])
                if all(condition.holds({name: feature.read(value)}) for condition in asked)
            ]
            row[name] = draw(st.sampled_from(fitting) if fitting else anything[name])
        is_nudged = draw(st.booleans())
        if is_nudged and rule.conditions:  # just miss the rule, or just make it
            name = draw(st.sampled_from(rule.conditions)).feature
            row[name] = draw(st.sampled_from(_edges(features[name], rule.conditions)))
        return row

    return aimed()


def _values(feature: Feature, tested: list[Condition]) -> st.SearchStrategy[Any]:
    edges = st.sampled_from(_edges(feature, tested))
    if feature.kind == "number":
        return edges | st.floats()
    if feature.clock:
        return edges | (st.datetimes() if feature.clock == "date" else st.times())
    return edges | (st.text() if feature.takes_text else st.integers())


def _edges(feature: Feature, tested: Sequence[Condition]) -> list[Any]:
    """The values at which these conditions can change their minds."""
    if feature.kind == "category":
        candidates = (f"unseen {n}" if feature.takes_text else -n for n in count(1))
        unseen = next(each for each in candidates if each not in feature.codes)
        return [*feature.spellings(feature.codes), unseen, None, nan]
    own = [condition for condition in tested if condition.feature == feature.name]
    if feature.kind == "text":
        words = [(c.test.word, c.negated) for c in own if isinstance(c.test, HasWord)]
        wanted = [word for word, negated in words if not negated]
        fitting = [" ".join(wanted), ",".join(wanted).upper(), "".join(wanted), "纹".join(wanted)]
        near = [f"{fitting[0]} {word}{end}" for word, _ in words for end in ("", "s", "'s", "é")]
        return [*fitting, *near, "", None, nan]
    bounds = sorted({c.test.bound for c in own if isinstance(c.test, AtMost)})
    if feature.clock:
        moments = [as_moment(first_after(bound)).replace(tzinfo=None) for bound in bounds]
        moments += [moment - timedelta(microseconds=1) for moment in moments]
        found = moments if feature.clock == "date" else [moment.time() for moment in moments]
        return [*found, *map(str, found), None, nan]
    beside = [nextafter(bound, towards) for bound in bounds for towards in (inf, -inf)]
    return [*bounds, *beside, 0, None, nan, inf, -inf]
