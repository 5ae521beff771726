"""`dtree-rules learn`."""

from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Context, Option

import dtree_rules as dt
from dtree_rules.cli import methods, options, outputs, report, summary
from dtree_rules.cli.console import results, tell
from dtree_rules.cli.options import grouped
from dtree_rules.errors import DtreeError
from dtree_rules.model.schema import Task
from dtree_rules.notices import log, progress

if TYPE_CHECKING:
    from dtree_rules.tables import Table

_COLUMNS, _GROWING, _PRUNING = "Columns", "Growing", "Pruning, for id3, c45 and cart"
_MOST_RULES_BESIDE_FILES = 50
Names = list[str] | None


@options.reads_tables
def run(
    context: Context,
    file: options.TableFile,
    target: Annotated[str, Option("--target", "-t", metavar="COL", help="The column to predict.")],
    method: Annotated[
        Literal["auto", "rules", "id3", "c45", "cart", "forest"],
        Option(help="auto is a small tuned tree, rules a short ordered list, the rest textbook."),
    ] = "auto",
    task: Annotated[Task | None, Option(help="By default, told from the target.")] = None,
    ignore: Annotated[Names, grouped(_COLUMNS, "Leave these out.", metavar="A,B")] = None,
    categorical: Annotated[
        Names, grouped(_COLUMNS, "These hold codes, not quantities.", metavar="A,B")
    ] = None,
    numeric: Annotated[
        Names, grouped(_COLUMNS, "These hold quantities, not codes.", metavar="A,B")
    ] = None,
    ordered: Annotated[
        Names, grouped(_COLUMNS, "Categories from low to high. Repeatable.", metavar="COL=A,B")
    ] = None,
    exact: Annotated[Names, grouped(_COLUMNS, "In these, Red is not red.", metavar="A,B")] = None,
    caseless: Annotated[Names, grouped(_COLUMNS, "In these, even M is m.", metavar="A,B")] = None,
    text: Annotated[Names, grouped(_COLUMNS, "Test these for words.", metavar="A,B")] = None,
    max_words: Annotated[int | None, grouped(_COLUMNS, "Words to try in a text: 2000.")] = None,
    stop_words: Annotated[
        Names, grouped(_COLUMNS, "Words not to try, in place of the usual ones.", metavar="A,B")
    ] = None,
    keep: Annotated[
        Names, grouped(_COLUMNS, "Use these though they look like identifiers.", metavar="A,B")
    ] = None,
    weights: Annotated[str | None, grouped(_COLUMNS, "The rows' weights.", metavar="COL")] = None,
    balanced: Annotated[bool, grouped(_GROWING, "Weigh all classes alike.", "--balanced")] = False,
    criterion: Annotated[
        str | None, grouped(_GROWING, "For cart and forest: gini, entropy, gain_ratio or variance.")
    ] = None,
    max_depth: Annotated[int | None, grouped(_GROWING, "The most splits on a path.")] = None,
    max_leaves: Annotated[int | None, grouped(_GROWING, "The most leaves of a tree.")] = None,
    max_rules: Annotated[int | None, grouped(_GROWING, "For rules: the most rules.")] = None,
    min_samples_split: Annotated[int | None, grouped(_GROWING, "The fewest rows to split.")] = None,
    min_samples_leaf: Annotated[int | None, grouped(_GROWING, "The fewest rows a rule.")] = None,
    min_gain: Annotated[float | None, grouped(_GROWING, "The least gain of a split.")] = None,
    n_trees: Annotated[int | None, grouped(_GROWING, "For forest: 100 if unsaid.")] = None,
    max_features: Annotated[int | None, grouped(_GROWING, "For forest: columns a split.")] = None,
    bins: Annotated[int | None, grouped(_GROWING, "For a folder: cuts to try a column.")] = None,
    seed: Annotated[int | None, grouped(_GROWING, "The source of chance, 0 if unsaid.")] = None,
    threads: Annotated[int | None, grouped(_GROWING, "By default, one a core.")] = None,
    prune: Annotated[
        Literal["none", "pessimistic", "cross-validation", "reduced-error"] | None,
        grouped(_PRUNING, "Unless this is given, only c45 prunes, and pessimistically."),
    ] = None,
    alpha: Annotated[float | None, grouped(_PRUNING, "Prune at this error rate a leaf.")] = None,
    validation: Annotated[
        Path | None,
        grouped(_PRUNING, "Rows for reduced-error, or else for stopping early.", metavar="FILE"),
    ] = None,
    estimate: Annotated[bool, grouped("Output", "Score the method on held-out rows.")] = True,
    importances: Annotated[
        bool, grouped("Output", "Print how much each column counts.", "--importances")
    ] = False,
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
    """Learn rules from a table, print them, and write the model as code or JSON."""
    from dtree_rules.tables import open_file

    pictures = (".dot", ".svg", ".png") if method == "forest" else ()
    endings = [ending for ending in outputs.FORMS if ending not in pictures]
    outputs.check(out or [], [file, validation or file], endings)
    outputs.require_dialect(out or [], dialect)
    if target in options.names(*ignore or []):
        raise DtreeError(f"{target!r} is the target, so it cannot be ignored.")
    given = context.params | {
        "text": options.names(*text or []) or None,
        "stop_words": options.names(*stop_words) if stop_words else None,
        "keep": options.names(*keep or []) or None,
        "class_weight": "balanced" if balanced else None,
    }
    methods.check_for_source(given, is_folder=(is_folder := str(file) != "-" and file.is_dir()))
    settings = methods.settings(given)

    if is_folder:
        settings |= {role: options.names(*given[role] or []) for role in ("ignore", "categorical")}
    table = file if is_folder else _read(context, file)
    progress("Learning")
    validation_rows = validation and open_file(validation, **options.reading(context))
    learner = methods.learner(given, validation_rows)
    learned = learner(table, target, **settings)
    model = methods.rewritten(learned, rewrite)
    log.info("Task: %s. Learned %s.", model.schema.task, report.size(model))
    pages = [path for path in out or [] if path.suffix.lower() == ".html"]  # these show the score
    outputs.write(model, [path for path in out or [] if path not in pages], given)
    score = None
    if estimate and not is_folder:
        from dtree_rules.learning import held_out

        score = held_out.estimate(model, learner, table, target, **settings)
    outputs.write(model, pages, {"evaluation": score})
    sections = [
        report.importances(learned) if importances else [],
        report.lines(model, score, is_balanced=balanced),
    ]
    parts = ["".join(f"{line}\n" for line in section) for section in sections]
    if isinstance(model, dt.Tree) and (not out or dt.leaf_count(model) <= _MOST_RULES_BESIDE_FILES):
        parts.insert(0, dt.to_text(model, style=style, footer=False))
    elif not out:
        log.info("A forest is too long to print. Write it to a file with -o.")
    results().write("\n".join(filter(None, parts)))


def _read(context: Context, file: Path) -> "Table":
    """Read the file, and say how."""
    from dtree_rules.tables import Roles, open_file

    progress("Reading")
    lists = ("ignore", "categorical", "numeric", "exact", "caseless", "text")
    named = {role: options.names(*context.params[role] or []) for role in lists}
    roles = Roles(**named, ordered=options.orders(context.params["ordered"] or []))
    with ThreadPoolExecutor(1) as meanwhile:  # numba is slow to import, and DuckDB frees the GIL
        meanwhile.submit(import_module, "dtree_rules.learning.held_out")
        source = open_file(file, **options.reading(context))
        table = source.table(roles)
    tell(summary.lines(source, table, named["text"]))
    return table
