"""`dtree-rules verify`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

import dtree_rules as dt
from dtree_rules.cli import options
from dtree_rules.cli.console import results
from dtree_rules.compiler.plan import Output


@options.reads_tables
def run(
    context: Context,
    model: options.ModelFile,
    file: Annotated[Path, Argument(metavar="FILE", help="A generated .py or .sql file.")],
    data: Annotated[Path | None, Option(metavar="TABLE", help="More rows to compare on.")] = None,
    output: Annotated[
        Output | None, Option(help="What the code returns, if it does not say.")
    ] = None,
    name: Annotated[str | None, Option(help="The function, if there are several.")] = None,
    dialect: options.Dialect = None,
) -> None:
    """Check that code gives the model's answers, or exit with 1. This runs the code in FILE."""
    from dtree_rules.tables import open_file

    loaded = options.read_model(model)
    table = data and open_file(data, **options.reading(context))
    found = dt.verify(loaded, file, table, output=output, name=name, dialect=dialect)
    print(found, file=results())
    raise Exit(0 if found else 1)
