"""`dtree-rules convert`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context

import dtree_rules as dt
from dtree_rules.cli import options, outputs
from dtree_rules.cli.console import results
from dtree_rules.cli.options import grouped

_UNSAID = "What the file does not say"


def run(
    context: Context,
    file: Annotated[Path, Argument(metavar="FILE", help="LightGBM's text or XGBoost's JSON.")],
    columns: Annotated[
        str | None, grouped(_UNSAID, "The names of the columns, in order.", metavar="A,B")
    ] = None,
    target: Annotated[str, grouped(_UNSAID, "The name of what is predicted.")] = "target",
    classes: Annotated[
        str | None, grouped(_UNSAID, "The labels of classes 0, 1 and so on.", metavar="A,B")
    ] = None,
    missing: Annotated[
        float | None, grouped(_UNSAID, "The number that XGBoost was told is missing.")
    ] = None,
    out: options.Outputs = None,
    style: options.Style = "rules",
    output: options.Returns = "label",
    signature: options.Takes = "row",
    name: options.FunctionName = "predict",
    show_depth: options.ShowDepth = None,
) -> None:
    """Write a LightGBM or XGBoost model as code or text. Without -o, print its rules."""
    outputs.check(out or [], [file])
    model = dt.convert(
        file,
        columns=None if columns is None else options.names(columns),
        target=target,
        classes=None if classes is None else options.names(classes),
        missing=missing,
    )
    if out:
        outputs.write(model, out, context.params)
    else:
        results().write(dt.to_text(model, style=style))
