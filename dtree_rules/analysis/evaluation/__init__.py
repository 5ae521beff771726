"""How well a model answered a table."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from attrs import asdict, frozen

from dtree_rules.analysis.evaluation.checks import Hits, Measure, RuleCheck, check_rules
from dtree_rules.analysis.evaluation.drift import Errors
from dtree_rules.analysis.results import MOST_PRINTED, Record, Result, aligned
from dtree_rules.compiler.words import listing, percent, plural, rounded, spell, verdict
from dtree_rules.model.ensemble import Model
from dtree_rules.model.schema import Label
from dtree_rules.model.tree import Tree

MOST_CLASSES_IN_A_MATRIX = 12
UNSEEN_LABELS = "(unseen)"


class Figure(NamedTuple):
    """A score and its baseline, as people read them."""

    name: str
    value: str
    baseline: str


@frozen(kw_only=True, slots=False)
class Scores:
    """Accuracy for classes, and the others for regression."""

    accuracy: float | None = None
    r2: float | None = None
    rmse: float | None = None
    mae: float | None = None

    def known(self) -> dict[str, float]:
        found = {name: getattr(self, name) for name in _FORMS}
        return {name: value for name, value in found.items() if value is not None}


_FORMS: dict[str, tuple[str, Callable[[float], str]]] = {
    "accuracy": ("Accuracy", "{:.1%}".format),
    "r2": ("R²", "{:z.3f}".format),
    "rmse": ("RMSE", lambda value: rounded(value, 4)),
    "mae": ("MAE", lambda value: rounded(value, 4)),
}


def figures(scores: Scores, baseline: Scores) -> Iterator[Figure]:
    for key, value in scores.known().items():
        name, form = _FORMS[key]
        yield Figure(name, form(value), form(baseline.known()[key]))


@frozen
class ClassScore:
    label: Label
    rows: int
    precision: float | None
    """None if the class was never predicted."""
    recall: float | None
    """None if the class has no rows."""


@frozen(kw_only=True, slots=False, repr=False)
class Evaluation(Scores, Result):
    model: Model
    rows: int
    """The rows that have a target. All figures are of these."""
    unlabelled: int
    """The rows that have none."""
    baseline: Scores
    """Of always answering with this table's commonest class, or its mean."""
    confusion: tuple[tuple[int, ...], ...] = ()
    """True classes down and predicted ones across, then a row for labels unseen in training."""
    _tallies: tuple[Hits | Errors, ...] = ()

    @property
    def unseen(self) -> int:
        """The rows whose label is none of the model's classes. They count as wrong."""
        return sum(self.confusion[-1]) if self.confusion else 0

    @cached_property
    def classes(self) -> tuple[ClassScore, ...]:
        found, predicted = [], map(sum, zip(*self.confusion, strict=True))
        for place, (label, given) in enumerate(
            zip(self.model.schema.classes, predicted, strict=True)
        ):
            right, rows = self.confusion[place][place], sum(self.confusion[place])
            shares = (right / whole if whole else None for whole in (given, rows))
            found.append(ClassScore(label, rows, *shares))
        return tuple(found)

    @cached_property
    def rules(self) -> tuple[RuleCheck, ...]:
        """An ensemble has none."""
        return tuple(check_rules(self.model, self._tallies)) if isinstance(self.model, Tree) else ()

    @property
    def drifted(self) -> tuple[RuleCheck, ...]:
        return tuple(check for check in self.rules if check.drift)

    @property
    def never_fired(self) -> tuple[RuleCheck, ...]:
        return tuple(check for check in self.rules if not check.rows)

    def records(self) -> list[Record]:
        """One for each rule. For an ensemble, one for each class, or just the scores."""
        rules = [check.record(self.model.schema) for check in self.rules]
        return rules or list(map(asdict, self.classes)) or [dict(self.known())]

    def to_dict(self) -> Record:
        return {
            "target": self.model.schema.target,
            "rows": self.rows,
            "unlabelled": self.unlabelled,
            "unseen": self.unseen,
            **self.known(),
            "baseline": self.baseline.known(),
            "classes": list(map(asdict, self.classes)),
            "confusion": list(map(list, self.confusion)),
            "rules": self.records() if self.rules else [],
        }

    def __repr__(self) -> str:
        name, value, _ = next(figures(self, self.baseline))
        return f"<Evaluation on {plural(self.rows, 'row')}: {name} {value}>"

    def __str__(self) -> str:
        return self.to_text(MOST_PRINTED)

    def to_text(self, limit: int | None = None) -> str:
        """With more rules than `limit`, drifted ones are shown first, then the most used."""
        guess = "the commonest class" if self.confusion else "the mean"
        scores = [
            (x.name, x.value, f"({guess}: {x.baseline})") for x in figures(self, self.baseline)
        ]
        title = f"{spell(self.model.schema.target)}, on {plural(self.rows, 'row')}"
        sections = [
            [title, *aligned(scores, left=(0, 2)), *self.remarks()],
            [*aligned(self.class_table())] if self.confusion else [],
            [*self._rule_lines(limit)] if self.rules else [],
        ]
        return "\n\n".join("\n".join(lines) for lines in sections if lines)

    def remarks(self) -> Iterator[str]:
        if self.unlabelled:
            yield f"Left out for having no target: {plural(self.unlabelled, 'row')}."
        if self.unseen:
            yield f"Wrong for a label that training never saw: {plural(self.unseen, 'row')}."

    def class_table(self) -> Iterator[list[str]]:
        """A heading and a row for each class, with the confusion matrix if it is small."""
        labels = [spell(each.label) for each in self.classes]
        width = len(labels) * (len(labels) <= MOST_CLASSES_IN_A_MATRIX)
        yield ["class", "rows", "precision", "recall", *(f"as {x}" for x in labels[:width])]
        scores = [*self.classes, ClassScore("", self.unseen, None, 0.0)]
        names = [*labels, *[UNSEEN_LABELS] * bool(self.unseen)]
        for name, each, counts in zip(names, scores, self.confusion, strict=False):
            shares = ("-" if x is None else f"{x:.1%}" for x in (each.precision, each.recall))
            yield [name, f"{each.rows:,}", *shares, *(f"{count:,}" for count in counts[:width])]

    def _rule_lines(self, limit: int | None) -> Iterator[str]:
        chosen = sorted(self.rules, key=lambda check: (not check.drift, -check.rows))[:limit]
        quality = "precision" if self.confusion else "RMSE"
        rows = [["rule", "answer", "rows", "coverage", "", "was", quality, "", "was", ""]]
        for check in sorted(chosen, key=lambda check: check.rule.number):
            answer = verdict(self.model.schema, check.rule.summary)
            lead = [str(check.rule.number), answer, f"{check.rows:,}"]
            rows.append([*lead, *measure_cells(check), ", ".join(check.flags)])
        yield from aligned(rows, left=(1, 4, 7, 9))
        if len(chosen) < len(self.rules):
            yield f"  ... and {len(self.rules) - len(chosen):,} more"
        yield ""
        yield from self.verdicts()

    def verdicts(self) -> Iterator[str]:
        if self.drifted:
            yield f"Drifted since training: {_numbers(self.drifted)}."
        elif any(check.rule.support for check in self.rules):
            yield "No rule has drifted since training."
        elif self.rules:
            yield "The model has no training counts to compare with."
        if self.never_fired:
            yield f"Never fired: {_numbers(self.never_fired)}."


def measure_cells(check: RuleCheck) -> list[str]:
    """Coverage, then precision or error: each now, as an interval, and in training."""

    def cells(measure: Measure, form: Callable[[float], str]) -> list[str]:
        now, was = ("-" if x is None else form(x) for x in (measure.value, measure.training))
        low, high = map(form, measure.interval or (0, 0))
        return [now, f"({low.rstrip('%')}-{high})" if measure.interval else "", was]

    found = cells(check.coverage, lambda share: f"{share:.{1 + (0 < share < 0.01)}%}")
    found += cells(check.precision, percent) if check.precision else []
    return found + (cells(check.rmse, lambda value: rounded(value, 3)) if check.rmse else [])


def _numbers(checks: tuple[RuleCheck, ...]) -> str:
    numbers = [str(check.rule.number) for check in checks[:10]]
    numbers += [f"{len(checks) - 10:,} more"] * (len(checks) > 10)
    return f"rule{'s' * (len(checks) > 1)} {listing(numbers)}"
