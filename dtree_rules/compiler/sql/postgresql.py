"""PostgreSQL's SQL."""

from math import isinf

from dtree_rules.compiler.spelling import Gap
from dtree_rules.compiler.sql.expression import Sql
from dtree_rules.compiler.words import spell


class PostgreSQL(Sql):
    LANGUAGE = "PostgreSQL"
    NAN = Gap("{} = 'NaN'::float8", "{} <> 'NaN'::float8", passes_negated=True)
    # A bare comparison would move a zoned column to the session's zone.
    DATE = "extract(epoch FROM {x}) {operator} extract(epoch FROM TIMESTAMP {moment})"
    MATCHES = "({x}) ~ {pattern}"

    def double(self, number: float) -> str:
        return f"'{number}'::float8" if isinf(number) else f"{spell(number)}::float8"

    def text(self, text: str) -> str:
        if "\0" in text:
            raise self.refusal(repr(text), "its text cannot hold a NUL")
        return super().text(text)

    def printable(self, text: str) -> str:
        """An E string means the same whatever `standard_conforming_strings` says."""
        return "E" * ("\\" in text) + super().printable(text.replace("\\", "\\\\"))

    def fold_name(self, name: str) -> object:
        return name.encode(errors="replace")[:63].decode(errors="ignore")

    def exp(self, power: str) -> str:
        """An underflow is an error here."""
        return f"exp(greatest({power}, -700))"
