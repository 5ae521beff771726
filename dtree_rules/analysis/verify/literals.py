"""The numbers and texts in a generated file, beside those that the model compiles to."""

from collections.abc import Sequence

from dtree_rules.analysis.verify.counterpart import Counterpart
from dtree_rules.compiler.words import spell
from dtree_rules.model.ensemble import Ensemble, Model
from dtree_rules.model.schema import Label, as_label

MOST_STRANGERS = 20
EXP_ROUNDING = 1e-12
"""Engines round `exp` in their own ways. All else in generated code is exact."""
Literals = Sequence[tuple[int, Label]]
"""Each with its line."""


def of_generated(
    model: Model, plain: Counterpart, found: Literals, fresh: Literals, *, has_trees: bool
) -> Counterpart:
    """Other trees can outvote an edited one on nearly any row, so literals must match too."""
    expected = [value for _, value in fresh]
    known = set(expected)
    new = (as_label(value) for _, value in found if value not in known)
    strangers = [label for label in dict.fromkeys(new) if label is not None][:MOST_STRANGERS]
    edit, tolerance = None, 0.0
    if isinstance(model, Ensemble):
        tolerance = EXP_ROUNDING * (model.link not in ("mean", "identity"))
        edit = _first_change(found, expected) if has_trees else None
    return Counterpart(plain.ask, plain.outputs, tolerance, strangers, edit)


def _first_change(found: Literals, expected: Sequence[Label]) -> str | None:
    for (line, value), wanted in zip(found, expected, strict=False):
        if value != wanted:
            return f"Line {line} has {spell(value)} where the model has {spell(wanted)}."
    return (
        None if len(found) == len(expected) else "The file has more or fewer tests than the model."
    )
