"""`dtree-rules explain`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Context, Option

import dtree_rules as dt
from dtree_rules.cli import options, report


@options.reads_tables
def run(
    context: Context,
    model: options.ModelFile,
    values: Annotated[
        list[str] | None,
        Argument(metavar="COL=VALUE...", help="The row. Nothing after = is a missing value."),
    ] = None,
    file: Annotated[
        Path | None, Option("--file", "-f", metavar="FILE", help="A table to take the row from.")
    ] = None,
    row: Annotated[
        int | None, Option("--row", "-r", min=1, help="Which of its rows; the first is 1.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Say why a row gets its answer, and what would change it.

    With both a file and pairs, the pairs replace the row's own values.
    """
    from dtree_rules.analysis.explain.rows import row_of_pairs, row_of_table

    if (file is None) != (row is None):
        raise BadParameter("--file and --row go together.")
    fitted = options.read_model(model)
    given: dict[Any, Any] = {}
    if file and row:
        from dtree_rules.tables import open_file

        given = row_of_table(fitted, open_file(file, **options.reading(context)), row)
    report.show(dt.explain(fitted, given | row_of_pairs(fitted, values or [])), as_json=json)
