"""Why a model gave one row its answer."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, overload

from attrs import frozen

from dtree_rules.analysis.explain.contributions import Contributions, contributions
from dtree_rules.analysis.explain.nearest import ways_out
from dtree_rules.analysis.results import (
    MOST_PRINTED,
    Record,
    Result,
    aligned,
    plain,
    rule_record,
    shown,
)
from dtree_rules.compiler.words import evidence, phrase, plural, spell, verdict
from dtree_rules.model.answering import Values, read_row
from dtree_rules.model.conditions import Condition
from dtree_rules.model.ensemble import Ensemble, Model, one_tree
from dtree_rules.model.nodes import When
from dtree_rules.model.rules import Rule, rule_for, to_rules
from dtree_rules.model.schema import Label, Name, Schema
from dtree_rules.model.tree import Tree


@frozen
class Miss:
    """An earlier rule, with those of its conditions that the row fails."""

    rule: Rule
    conditions: When


@frozen
class Counterfactual:
    """Change the row to meet these conditions, leave the rest alone, and `rule` answers."""

    conditions: When
    rule: Rule

    @property
    def columns(self) -> tuple[Name, ...]:
        return tuple(dict.fromkeys(condition.feature for condition in self.conditions))


@frozen(repr=False)
class Explanation(Result):
    FIELDS = ("rule", "condition", "column", "value", "holds")

    schema: Schema
    row: tuple[tuple[Name, Label | None], ...]
    """The values of the columns that the model uses, as conditions test them."""
    rule: Rule
    earlier: tuple[Miss, ...]
    """For a decision list, each rule above the one that fired."""
    counterfactuals: tuple[Counterfactual, ...]
    """The best first. There are none only if every row gets this answer."""

    @property
    def prediction(self) -> Label:
        return self.rule.prediction

    def __repr__(self) -> str:
        return f"<Explanation: {self.prediction!r}, by rule {self.rule.number}>"

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def records(self) -> list[Record]:
        values, features = dict(self.row), self.schema.by_name
        checks = [(miss.rule, each, False) for miss in self.earlier for each in miss.conditions]
        checks += [(self.rule, condition, True) for condition in self.rule.conditions]
        records = []
        for rule, condition, holds in checks:
            name, text = condition.feature, phrase(self.schema, [condition])
            cells = rule.number, text, name, plain(features[name], values[name]), holds
            records.append(dict(zip(self.FIELDS, cells, strict=True)))
        return records

    def to_dict(self) -> Record:
        ways = [
            {
                "conditions": phrase(self.schema, way.conditions),
                "columns": list(way.columns),
                "prediction": way.rule.prediction,
                "rule": way.rule.number,
            }
            for way in self.counterfactuals
        ]
        fired = rule_record(self.schema, self.rule)
        return fired | {"checks": self.records(), "counterfactuals": ways}

    def _lines(self) -> Iterator[str]:
        schema, rule = self.schema, self.rule
        answer = verdict(schema, rule.summary)
        yield f"{spell(schema.target)}: {answer}, by rule {rule.number} ({evidence(rule.summary)})"
        yield from aligned(self._checks(), left=(0, 1))
        if self.earlier:
            yield from ("", "Earlier rules need what the row does not have:")
            misses = self.earlier[:MOST_PRINTED]
            rows = ((f"{x.rule.number}.", *self._beside_values(x.conditions)) for x in misses)
            yield from aligned(rows, left=(1, 2))
            if rest := self.earlier[MOST_PRINTED:]:
                yield f"  ... and {len(rest):,} more"
        yield ""
        if not self.counterfactuals:
            yield "No change to the row gives another answer."
            return
        fewest = plural(len(self.counterfactuals[0].columns), "column")
        yield f"Changing {fewest} gives another answer:"
        yield from aligned(map(self._way, self.counterfactuals), left=(0, 1, 2))

    def _checks(self) -> Iterator[tuple[str, str]]:
        """A line for each column, or for each word of a text."""
        for name, group in groupby(self.rule.conditions, lambda condition: condition.feature):
            own, is_text = list(group), self.schema.by_name[name].kind == "text"
            first, *others = ([each] for each in own) if is_text else [own]
            yield self._beside_values(first)
            yield from ((self._beside_values(when)[0], "") for when in others)

    def _way(self, way: Counterfactual) -> tuple[str, str, str]:
        test, values = self._beside_values(way.conditions, "now ")
        answer = verdict(self.schema, way.rule.summary)
        return f"if {test}", values, f"then {answer}, by rule {way.rule.number}"

    def _beside_values(self, when: Sequence[Condition], lead: str = "") -> tuple[str, str]:
        values, features = dict(self.row), self.schema.by_name
        names = dict.fromkeys(condition.feature for condition in when)
        found = ", ".join(shown(features[name], values[name]) for name in names)
        present = [name for name in names if values[name] is not None]
        return phrase(self.schema, when, present), f"({lead}{found})"


@overload
def explain(model: Tree, row: Mapping[Any, Any]) -> Explanation: ...
@overload
def explain(model: Ensemble, row: Mapping[Any, Any]) -> Contributions: ...
def explain(model: Model, row: Mapping[Any, Any]) -> Explanation | Contributions:
    """The rule that answers a row and the fewest changes that would give another answer.

    An ensemble has no one rule, so it gives each column's contribution to the score instead.
    """
    if isinstance(model, Ensemble):
        return contributions(model, row)
    values = read_row(one_tree(model, "explain"), row)
    rule = rule_for(model, values)
    above = to_rules(model)[: rule.number - 1] if model.ordered else ()
    ways = ways_out(model, values, rule.prediction)
    return Explanation(
        model.schema,
        tuple(values.items()),
        rule,
        tuple([_miss(each, values) for each in above]),
        tuple([Counterfactual(when, rule_for(model, moved)) for when, moved in ways]),
    )


def _miss(rule: Rule, values: Values) -> Miss:
    return Miss(rule, tuple([each for each in rule.conditions if not each.holds(values)]))
