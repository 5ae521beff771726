"""A Hypothesis strategy for testing code that embeds a model. Needs the `testing` extra."""

from collections import defaultdict
from functools import cache
from itertools import chain
from typing import Any

from dtree_rules.analysis import cells
from dtree_rules.analysis.probes import Probe, Prober
from dtree_rules.model.conditions import Condition
from dtree_rules.model.ensemble import Model, trees_of
from dtree_rules.model.schema import Feature, Name
from dtree_rules.model.tree import conditions

try:
    from hypothesis import strategies as st
except ImportError as error:
    raise ImportError("This needs Hypothesis: pip install 'dtree-rules[testing]'") from error


def rows(model: Model) -> st.SearchStrategy[dict[Name, Any]]:
    """Rows that aim at each rule: on and beside its thresholds, with gaps and unseen categories."""
    trees, features, tested = trees_of(model), model.schema.by_name, defaultdict(list)
    for condition in chain.from_iterable(map(conditions, trees)):
        tested[condition.feature].append(condition)
    anything = {name: _values(feature, tested[name]) for name, feature in features.items()}

    @cache
    def probes(number: int) -> list[Probe]:
        return list(Prober(trees[number]))

    @st.composite
    def aimed(draw: st.DrawFn) -> dict[Name, Any]:
        own = probes(draw(st.integers(0, len(trees) - 1)))
        region = own[draw(st.integers(0, len(own) - 1))].region
        nudged = draw(st.sampled_from([None, *region]))  # to miss the rule, or to spell a cell anew
        row = {}
        for name, feature in features.items():
            fitting = name in region and name != nudged and cells.inside(feature, region[name])
            row[name] = draw(st.sampled_from(fitting) if fitting else anything[name])
        return row

    return aimed()


def _values(feature: Feature, tested: list[Condition]) -> st.SearchStrategy[Any]:
    edges = st.sampled_from(cells.edges(feature, tested))
    if feature.kind == "number":
        return edges | st.floats()
    if feature.clock:
        return edges | (st.datetimes() if feature.clock == "date" else st.times())
    return edges | (st.text() if feature.takes_text else st.integers())
