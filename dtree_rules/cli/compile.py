"""`dtree-rules compile`."""

from typer import Context

from dtree_rules.cli import methods, options, outputs
from dtree_rules.cli.console import results
from dtree_rules.compiler.text import to_text
from dtree_rules.model.storage import load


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
) -> None:
    """Write a saved model as code or text. Without -o, print its rules."""
    outputs.check(out or [], [model])
    outputs.require_dialect(out or [], dialect)
    loaded = methods.rewritten(load(model), rewrite)
    if out:
        outputs.write(loaded, out, context.params)
    else:
        results().write(to_text(loaded, style=style))
