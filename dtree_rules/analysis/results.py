"""What every result can become: a data frame, JSON, and a table of text."""

import json
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator, Sequence
from math import isfinite
from typing import Any, ClassVar, Literal

from attrs import frozen

from dtree_rules.compiler.text import to_text
from dtree_rules.compiler.words import phrase, quantity, quote
from dtree_rules.model.ensemble import one_tree
from dtree_rules.model.rules import Rule, to_rules
from dtree_rules.model.schema import Feature, Schema
from dtree_rules.model.tree import Tree

Record = dict[str, Any]
MOST_PRINTED = 30
"""`str` shows this many lines of a long table."""
_LONGEST_TEXT = 30


class Result(ABC):
    FIELDS: ClassVar[tuple[str, ...]] = ()
    """The columns of a table that may have no rows."""

    @abstractmethod
    def records(self) -> list[Record]:
        """The rows of the result's table, as plain values."""

    @abstractmethod
    def to_dict(self) -> Record:
        """The whole result, as plain values."""

    def to_json(self) -> str:
        return json.dumps(_finite(self.to_dict()), indent=2, allow_nan=False) + "\n"

    def to_frame(self, library: Literal["pandas", "polars", "pyarrow"] = "pandas") -> Any:
        """`records` as a data frame of a library that is installed."""
        import narwhals as nw

        records = self.records()
        names = records[0] if records else self.FIELDS
        columns = {name: _of_one_type([record[name] for record in records]) for name in names}
        return nw.from_dict(columns, backend=library).to_native()

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        """IPython's hook."""
        printer.text(str(self))


def _of_one_type(cells: list[Any]) -> list[Any]:
    """Names and labels may mix text with numbers, and a frame's column may not."""
    kinds = set(map(type, cells)) - {type(None)}
    convert = float if kinds == {int, float} else str
    return [x if x is None else convert(x) for x in cells] if len(kinds) > 1 else cells


def _finite(value: Any) -> Any:
    """JSON has no infinity, so it goes as text."""
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return str(value) if isinstance(value, float) and not isfinite(value) else value


def plain(feature: Feature, value: Any) -> Any:
    """A row's value for a record, with a date or time as text."""
    return quantity(feature, value) if feature.clock and value is not None else value


def shown(feature: Feature, value: Any) -> str:
    """A row's value for people."""
    if value is None:
        return "missing"
    if feature.kind == "text":
        return quote(value[:_LONGEST_TEXT]) + "..." * (len(value) > _LONGEST_TEXT)
    return quantity(feature, value)


@frozen
class RuleTable(Result):
    model: Tree

    def records(self) -> list[Record]:
        return [rule_record(self.model.schema, rule) for rule in to_rules(self.model)]

    def to_dict(self) -> Record:
        target, ordered = self.model.schema.target, self.model.ordered
        return {"target": target, "ordered": ordered, "rules": self.records()}

    def __str__(self) -> str:
        return to_text(self.model, footer=False).rstrip("\n")


def rule_table(model: Tree) -> RuleTable:
    """The rules, ready for `to_frame()` and `to_json()`."""
    return RuleTable(one_tree(model, "rule_table"))


def rule_record(schema: Schema, rule: Rule) -> Record:
    return {
        "rule": rule.number,
        "conditions": phrase(schema, rule.conditions),
        "prediction": rule.prediction,
        "support": rule.support if rule.summary.counted else None,
        "confidence": rule.confidence if rule.support else None,
    }


def aligned(rows: Iterable[Sequence[str]], left: Container[int] = (0,)) -> Iterator[str]:
    """Indented lines. Cells go to the right of their column, unless it is in `left`."""
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (f"{x:{'<' if i in left else '>'}{widths[i]}}" for i, x in enumerate(row))
        yield f"  {'  '.join(cells)}".rstrip()
