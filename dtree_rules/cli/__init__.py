"""The `dtree-rules` command: argument handling and printing, with no logic of its own."""

import io
import os
import sys

import typer

from dtree_rules.cli import compile as compile_command
from dtree_rules.cli import convert, diff, evaluate, explain, learn, predict, tidy, verify
from dtree_rules.cli.console import in_command_terms, reporting
from dtree_rules.errors import DtreeError

app = typer.Typer(
    help="Turn a table into a decision tree, readable rules and standalone code.",
    epilog="Start with: dtree-rules learn table.csv --target COLUMN",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("learn")(learn.run)
app.command("compile")(compile_command.run)
app.command("predict")(predict.run)
app.command("convert")(convert.run)
app.command("tidy")(tidy.run)
app.command("verify")(verify.run)
app.command("explain")(explain.run)
app.command("evaluate")(evaluate.run)
app.command("diff")(diff.run)
app.command("equivalent")(diff.equivalent)


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    trouble = 2 if arguments[:1] in (["diff"], ["equivalent"]) else 1  # their 1 means "different"
    try:
        with reporting():
            status = app(arguments or ["--help"], "dtree-rules", standalone_mode=False)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except typer.TyperException as error:
        return _fail(error.format_message().replace("Value error, ", "") + " See --help.", 2)
    except (DtreeError, OSError) as error:
        return _fail(in_command_terms(str(error)), trouble)
    except MemoryError:
        return _fail("There is not enough memory for this table.", trouble)
    return int(status or 0)


def _fail(message: str, status: int) -> int:
    print("error:", *message.splitlines(), file=sys.stderr)
    return status
