"""The colours of classes and of means."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dtree_rules.compiler.dot.boxes import Box
from dtree_rules.model.summaries import ClassCounts, Mean, Summary

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
INK, FAINT_INK, GREY, PALE_GREY = "#1a1a1a", "#30363c", "#8a929a", "#d3d7db"


class Colours(NamedTuple):
    """For classes, a colour by their place in the schema. For means, the ends of the scale."""

    by_class: Mapping[int, str] = {}
    low: float = 0.0
    high: float = 0.0

    def of_class(self, place: int, tally: ClassCounts) -> str:
        return self.by_class.get(place, GREY if place == tally.winner else PALE_GREY)

    def border(self, summary: Summary) -> str:
        return PALETTE[0] if isinstance(summary, Mean) else self.by_class.get(summary.winner, GREY)

    def fill(self, summary: Summary) -> str:
        if isinstance(summary, Mean):
            return shade((summary.value - self.low) / (self.high - self.low or 1))
        return _tint(self.border(summary), 0.18)


def choose_colours(root: Summary, tips: Sequence[Box]) -> Colours:
    summaries = [tip.node.summary for tip in tips]
    if isinstance(root, Mean):
        means = [summary.value for summary in summaries if isinstance(summary, Mean)]
        return Colours(low=min(means), high=max(means))
    # More colours could not be told apart, so they go to the classes given to most rows.
    answered = Counter[int]()
    for summary in summaries:
        if isinstance(summary, ClassCounts):
            answered[summary.winner] += summary.rows
    ranked = sorted(range(len(root.counts)), key=lambda i: (-answered[i], -root.counts[i]))
    return Colours(dict(zip(sorted(ranked[: len(PALETTE)]), PALETTE, strict=False)))


def shade(position: float) -> str:
    """From nearly white at 0 to the deepest blue that black can be read on at 1."""
    return _tint(PALETTE[0], 0.08 + 0.52 * position)


def _tint(colour: str, strength: float) -> str:
    return "#" + bytes(round(255 - (255 - x) * strength) for x in bytes.fromhex(colour[1:])).hex()
