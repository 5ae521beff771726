"""`dtree-rules compile`."""

from typing import Annotated

from typer import Context, Option

from dtree_rules.cli import methods, options, outputs
from dtree_rules.cli.console import results
from dtree_rules.compiler.text import to_text
from dtree_rules.errors import DtreeError


def run(
    context: Context,
    model: options.ModelFile,
    rewrite: options.Rewrite = None,
    out: options.Outputs = None,
    style: options.Style = "rules",
    output: options.Returns = "label",
    signature: options.Takes = "row",
    name: options.FunctionName = "predict",
    dialect: options.Dialect = None,
    label: options.Label = None,
    show_depth: options.ShowDepth = None,
    check: Annotated[
        bool, Option("--check", help="Write nothing, and fail if an OUT is stale or absent.")
    ] = False,
) -> None:
    """Write a saved model as code or text. Without -o, print its rules."""
    if check and not out:
        raise DtreeError("--check needs the files to check, each after -o.")
    outputs.check(out or [], [model])
    outputs.require_dialect(out or [], dialect)
    loaded = methods.rewritten(options.read_model(model), rewrite)
    if not out:
        results().write(to_text(loaded, style=style))
    elif not check:
        outputs.write(loaded, out, context.params)
    elif complaints := " ".join(outputs.stale(loaded, out, context.params)):
        raise DtreeError(f"{complaints} Run this again without --check.")
