"""`dtree-rules predict`."""

import csv
from collections.abc import Container
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

import dtree_rules as dt
from dtree_rules.cli import options, outputs
from dtree_rules.cli.console import results
from dtree_rules.notices import log, progress
from dtree_rules.writing import replacing


@options.reads_tables
def run(
    context: Context,
    model: options.ModelFile,
    file: options.TableFile,
    out: Annotated[
        Path | None, Option("-o", "--out", metavar="OUT", help="A .csv file to write instead.")
    ] = None,
) -> None:
    """Print a table as CSV, with each row's prediction, its probability and the rule's number."""
    from dtree_rules.tables import open_file

    outputs.check([out] if out else [], [model, file], [".csv"])
    fitted = options.read_model(model)
    progress("Reading")
    table = open_file(file, **options.reading(context))
    progress("Predicting")
    added = {"prediction": list(map(_never_a_formula, dt.predict(fitted, table).tolist()))}
    if fitted.schema.classes:
        added["probability"] = dt.predict_proba(fitted, table).max(axis=1).tolist()
    if isinstance(fitted, dt.Tree):
        added["rule"] = dt.predict_rule(fitted, table).tolist()

    cells = table.reader.cells
    with replacing(out) if out else nullcontext(results()) as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow([*cells.fields, *(_unused(name, cells.fields) for name in added)])
        answers = zip(*added.values(), strict=True)
        writer.writerows(row + answer for row, answer in zip(cells, answers, strict=True))
    if out:
        log.info("Wrote %s.", out)


def _never_a_formula(label: Any) -> Any:
    """A spreadsheet takes an apostrophe to mean that a cell is text."""
    is_risky = isinstance(label, str) and label.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{label}" if is_risky else label


def _unused(name: str, taken: Container[Any]) -> str:
    while name in taken:
        name += "_"
    return name
