"""SQLite's SQL."""

from collections.abc import Sequence
from decimal import Decimal
from math import isinf, ldexp, nextafter

from dtree_rules.compiler.spelling import Gap
from dtree_rules.compiler.sql.expression import Sql
from dtree_rules.model.schema import Feature, Label


class SQLite(Sql):
    # In double quotes, the name of a column that is not there would be taken for a string.
    LANGUAGE, QUOTE, CHARACTER, GREATEST = "SQLite", "`", "char({})", "max"
    NAN = Gap("{} > CAST(9e999 AS REAL)", "{} <= CAST(9e999 AS REAL)", passes_negated=True)
    NUMBER_REMARK = "Text that is no number, such as '' or 'NA', lies above 9e999 and is missing."
    DATE = TIME = "{x} {operator} {moment}"
    NOT = "NOT coalesce({}, 0)"  # TRUE would mean a column of that name, if there were one
    DEEPEST = 6  # before 3.46, the parser's stack holds 100 symbols
    compared = 0

    def double(self, number: float) -> str:
        """SQLite rounds twice as it reads, so digits that lie near a tie could tip either way."""
        if isinf(number):
            return repr(number).replace("inf", "9e999")
        if 0 < abs(number) < 1e-280:  # below about this, it reads even less well
            return f"({self.double(ldexp(number, 200))} * {self.double(ldexp(1, -200))})"
        exact = Decimal(number)
        step = abs(number - nextafter(number, 0))
        is_safe = abs(float(Decimal(repr(number)) - exact)) <= 0.49 * step
        return repr(number) if is_safe else f"{number:#.18g}"

    def literal(self, label: Label) -> str:
        return super().literal(int(label) if isinstance(label, bool) else label)

    def value(self, feature: Feature) -> str:
        x = super().value(feature)
        if feature.kind != "date":
            return x
        # datetime() would round the fraction of a second, so that is cut out first.
        return f"datetime(substr({x}, 1, 19) || ltrim(substr({x}, 20), '.0123456789'))"

    def gaps(self, feature: Feature) -> Sequence[Gap]:
        """SQLite stores NaN as NULL. But a table imported from a CSV file holds '' or 'NA'."""
        if feature.kind == "time":
            return [Gap("time({}) IS NULL", "time({}) IS NOT NULL", raises=True)]
        return super().gaps(feature)

    def compare(self, feature: Feature, x: str, operator: str, bound: float) -> str:
        """The CAST makes a TEXT column compare as numbers."""
        if feature.clock:
            return super().compare(feature, x, operator, bound)
        if abs(bound) >= 2**53:  # a model rounds an integer to a float first
            x = f"iif(typeof({x}) = 'integer', {x} + 0.0, {x})"
        number = self.double(bound)
        self.compared += 1
        if self.compared > 2000:  # each constant is looked up among all before it, so hide it
            number = f"coalesce({number}, {x})"
        return f"{x} {operator} CAST({number} AS REAL)"

    def checked(self, body: str) -> str:
        """03/04/2026 or $1,200 would pass for missing. Only a bad JSON path raises our own text."""
        whens = ""
        for feature in filter(_may_be_misspelled, self.plan.model.used_features):
            x, gap = super().value(feature), self.gaps(feature)[-1].found
            form = f"an ISO {feature.clock}" if feature.clock else "a plain number"
            complaint = self.text(f"Column {feature.name} needs {form}, not ")
            whens += (
                f"  WHEN {gap.replace('{}', self.value(feature))} AND {x} GLOB '*[0-9]*'\n"
                f"    THEN json_extract(0, {complaint} || {x})  -- raises an error\n"
            )
        if not whens:
            return body
        is_case = body.startswith("CASE\n") and not self.plan.combination
        return "CASE\n" + whens + (body.removeprefix("CASE\n") if is_case else f"ELSE {body}\nEND")

    def search(self, x: str, pattern: str, edge: str) -> str:
        return f"(' ' || {x} || ' ') GLOB '*{edge}{pattern}{edge}*'"


def _may_be_misspelled(feature: Feature) -> bool:
    written = feature.notation
    is_dressed = written is not None and (written.decimal == "," or bool(written.unit))
    return bool(feature.clock) or (feature.kind == "number" and is_dressed)
