"""The options that several commands share."""

import csv
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Context, Option

from dtree_rules.compiler import sql
from dtree_rules.compiler.plan import Output, Signature
from dtree_rules.model.ensemble import Model
from dtree_rules.model.storage import load


def grouped(panel: str, description: str, *flags: str, metavar: str | None = None) -> Any:
    return Option(*flags, help=description, rich_help_panel=panel, metavar=metavar)


TableFile = Annotated[Path, Argument(metavar="FILE", help="A CSV or TSV file, gzipped or not.")]
ModelFile = Annotated[
    Path, Argument(metavar="MODEL", help="A model saved as .json, or rules in a .txt file.")
]

_READING = "Reading the file (worked out unless given)"
Columns = Annotated[
    str | None, grouped(_READING, "Names, for a file with no header.", metavar="A,B")
]
Encoding = Annotated[str | None, grouped(_READING, "Such as utf-8, cp1252 or gbk.")]
Delimiter = Annotated[str | None, grouped(_READING, r"The character between cells; \t is a tab.")]
Quote = Annotated[str | None, grouped(_READING, "The character around cells; '' for none.")]
Skip = Annotated[int | None, grouped(_READING, "The number of lines above the table.")]
Decimal = Annotated[str | None, grouped(_READING, "The decimal mark: . or ,")]
Missing = Annotated[list[str] | None, grouped(_READING, "A cell that means missing. Repeatable.")]

_WRITING = "Output"
Outputs = Annotated[
    list[Path] | None,
    grouped(
        _WRITING,
        "A file to write. Repeatable. Its ending picks the form:"
        " .json .py .sql .js .c .h .txt .dot .svg .png",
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
    added = {
        "columns": Columns,
        "encoding": Encoding,
        "delimiter": Delimiter,
        "quote": Quote,
        "skip": Skip,
        "decimal": Decimal,
        "missing": Missing,
    }

    @wraps(command)
    def run(**given: Any) -> Any:
        return command(**{name: value for name, value in given.items() if name not in added})

    own = signature(command)
    extra = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in added.items()
    ]
    vars(run)["__signature__"] = own.replace(parameters=[*own.parameters.values(), *extra])
    return run


def reading(context: Context) -> dict[str, Any]:
    """The keywords of `read_table`, for a command that `reads_tables`."""
    given = context.params
    return {
        **{option: given[option] for option in ("encoding", "quote", "skip", "decimal")},
        "columns": given["columns"] and names(given["columns"]),
        "delimiter": given["delimiter"] and given["delimiter"].replace(r"\t", "\t"),
        "missing": given["missing"] or (),
    }
