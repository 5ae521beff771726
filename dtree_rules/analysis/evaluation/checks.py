"""Each rule on a table, beside what it did in training."""

from collections.abc import Iterator, Sequence
from math import sqrt
from typing import NamedTuple

from attrs import frozen

from dtree_rules.analysis.evaluation import drift
from dtree_rules.analysis.evaluation.drift import Errors, Interval
from dtree_rules.analysis.results import Record, rule_record
from dtree_rules.model.rules import Rule, to_rules
from dtree_rules.model.schema import Schema
from dtree_rules.model.summaries import ClassCounts, Mean
from dtree_rules.model.tree import Tree

NEVER_FIRES = "never fires"


class Hits(NamedTuple):
    """A rule's rows, and how many of them it got right."""

    rows: int
    right: int


@frozen
class Measure:
    """A figure on the table with its 95% interval, and in training. Each may be unknown."""

    value: float | None
    interval: Interval | None
    training: float | None

    def record(self, name: str) -> Record:
        low, high = self.interval or (None, None)
        ends = {f"{name}_low": low, f"{name}_high": high}
        return {name: self.value, **ends, f"training_{name}": self.training}


@frozen
class RuleCheck:
    rule: Rule
    rows: int
    coverage: Measure
    precision: Measure | None
    """None for regression."""
    rmse: Measure | None
    """None for classes."""
    drift: tuple[str, ...]
    """How it has changed since training, such as "precision fell"."""

    @property
    def flags(self) -> tuple[str, ...]:
        return self.drift if self.rows else (*self.drift, NEVER_FIRES)

    def record(self, schema: Schema) -> Record:
        record = rule_record(schema, self.rule) | {"rows": self.rows}
        del record["confidence"]
        for name in ("coverage", "precision", "rmse"):
            if measure := getattr(self, name):
                record |= measure.record(name)
        return record | {"flags": ", ".join(self.flags)}


def check_rules(model: Tree, tallies: Sequence[Hits | Errors]) -> Iterator[RuleCheck]:
    rules = to_rules(model)
    total, bar = sum(tally.rows for tally in tallies), drift.bar_for(len(rules))
    # Some rules may have lost their counts to an edit, so drift is judged among the others.
    trained = sum(rule.support for rule in rules)
    counted = sum(x.rows for rule, x in zip(rules, tallies, strict=True) if rule.summary.counted)
    is_whole = trained and all(rule.summary.counted for rule in rules)
    for rule, tally in zip(rules, tallies, strict=True):
        rows, summary, length = tally.rows, rule.summary, len(rule.conditions)
        before = rule.support / trained if is_whole else None
        coverage = Measure(rows / total, drift.wilson(rows, total), before)
        flags: list[str] = []
        if summary.counted and counted and trained:
            flags += drift.of_coverage(rows, counted, rule.support, trained, bar)
        precision = rmse = None
        if isinstance(tally, Hits) and isinstance(summary, ClassCounts):
            precision = _precision(tally, summary)
            if rows and rule.support:
                flags += drift.of_precision(tally.right, rows, summary, length, bar)
        elif isinstance(tally, Errors) and isinstance(summary, Mean):
            rmse = _rmse(tally, summary)
            flags += drift.of_errors(tally, summary, length, bar)
        yield RuleCheck(rule, rows, coverage, precision, rmse, tuple(flags))


def _precision(hits: Hits, summary: ClassCounts) -> Measure:
    before = summary.confidence if summary.rows else None
    if not hits.rows:
        return Measure(None, None, before)
    return Measure(hits.right / hits.rows, drift.wilson(hits.right, hits.rows), before)


def _rmse(errors: Errors, summary: Mean) -> Measure:
    before = sqrt(summary.variance) or None
    if not errors.rows:
        return Measure(None, None, before)
    return Measure(errors.rmse, errors.interval, before)
