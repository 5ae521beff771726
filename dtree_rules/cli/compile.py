"""`dtree-rules compile`."""

from collections.abc import Callable
from pathlib import Path

from typer import Context

from dtree_rules.cli import methods, options, outputs
from dtree_rules.cli.console import results
from dtree_rules.compiler.text import to_text
from dtree_rules.errors import DtreeError
from dtree_rules.model.ensemble import Model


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
    check: options.Check = False,
) -> None:
    """Write a saved model as code or text. Without -o, print its rules."""
    deliver(context, model, out, lambda: methods.rewritten(options.read_model(model), rewrite))


def deliver(
    context: Context, source: Path, out: list[Path] | None, read: Callable[[], Model]
) -> None:
    """Print, write or check a model as the output options say. It is read once they are sound."""
    given = context.params
    if given["check"] and not out:
        raise DtreeError("--check needs the files to check, each after -o.")
    outputs.check(out or [], [source])
    outputs.require_dialect(out or [], given["dialect"])
    if not out:
        results().write(to_text(read(), style=given["style"]))
    elif not given["check"]:
        outputs.write(read(), out, given)
    elif complaints := " ".join(outputs.stale(read(), out, given)):
        raise DtreeError(f"{complaints} Run this again without --check.")
