"""What the commands say about a model."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import dtree_rules as dt
from dtree_rules.cli.console import results
from dtree_rules.compiler.words import listing, plural, spell
from dtree_rules.model.ensemble import Ensemble, Model
from dtree_rules.model.nodes import Leaf
from dtree_rules.model.summaries import answer
from dtree_rules.model.tree import leaf_count, walk

if TYPE_CHECKING:
    from dtree_rules.analysis.results import Result
    from dtree_rules.learning.held_out import Estimate


def show(result: "Result | str", *, as_json: bool = False) -> None:
    results().write(result.to_json() if as_json and not isinstance(result, str) else f"{result}\n")


def size(model: Model) -> str:
    if isinstance(model, Ensemble):
        return plural(len(model.trees), "tree")
    leaves = leaf_count(model)
    if model.ordered:
        return f"a list of {plural(leaves, 'rule')}"
    return f"a tree of {leaves:,} {'leaf' if leaves == 1 else 'leaves'}"


def importances(model: Model) -> Iterator[str]:
    shares = sorted(dt.feature_importances(model).items(), key=lambda pair: -pair[1])
    yield "Importance, as a share of the impurity removed"
    yield from (f"{share:6.1%}  {spell(name)}" for name, share in shares if share)


def lines(model: Model, estimate: "Estimate | None", *, is_balanced: bool) -> Iterator[str]:
    schema = model.schema
    if estimate and schema.classes:
        yield (
            f"Held-out accuracy: {estimate.score:.1%} ({estimate.method}). "
            f"Baseline, the majority class: {estimate.baseline:.1%}."
        )
    elif estimate:
        yield (
            f"Held-out R²: {estimate.score:z.3f} ({estimate.method}). "
            f"Baseline, the mean: {estimate.baseline:z.3f}."
        )
    if not isinstance(model, Ensemble):
        given = {answer(schema, node.summary) for node in walk(model) if isinstance(node, Leaf)}
        if never := [spell(label) for label in schema.classes if label not in given]:
            hint = "" if is_balanced else " With --balanced, rare classes weigh more."
            yield f"Never predicted: {listing(never)}.{hint}"
