"""`dtree-rules tidy`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

import dtree_rules as dt
from dtree_rules.cli import options, outputs
from dtree_rules.cli.console import results


@options.reads_tables
def run(
    context: Context,
    model: options.ModelFile,
    file: options.TableFile,
    out: Annotated[
        list[Path] | None, Option("-o", "--out", metavar="OUT", help="A .json or .txt to write.")
    ] = None,
) -> None:
    """Shorten a model's thresholds without moving any row of its training table."""
    from dtree_rules.tables import open_file

    outputs.check(out or [], [model, file], [".json", ".txt"])
    tidied = dt.tidy(options.read_model(model), open_file(file, **options.reading(context)))
    if out:
        outputs.write(tidied, out, {"style": "rules"})
    else:
        results().write(dt.to_text(tidied))
