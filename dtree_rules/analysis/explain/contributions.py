"""An ensemble's score for one row, shared out among the columns by Saabas's method.

On the row's way down each tree, every split moves the expected output from the node's to its
child's. That move is credited to the column that the split tests.
"""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from attrs import field, frozen

from dtree_rules.analysis.results import Record, Result, aligned, plain, shown
from dtree_rules.compiler.words import spell, spell_answer
from dtree_rules.model.answering import Values, classify, read_row, scores
from dtree_rules.model.ensemble import Ensemble
from dtree_rules.model.nodes import Branch, Node, children
from dtree_rules.model.rules import way_taken
from dtree_rules.model.schema import Label, Name, Schema

METHOD = "path contributions (Saabas)"


@frozen
class Score:
    """`base` and the `contributions` add up to `total`, but for rounding."""

    label: Label | None
    """The class whose score this is. None for regression."""
    base: float
    contributions: Mapping[Name, float] = field(hash=False)
    total: float


@frozen(repr=False)
class Contributions(Result):
    schema: Schema
    row: tuple[tuple[Name, Label | None], ...]
    prediction: Label
    scale: str
    """What the scores measure, such as "share" or "log-odds"."""
    scores: tuple[Score, ...]
    """One for each class, or just one for regression and for a logistic link."""

    @property
    def score(self) -> Score:
        """The predicted class's score, or the only one."""
        return next((x for x in self.scores if x.label == self.prediction), self.scores[0])

    def __repr__(self) -> str:
        return f"<Contributions to {self.prediction!r}>"

    def __str__(self) -> str:
        values, features, score = dict(self.row), self.schema.by_name, self.score
        answer = spell_answer(self.schema, self.prediction)
        subject = self.scale if score.label is None else f"{self.scale} of {spell(score.label)}"
        ranked = sorted(score.contributions.items(), key=lambda pair: -abs(pair[1]))
        rows = [
            (spell(name), f"({shown(features[name], values[name])})", amount)
            for name, amount in ranked
            if amount
        ]
        rows = [("base", "", score.base), *rows, ("total", "", score.total)]
        largest = max(abs(amount) for *_, amount in rows) or 1
        digits = max(0, 3 - Decimal(largest).adjusted())  # four figures of the largest
        cells = ((name, value, f"{amount:+z.{digits}f}") for name, value, amount in rows)
        heading = [f"{spell(self.schema.target)}: {answer}", "", f"The {subject}, by {METHOD}:"]
        return "\n".join([*heading, *aligned(cells, left=(0, 1))])

    def records(self) -> list[Record]:
        return [
            {
                "class": score.label,
                "column": name,
                "value": plain(self.schema.by_name[name], value),
                "contribution": score.contributions[name],
            }
            for score in self.scores
            for name, value in self.row
        ]

    def to_dict(self) -> Record:
        return {
            "prediction": self.prediction,
            "method": METHOD,
            "scale": self.scale,
            "scores": [{"class": x.label, "base": x.base, "total": x.total} for x in self.scores],
            "contributions": self.records(),
        }


def contributions(model: Ensemble, row: Mapping[Any, Any]) -> Contributions:
    values, classes = read_row(model, row), model.schema.classes
    totals = scores(model, values)
    bases = list(model.base) or [0.0] * len(totals)
    parts = [dict.fromkeys(values, 0.0) for _ in totals]
    weight = 1 if model.base else 1 / len(model.trees)
    for number, tree in enumerate(model.trees):
        first = number % len(totals) if model.base else 0
        for place, output in enumerate(tree.root.summary.outputs, first):
            bases[place] += weight * output
        for name, moves in _moves(tree.root, values):
            for place, move in enumerate(moves, first):
                parts[place][name] += weight * move
    labels = classes[-len(totals) :] or (None,)
    scales = {"exp": "logarithm", "logistic": "log-odds", "softmax": "score"}
    scale = scales.get(model.link, "share" if classes else "prediction")
    found = tuple(map(Score, labels, bases, parts, totals))
    return Contributions(model.schema, tuple(values.items()), classify(model, row), scale, found)


def _moves(node: Node, values: Values) -> Iterator[tuple[Name, list[float]]]:
    """Where the cases that a row meets or passes test several columns, these share alike."""
    while isinstance(node, Branch):
        place = way_taken(node, values)
        names = dict.fromkeys(c.feature for case in node.cases[: place + 1] for c in case.when)
        before, node = node.summary.outputs, children(node)[place]
        moves = [(b - a) / len(names) for a, b in zip(before, node.summary.outputs, strict=True)]
        yield from ((name, moves) for name in names)
