"""Spark's SQL."""

import re
from collections.abc import Sequence
from math import isinf

from dtree_rules.compiler.sql.expression import Sql
from dtree_rules.compiler.words import spell
from dtree_rules.model.schema import Feature
from dtree_rules.notices import log


class Spark(Sql):
    LANGUAGE, QUOTE = "Spark", "`"
    DATE = "{x} {operator} TIMESTAMP_NTZ {moment}"
    TIME = "{x} {operator} {moment}"  # Spark holds a time of day as text
    MATCHES = "regexp_like({x}, {pattern})"
    WITH_SCORES = "transform(array(array(\n{scores}\n)), s -> {result})[0]"
    SCORE, NAMED = "element_at(s, {})", "{score}"

    def source(self) -> str:
        source = super().source()
        if (tests := source.count("WHEN ")) > 25_000:
            log.warning(
                "Spark is slow to plan %s tests, and may need spark.driver.memory raised:"
                " 130,000 take about two minutes and 4g.",
                f"{tests:,}",
            )
        return source

    def double(self, number: float) -> str:
        return f"double('{number}')" if isinf(number) else f"{spell(number)}D"

    def text(self, text: str) -> str:
        """Spark replaces ${name} even inside a literal, before it parses."""
        escaped = (c if c.isprintable() and c != "$" else _escape(c) for c in _backslashed(text))
        return f"'{''.join(escaped)}'"

    def date_form(self, feature: Feature) -> str:
        """Spark reads plain times as instants in the session's zone, and shows them so again."""
        if not feature.utc:
            return self.DATE
        zoned = "{x} {operator} to_timestamp({moment} || 'Z')"
        return f"if(typeof({{x}}) = 'timestamp', {zoned}, {self.DATE})"

    def require_name(self, name: str) -> None:
        super().require_name(name)
        if "${" in name:
            raise self.refusal(f"the column {name!r}", "it replaces ${...} even in a name")

    def fold_name(self, name: str) -> object:
        return name.lower()

    def total(self, terms: Sequence[str]) -> str:
        """A long chain of + would overflow the stack."""
        cases = ",\n".join(terms[1:])
        return f"aggregate(array(\n{cases}\n), {terms[0]}, (total, term) -> total + term)"


def _backslashed(text: str) -> str:
    return re.sub(r"['\\]", r"\\\g<0>", text)


def _escape(character: str) -> str:
    return f"\\u{ord(character):04x}" if character <= "\uffff" else f"\\U{ord(character):08x}"
