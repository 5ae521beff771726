"""DuckDB's SQL."""

from collections.abc import Sequence
from math import isinf

from dtree_rules.compiler.sql.expression import Sql
from dtree_rules.compiler.words import spell
from dtree_rules.model.schema import Feature


class DuckDB(Sql):
    LANGUAGE = "DuckDB"
    # A bare comparison would move a zoned column to the session's zone.
    DATE = "epoch_us({x}) {operator} epoch_us(TIMESTAMP {moment})"
    MATCHES = "regexp_matches({x}, {pattern})"
    WITH_SCORES = "list_transform([[\n{scores}\n]], lambda s: {result})[1]"
    SCORE, NAMED = "s[{}]", "{score}"

    def value(self, feature: Feature) -> str:
        """Parquet's statistics omit NaN, yet DuckDB settles tests by them unless try hides them."""
        x = super().value(feature)
        return f"try({x})" if self.NAN in self.gaps(feature) else x

    def double(self, number: float) -> str:
        if isinf(number):
            return f"'{number}'::DOUBLE"
        return spell(number) + "e0" * ("e" not in repr(number))

    def total(self, terms: Sequence[str]) -> str:
        """A chain of + may be only so long."""
        return "list_reduce([\n" + ",\n".join(terms) + "\n], lambda total, term: total + term)"
