"""`dtree-rules convert`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Context

import dtree_rules as dt
from dtree_rules.cli import options
from dtree_rules.cli.compile import deliver
from dtree_rules.cli.options import grouped

_UNSAID = "What the file does not say"


def run(
    context: Context,
    file: Annotated[Path, Argument(metavar="FILE", help="A model saved as text or JSON.")],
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
    dialect: options.Dialect = None,
    label: options.Label = None,
    show_depth: options.ShowDepth = None,
    check: options.Check = False,
) -> None:
    """Write a LightGBM or XGBoost model as code or text. Without -o, print its rules."""
    read = partial(
        dt.convert,
        file,
        columns=None if columns is None else options.names(columns),
        target=target,
        classes=None if classes is None else options.names(classes),
        missing=missing,
    )
    deliver(context, file, out, read)
