"""An evaluation in words and tables, for the terminal and the page."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from dtree_rules.analysis.evaluation.checks import Measure, RuleCheck
from dtree_rules.analysis.results import aligned
from dtree_rules.compiler.words import numbered, percent, plural, rounded, spell, verdict

if TYPE_CHECKING:
    from dtree_rules.analysis.evaluation import Evaluation, Scores

MOST_CLASSES_IN_A_MATRIX = 12
MOST_RULES_NAMED = 10
Form = Callable[[float], str]
_FORMS: dict[str, tuple[str, Form]] = {
    "accuracy": ("Accuracy", "{:.1%}".format),
    "r2": ("R²", "{:z.3f}".format),
    "rmse": ("RMSE", partial(rounded, digits=4)),
    "mae": ("MAE", partial(rounded, digits=4)),
}


class Figure(NamedTuple):
    """A score and its baseline, as people read them."""

    name: str
    value: str
    baseline: str


def figures(scores: "Scores", baseline: "Scores") -> Iterator[Figure]:
    for key, value in scores.known().items():
        name, form = _FORMS[key]
        yield Figure(name, form(value), form(baseline.known()[key]))


def text(found: "Evaluation", limit: int | None) -> str:
    guess = "the commonest class" if found.confusion else "the mean"
    scores = [(x.name, x.value, f"({guess}: {x.baseline})") for x in figures(found, found.baseline)]
    lines = [f"{spell(found.model.schema.target)}, on {plural(found.rows, 'row')}"]
    lines += [*aligned(scores, left=(0, 2)), *remarks(found)]
    if found.confusion:
        lines += ["", *aligned(class_table(found))]
    if found.rules:
        lines += ["", *_rule_lines(found, limit), "", *verdicts(found)]
    return "\n".join(lines)


def remarks(found: "Evaluation") -> Iterator[str]:
    if found.unlabelled:
        yield f"Left out for having no target: {plural(found.unlabelled, 'row')}."
    if found.unseen:
        yield f"Wrong for a label that training never saw: {plural(found.unseen, 'row')}."


def class_table(found: "Evaluation") -> Iterator[list[str]]:
    """A heading and a row for each class, with the confusion matrix if it is small."""
    labels = [spell(each.label) for each in found.classes]
    width = len(labels) if len(labels) <= MOST_CLASSES_IN_A_MATRIX else 0
    yield ["class", "rows", "precision", "recall", *(f"as {x}" for x in labels[:width])]
    scores = [(spell(each.label), each.precision, each.recall) for each in found.classes]
    if found.unseen:
        scores.append(("(unseen)", None, 0.0))
    for (name, precision, recall), counts in zip(scores, found.confusion, strict=False):
        shares = ("-" if x is None else f"{x:.1%}" for x in (precision, recall))
        yield [name, f"{sum(counts):,}", *shares, *(f"{count:,}" for count in counts[:width])]


def verdicts(found: "Evaluation") -> Iterator[str]:
    uncounted = [check for check in found.rules if not check.rule.summary.counted]
    has_counts = any(check.rule.support for check in found.rules)
    if found.drifted:
        yield f"Drifted since training: {_named(found.drifted)}."
    elif has_counts:
        yield f"No {'counted rule' if uncounted else 'rule'} has drifted since training."
    elif found.rules:
        yield "The model has no training counts to compare with."
    if has_counts and uncounted:
        yield f"No training counts to compare with: {_named(uncounted)}."
    if found.never_fired:
        yield f"Never fired: {_named(found.never_fired)}."


def measure_cells(check: RuleCheck) -> list[str]:
    """Coverage, then precision or error: each now, as an interval, and in training."""
    cells = _cells(check.coverage, _small_percent)
    if check.precision:
        cells += _cells(check.precision, percent)
    if check.rmse:
        cells += _cells(check.rmse, partial(rounded, digits=3))
    return cells


def _cells(measure: Measure, form: Form) -> list[str]:
    now, was = ("-" if x is None else form(x) for x in (measure.value, measure.training))
    if not measure.interval:
        return [now, "", was]
    low, high = map(form, measure.interval)
    return [now, f"({low.rstrip('%')}-{high})", was]


def _small_percent(share: float) -> str:
    return f"{share:.2%}" if 0 < share < 0.01 else f"{share:.1%}"


def _rule_lines(found: "Evaluation", limit: int | None) -> Iterator[str]:
    chosen = sorted(found.rules, key=lambda check: (not check.drift, -check.rows))[:limit]
    quality = "precision" if found.confusion else "RMSE"
    rows = [["rule", "answer", "rows", "coverage", "", "was", quality, "", "was", ""]]
    for check in sorted(chosen, key=lambda check: check.rule.number):
        answer = verdict(found.model.schema, check.rule.summary)
        lead = [str(check.rule.number), answer, f"{check.rows:,}"]
        rows.append([*lead, *measure_cells(check), ", ".join(check.flags)])
    yield from aligned(rows, left=(1, 4, 7, 9))
    if len(chosen) < len(found.rules):
        yield f"  ... and {len(found.rules) - len(chosen):,} more"


def _named(checks: Iterable[RuleCheck]) -> str:
    return numbered("rule", [check.rule.number for check in checks], MOST_RULES_NAMED)
