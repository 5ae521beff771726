"""`dtree-rules diff` and `dtree-rules equivalent`. Their exit statuses are those of diff(1)."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

import dtree_rules as dt
from dtree_rules.cli import options, report
from dtree_rules.model.ensemble import one_tree
from dtree_rules.model.tree import Tree

Old = Annotated[Path, Argument(metavar="OLD", help="A saved tree or decision list.")]
New = Annotated[Path, Argument(metavar="NEW", help="Another.")]
Tolerance = Annotated[float, Option(help="Predicted numbers this close count as the same.")]


@options.reads_tables
def run(
    context: Context,
    old: Old,
    new: New,
    file: Annotated[
        Path | None, Argument(metavar="FILE", help="A table whose changed rows to count.")
    ] = None,
    tolerance: Tolerance = 0.0,
    everything: options.Everything = False,
    json: options.Json = False,
) -> int:
    """Show exactly where two models differ. Exits with 0 if nowhere, 1 if they do, 2 on error."""
    models, table = _trees("diff", old, new), None
    if file:
        from dtree_rules.tables import open_file

        table = open_file(file, **options.reading(context))
    changes = dt.diff(*models, table, tolerance=tolerance)
    report.show(changes.to_text() if everything and not json else changes, as_json=json)
    return int(bool(changes))


def equivalent(old: Old, new: New, tolerance: Tolerance = 0.0) -> int:
    """Say whether two models always agree. Exits with 0 if so, 1 if not, 2 on error."""
    is_same = dt.equivalent(*_trees("equivalent", old, new), tolerance=tolerance)
    report.show("Equivalent." if is_same else "Not equivalent. `dtree-rules diff` shows where.")
    return int(not is_same)


def _trees(job: str, old: Path, new: Path) -> tuple[Tree, Tree]:
    return one_tree(options.read_model(old), job), one_tree(options.read_model(new), job)
