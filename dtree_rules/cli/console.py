"""Notices and progress, on standard error."""

import logging
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from dtree_rules.notices import log

if TYPE_CHECKING:
    from rich.progress import Progress

_OPTION = re.compile(
    r"\b(sheet|columns|encoding|delimiter|quote|skip|header_rows|footer|decimal|date_order|missing"
    r"|categorical|numeric|ordered|exact|caseless|ignore|text|keep|target|task|bins)="
    r"(?:\[(.*?)\]|('.*?'|\".*?\"|\d+))?"
    r"|^(?:(?:max|min|n)_\w+|seed|threads|bins|alpha|class_weight)(?= must| is for)"
    r"|(?<=takes )max_rules|(?<= and )max_depth"
)


def in_command_terms(message: str) -> str:
    """The library names options as Python keywords; here they are flags."""

    def as_flag(found: re.Match[str]) -> str:
        flag = (found[1] or found[0]).replace("class_weight", "balanced").replace("_", "-")
        return f"--{flag} {found[2] or found[3] or ''}".rstrip()

    return _OPTION.sub(as_flag, message)


class _Reporter(logging.Handler):
    """Prints notices. On a terminal, a bar shows the stage that long work has reached."""

    bar: "Progress | None" = None

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno > logging.DEBUG:
            print(in_command_terms(record.getMessage()), file=sys.stderr)
        elif sys.stderr.isatty():
            self._show(record.getMessage(), vars(record)["done"], vars(record)["total"])

    def _show(self, stage: str, done: int, total: int | None) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

        if self.bar is None:
            columns = SpinnerColumn(), "{task.description}", BarColumn(), TimeElapsedColumn()
            console = Console(file=sys.stderr)
            self.bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
            self.bar.start()
        if [task.description for task in self.bar.tasks] != [stage]:
            for task in self.bar.task_ids:
                self.bar.remove_task(task)
            self.bar.add_task(stage, total=total)
        self.bar.update(self.bar.task_ids[0], completed=done, total=total)

    def clear(self) -> None:
        if self.bar:
            self.bar.stop()
            self.bar = None


_reporter = _Reporter()


@contextmanager
def reporting() -> Iterator[None]:
    level = log.level
    log.addHandler(_reporter)
    log.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        _reporter.clear()
        log.removeHandler(_reporter)
        log.setLevel(level)


def tell(lines: Iterable[str]) -> None:
    """Print lines that hold users' text, in which nothing is to be taken for an option."""
    print(*lines, sep="\n", file=sys.stderr)


def results() -> TextIO:
    """Standard output, with the bar out of its way."""
    _reporter.clear()
    return sys.stdout
