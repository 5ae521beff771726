"""How well a model answered a table."""

from functools import cached_property

from attrs import asdict, fields_dict, frozen

from dtree_rules.analysis.evaluation import wording
from dtree_rules.analysis.evaluation.checks import Hits, RuleCheck, check_rules
from dtree_rules.analysis.evaluation.drift import Errors
from dtree_rules.analysis.results import MOST_PRINTED, Record, Result
from dtree_rules.compiler.words import plural
from dtree_rules.model.ensemble import Model
from dtree_rules.model.schema import Label
from dtree_rules.model.tree import Tree


@frozen(kw_only=True, slots=False)
class Scores:
    """Accuracy for classes, and the others for regression."""

    accuracy: float | None = None
    r2: float | None = None
    rmse: float | None = None
    mae: float | None = None

    def known(self) -> dict[str, float]:
        found = {name: getattr(self, name) for name in fields_dict(Scores)}
        return {name: value for name, value in found.items() if value is not None}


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
        found, predicted = [], list(map(sum, zip(*self.confusion, strict=True)))
        for place, label in enumerate(self.model.schema.classes):
            right, rows = self.confusion[place][place], sum(self.confusion[place])
            shares = (right / whole if whole else None for whole in (predicted[place], rows))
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
        name, value, _ = next(wording.figures(self, self.baseline))
        return f"<Evaluation on {plural(self.rows, 'row')}: {name} {value}>"

    def __str__(self) -> str:
        return self.to_text(MOST_PRINTED)

    def to_text(self, limit: int | None = None) -> str:
        """With more rules than `limit`, drifted ones are shown first, then the most used."""
        return wording.text(self, limit)
