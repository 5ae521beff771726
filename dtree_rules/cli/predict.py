"""`dtree-rules predict`."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

import dtree_rules as dt
from dtree_rules.cli import options, outputs
from dtree_rules.cli.console import results
from dtree_rules.compiler.words import plural
from dtree_rules.model.ensemble import Model
from dtree_rules.notices import log, progress
from dtree_rules.writing import replacing

if TYPE_CHECKING:
    from dtree_rules.tables.annotated import Added
    from dtree_rules.tables.files import OpenFile


@options.reads_tables
def run(
    context: Context,
    model: options.ModelFile,
    file: options.TableFile,
    out: Annotated[
        Path | None,
        Option("-o", "--out", metavar="OUT", help="A .csv or .parquet file to write instead."),
    ] = None,
) -> None:
    """Print a table as CSV, with each row's prediction, its probability and the rule's number."""
    from dtree_rules.tables import open_file
    from dtree_rules.tables.annotated import write_annotated

    outputs.check([out] if out else [], [model, file], [".csv", ".parquet"])
    fitted = options.read_model(model)
    progress("Reading")
    with ExitStack() as stack:
        rows = write_annotated(
            open_file(file, **options.reading(context)),
            partial(_answers, fitted),
            lambda: (stack.enter_context(replacing(out)) if out else results()).buffer,
            as_parquet=bool(out and out.suffix.lower() == ".parquet"),
        )
    if out:
        log.info("Wrote %s to %s.", plural(rows, "row"), out)


def _answers(model: Model, part: "OpenFile") -> dict[str, "Added"]:
    from dtree_rules.tables.annotated import Added

    if classes := model.schema.classes:
        shares = dt.predict_proba(model, part)
        winners, highest = shares.argmax(axis=1), shares.max(axis=1)
        if (shares == highest[:, None]).sum() > len(shares):  # rounding may have made the tie
            places = {label: place for place, label in enumerate(classes)}
            winners[:] = [places[label] for label in dt.predict(model, part).tolist()]
        added = {"prediction": Added(winners, classes), "probability": Added(highest)}
    else:
        added = {"prediction": Added(dt.predict(model, part))}
    if isinstance(model, dt.Tree):
        added["rule"] = Added(dt.predict_rule(model, part))
    return added
