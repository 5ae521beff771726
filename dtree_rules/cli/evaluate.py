"""`dtree-rules evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

import dtree_rules as dt
from dtree_rules.cli import options, outputs, report
from dtree_rules.notices import progress


@options.reads_tables
def run(
    context: Context,
    model: options.ModelFile,
    file: options.TableFile,
    target: Annotated[
        str | None,
        Option("--target", "-t", metavar="COL", help="The true answers, if the name has changed."),
    ] = None,
    out: Annotated[
        Path | None, Option("-o", "--out", metavar="OUT", help="A .html report to write too.")
    ] = None,
    everything: options.Everything = False,
    json: options.Json = False,
) -> None:
    """Score a model on a table, and flag the rules that have drifted or never fire."""
    from dtree_rules.tables import open_file

    pages = [out] if out else []
    outputs.check(pages, [model, file], [".html"])
    fitted = options.read_model(model)
    progress("Reading")
    evaluation = dt.evaluate(fitted, open_file(file, **options.reading(context)), target)
    outputs.write(fitted, pages, {"evaluation": evaluation})
    report.show(evaluation.to_text() if everything and not json else evaluation, as_json=json)
