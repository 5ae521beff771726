"""`dtree-rules learn`."""

from typing import Annotated, Any, Literal

from typer import Context, Option

import dtree_rules as dt
from dtree_rules.cli import options, outputs
from dtree_rules.cli.console import results
from dtree_rules.cli.options import grouped
from dtree_rules.compiler.words import plural
from dtree_rules.errors import DtreeError
from dtree_rules.model.schema import Task
from dtree_rules.notices import log, progress

_COLUMNS, _GROWING = "Columns", "Growing"
_MOST_RULES_BESIDE_FILES = 50
_PASSED_ON = (
    *("task", "weights", "threads", "criterion"),
    *("max_depth", "max_leaves", "min_samples_split", "min_samples_leaf", "min_gain"),
)
Names = list[str] | None


def run(
    context: Context,
    file: options.TableFile,
    target: Annotated[str, Option("--target", "-t", metavar="COL", help="The column to predict.")],
    method: Annotated[Literal["id3", "c45", "cart"], Option(help="The learner.")] = "cart",
    task: Annotated[Task | None, Option(help="By default, told from the target.")] = None,
    ignore: Annotated[Names, grouped(_COLUMNS, "Leave these out.", metavar="A,B")] = None,
    categorical: Annotated[
        Names, grouped(_COLUMNS, "These hold codes, not quantities.", metavar="A,B")
    ] = None,
    weights: Annotated[str | None, grouped(_COLUMNS, "The rows' weights.", metavar="COL")] = None,
    balanced: Annotated[bool, grouped(_GROWING, "Weigh all classes alike.", "--balanced")] = False,
    criterion: Annotated[
        str | None, grouped(_GROWING, "For cart: gini, entropy, gain_ratio or variance.")
    ] = None,
    max_depth: Annotated[int | None, grouped(_GROWING, "The most splits on a path.")] = None,
    max_leaves: Annotated[int | None, grouped(_GROWING, "The most rules.")] = None,
    min_samples_split: Annotated[int | None, grouped(_GROWING, "The fewest rows to split.")] = None,
    min_samples_leaf: Annotated[int | None, grouped(_GROWING, "The fewest rows a rule.")] = None,
    min_gain: Annotated[float | None, grouped(_GROWING, "The least gain of a split.")] = None,
    threads: Annotated[int | None, grouped(_GROWING, "By default, one a core.")] = None,
    out: options.Outputs = None,
    style: options.Style = "rules",
    output: options.Returns = "label",
    signature: options.Takes = "row",
    name: options.FunctionName = "predict",
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    quote: options.Quote = None,
    skip: options.Skip = None,
    decimal: options.Decimal = None,
    missing: options.Missing = None,
) -> None:
    """Learn rules from a table, print them, and write the model as code or JSON."""
    outputs.check(out or [], [file])
    if criterion and method != "cart":
        raise DtreeError(f"--criterion is for --method cart; {method} has its own.")
    given = context.params
    settings: dict[str, Any] = {key: given[key] for key in _PASSED_ON if given[key] is not None}
    if balanced:
        settings["class_weight"] = "balanced"

    progress("Reading")
    table = dt.read_table(
        file,
        ignore=options.names(*ignore or []),
        categorical=options.names(*categorical or []),
        **options.reading(context),
    )
    progress("Learning")
    model = getattr(dt, method)(table, target, **settings)
    leaves = dt.leaf_count(model)
    rows = plural(model.root.summary.rows, "row")
    log.info("Learned a %s tree from %s. Leaves: %d.", model.schema.task, rows, leaves)
    outputs.write(model, out or [], given)
    if not out or leaves <= _MOST_RULES_BESIDE_FILES:
        text = dt.to_text(model, style=style)
        results().write(text)
