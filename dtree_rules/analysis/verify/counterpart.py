"""Whatever a model is checked against, behind one way of asking it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from attrs import frozen

from dtree_rules.analysis.verify.rows import Row, filler, oddity
from dtree_rules.compiler.plan import Output
from dtree_rules.model.ensemble import Model
from dtree_rules.model.schema import Label, Name, Schema


class Rejected(NamedTuple):
    """The counterpart does not take such a row, so the row proves nothing."""

    reason: str


Reply = Mapping[Output, Any] | Rejected | Exception
"""The `proba` of a reply maps the positions of classes to their shares."""


@frozen
class Counterpart:
    ask: Callable[[Sequence[Row]], Sequence[Reply]]
    outputs: tuple[Output, ...]
    tolerance: float = 0.0
    """How far numbers may differ, as a share of their size."""
    strangers: Sequence[Label] = ()
    """Labels that it names and the model does not."""
    edit: str | None = None
    """A change in its code that rows may be too coarse to show."""


def oddities(schema: Schema, row: Row) -> list[tuple[Name, str]]:
    found = ((name, oddity(schema.by_name[name], cell)) for name, cell in row.items())
    return [(name, reason) for name, reason in found if reason]


def of_function(
    model: Model, function: Callable[[Row], Any], output: Output, *, may_reject: bool
) -> Callable[[Sequence[Row]], Sequence[Reply]]:
    """An error counts as a wrong answer, unless the function `may_reject` odd rows."""
    fillers = {feature.name: filler(feature) for feature in model.schema.features}

    def reply(row: Row) -> Reply:
        try:
            result = function(fillers | row)
            return {output: dict(enumerate(result)) if output == "proba" else result}
        except Exception as error:  # noqa: BLE001 - it is the user's code
            odd = oddities(model.schema, row) if may_reject else []
            return Rejected(odd[0][1]) if odd else error.with_traceback(None)

    return lambda rows: list(map(reply, rows))
