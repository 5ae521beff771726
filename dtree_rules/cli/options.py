"""The options that several commands share."""

import csv
from collections.abc import Callable, Iterable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Context, Option

from dtree_rules.compiler import sql
from dtree_rules.compiler.plan import Output, Signature
from dtree_rules.errors import DtreeError
from dtree_rules.model.ensemble import Model
from dtree_rules.model.notation import DateOrder
from dtree_rules.model.schema import Name
from dtree_rules.model.storage import load


def grouped(panel: str, description: str, *flags: str, metavar: str | None = None) -> Any:
    return Option(*flags, help=description, rich_help_panel=panel, metavar=metavar)


_FORMATS = "CSV, TSV, JSON Lines, Excel, Parquet or a folder of Parquet files; - is standard input."
TableFile = Annotated[Path, Argument(metavar="FILE", help=_FORMATS)]
ModelFile = Annotated[
    Path, Argument(metavar="MODEL", help="A model saved as .json, or rules in a .txt file.")
]
Json = Annotated[bool, Option("--json", help="Print the whole result as JSON.")]
Everything = Annotated[bool, Option("--all", help="Print every line of a long table.")]


def _reading(kind: Any, description: str, metavar: str | None = None) -> Any:
    panel = "Reading the file (worked out unless given)"
    return Annotated[kind | None, grouped(panel, description, metavar=metavar)]


READING = {
    "sheet": _reading(str, "A workbook's sheet, by name or number."),
    "columns": _reading(str, "Names, for a file with no header.", "A,B"),
    "encoding": _reading(str, "Such as utf-8, cp1252 or gbk."),
    "delimiter": _reading(str, r"The character between cells; \t is a tab."),
    "quote": _reading(str, "The character around cells; '' for none."),
    "skip": _reading(int, "The number of lines above the table."),
    "header_rows": _reading(int, "2 if units come under the names."),
    "footer": _reading(int, "The number of lines below the table."),
    "decimal": _reading(str, "The decimal mark: . or ,"),
    "date_order": _reading(DateOrder, "How to read 03/04/2026."),
    "missing": _reading(list[str], "A cell that means missing. Repeatable.", "CELL"),
}

_WRITING = "Output"
Outputs = Annotated[
    list[Path] | None,
    grouped(
        _WRITING,
        "A file to write. Repeatable. Its ending picks the form:"
        " .json .py .sql .js .c .h .txt .html .dot .svg .png",
        "-o",
        "--out",
        metavar="OUT",
    ),
]
Style = Annotated[Literal["rules", "nested"], grouped(_WRITING, "Text as a list or as if/else.")]
Returns = Annotated[Output, grouped(_WRITING, "What the code returns.", "--output")]
Takes = Annotated[
    Signature, grouped(_WRITING, "The code takes a mapping, or an argument a column.")
]
Dialect = Annotated[sql.Dialect | None, grouped(_WRITING, "The engine that will run the SQL.")]
Label = Annotated[str | None, grouped(_WRITING, "The class whose probability the SQL gives.")]
Rewrite = Annotated[
    Literal["simplify", "list"] | None,
    grouped(_WRITING, "Shorten the tree, or turn it into an ordered list. No answer changes."),
]
ShowDepth = Annotated[int | None, grouped(_WRITING, "How many levels a picture shows.")]
Check = Annotated[
    bool, Option("--check", help="Write nothing, and fail if an OUT is stale or absent.")
]
FunctionName = Annotated[str, grouped(_WRITING, "The function's name in the code.")]


def read_model(path: Path) -> Model:
    if path.suffix.lower() != ".txt":
        return load(path)
    from dtree_rules.parsing import load_text

    return load_text(path)


def names(*given: str) -> list[str]:
    """Names separated by commas. One that holds a comma goes in double quotes."""
    return [name.strip() for each in given for row in csv.reader([each]) for name in row]


def reads_tables(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command the reading options, which it gets from `reading(context)`."""

    @wraps(command)
    def run(**given: Any) -> Any:
        return command(**{name: value for name, value in given.items() if name not in READING})

    own = signature(command)
    extra = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in READING.items()
    ]
    vars(run)["__signature__"] = own.replace(parameters=[*own.parameters.values(), *extra])
    return run


def reading(context: Context) -> dict[str, Any]:
    """The keywords of `read_table`, for a command that `reads_tables`."""
    given = context.params
    return {
        **{option: given[option] for option in READING},
        "columns": given["columns"] and names(given["columns"]),
        "delimiter": given["delimiter"] and given["delimiter"].replace(r"\t", "\t"),
        "missing": given["missing"] or (),
    }


def orders(given: Iterable[str]) -> dict[Name, list[str]]:
    """Each is written as size=S,M,L."""
    pairs = [each.partition("=") for each in given]
    for name, _, order in pairs:
        if not order:
            raise DtreeError(f"--ordered takes a column and its order, such as {name}=low,high.")
    return {name.strip(): names(order) for name, _, order in pairs}
