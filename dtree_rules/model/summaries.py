"""What a node remembers of its training rows."""

from collections.abc import Sequence
from functools import reduce
from math import fsum
from operator import add
from typing import cast

from attrs import Factory, field, frozen

from dtree_rules.model.schema import Label, Schema


@frozen
class ClassCounts:
    """Real rows of each class, in the order of `Schema.classes`, and the weights that vote."""

    counts: tuple[int, ...]
    weights: tuple[float, ...] = field(default=Factory(lambda self: self.counts, takes_self=True))
    counted: bool = field(default=True, kw_only=True)
    """False if nobody knows how many rows came here, as after an edit. The counts are then 0."""

    @property
    def rows(self) -> int:
        return sum(self.counts)

    @property
    def winner(self) -> int:
        return self.weights.index(max(self.weights))

    @property
    def shares(self) -> tuple[float, ...]:
        total = reduce(add, self.weights)  # left to right, as prediction adds them
        return tuple(weight / total for weight in self.weights)

    @property
    def outputs(self) -> tuple[float, ...]:
        """What an ensemble averages."""
        return self.shares

    @property
    def confidence(self) -> float:
        """The share of real rows that the winner gets right; with no rows, its share of votes."""
        return self.counts[self.winner] / self.rows if self.rows else self.shares[self.winner]


@frozen
class Mean:
    value: float
    rows: int
    weight: float
    variance: float
    counted: bool = field(default=True, kw_only=True)

    @property
    def outputs(self) -> tuple[float, ...]:
        return (self.value,)


Summary = ClassCounts | Mean


def answer(schema: Schema, summary: Summary) -> Label:
    return summary.value if isinstance(summary, Mean) else schema.classes[summary.winner]


def uncounted(schema: Schema, label: Label) -> Summary:
    """An answer that no counts stand behind. Its class has the whole vote."""
    if schema.classes:
        return _bare_vote(schema.classes.index(label), len(schema.classes))
    return Mean(float(label), 0, 0.0, 0.0, counted=False)


def _bare_vote(winner: int, classes: int) -> ClassCounts:
    votes = tuple([float(place == winner) for place in range(classes)])
    return ClassCounts((0,) * classes, votes, counted=False)


def _without_counts(summary: Summary) -> Summary:
    if not summary.counted:
        return summary
    if isinstance(summary, Mean):
        return Mean(summary.value, 0, 0.0, 0.0, counted=False)
    return _bare_vote(summary.winner, len(summary.counts))


def pooled(summaries: Sequence[Summary]) -> Summary:
    """The summary of all their rows together. Those without rows count only if all are so.

    If one part is uncounted then so is the whole.
    """
    counted = all(summary.counted for summary in summaries)
    summaries = summaries if counted else list(map(_without_counts, summaries))
    parts = [summary for summary in summaries if summary.rows] or summaries
    if isinstance(parts[0], ClassCounts):
        tallies = cast(Sequence[ClassCounts], parts)
        counts = zip(*(tally.counts for tally in tallies), strict=True)
        weights = zip(*(tally.weights for tally in tallies), strict=True)
        return ClassCounts(tuple(map(sum, counts)), tuple(map(fsum, weights)), counted=counted)
    means = cast(Sequence[Mean], parts)
    weight, first = fsum(mean.weight for mean in means), means[0].value
    shares = [(mean.weight / weight if weight else 1 / len(means), mean) for mean in means]
    value = first + fsum(share * (mean.value - first) for share, mean in shares)
    variance = fsum(share * (mean.variance + (mean.value - value) ** 2) for share, mean in shares)
    return Mean(
        value, sum(mean.rows for mean in means), weight, variance * counted, counted=counted
    )
