"""Names, literals and tests in standard SQL. A dialect states what it does otherwise."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import groupby

from dtree_rules.compiler.patterns import DOTTED_I, RANGES, in_any_case
from dtree_rules.compiler.spelling import Gap, Speller
from dtree_rules.model.schema import Feature, Label
from dtree_rules.model.texts import is_unspaced
from dtree_rules.model.times import as_moment, iso

NULL = Gap("{} IS NULL", "{} IS NOT NULL")
"""A test of NULL is unknown, which WHEN takes for false. Nothing here turns that into true."""


class Dialect(Speller):
    AND, OR, NOT = "AND", "OR", "({}) IS NOT TRUE"
    EQUAL, UNEQUAL = "=", "<>"
    QUOTE, CHARACTER = '"', "chr({})"
    NAN = Gap("isnan({})", "NOT isnan({})", passes_negated=True)
    """NaN lies above every number."""
    DATE: str
    """Compares {x} by {operator} with {moment}, such as '2025-12-31 00:00:00'."""
    TIME = "CAST({x} AS TIME) {operator} TIME {moment}"
    MATCHES: str
    """Whether {x} holds a match for the regular expression {pattern}."""

    @abstractmethod
    def double(self, number: float) -> str:
        """A literal that is read as just this float64, and not as a DECIMAL."""

    def literal(self, label: Label) -> str:
        if isinstance(label, float):
            return self.double(label)
        if isinstance(label, str):
            self.require_unicode(label)
            return self.text(label)
        if abs(label) >= 2**63:
            raise self.refusal(f"the integer {label}", "it needs more than 64 bits")
        return str(label).upper()

    def text(self, text: str) -> str:
        """What cannot be seen is spelled by number, so that no editor or client alters it."""
        parts: list[str] = []
        for is_printable, run in groupby(text, str.isprintable):
            if is_printable:
                parts.append(self.printable("".join(run)))
            else:
                parts += [self.CHARACTER.format(ord(each)) for each in run]
        return f"({' || '.join(parts)})" if parts[1:] else "".join(parts) or "''"

    def printable(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def value(self, feature: Feature) -> str:
        return self.QUOTE + str(feature.name).replace(self.QUOTE, self.QUOTE * 2) + self.QUOTE

    def gaps(self, feature: Feature) -> Sequence[Gap]:
        is_code = feature.kind == "category" and self.kind_of(feature) in (int, float)
        return [NULL, self.NAN] if is_code or feature.kind == "number" else [NULL]

    def compare(self, feature: Feature, x: str, operator: str, bound: float) -> str:
        if not feature.clock:
            return f"{x} {operator} {self.double(bound)}"
        form, moment = self.TIME, iso(bound, "time")
        if feature.clock == "date":
            form, moment = self.date_form(feature), str(as_moment(bound).replace(tzinfo=None))
        return form.format(x=x, operator=operator, moment=f"'{moment}'")

    def date_form(self, feature: Feature) -> str:
        return self.DATE

    def one_of(self, feature: Feature, x: str, labels: Sequence[Label], negated: bool) -> list[str]:
        kind = self.kind_of(feature)
        items = [self.literal(kind(label)) for label in labels]
        if items[1:]:
            return [f"{x} {'NOT IN' if negated else 'IN'} ({', '.join(items)})"]
        return [f"{x} {'<>' if negated else '='} {items[0]}"]

    def has_word(self, x: str, word: str, negated: bool) -> str:
        if DOTTED_I in word:
            x = f"replace({x}, 'İ', '{DOTTED_I}')"
        test = self.search(x, in_any_case(word), "" if is_unspaced(word) else f"[^{RANGES}]")
        return f"NOT {test}" if negated else test

    def search(self, x: str, pattern: str, edge: str) -> str:
        """Whether the text holds the pattern, with a match for `edge` on each side."""
        pattern = self.printable(f"{edge}{pattern}{edge}")
        return self.MATCHES.format(x=f"' ' || {x} || ' '" if edge else x, pattern=pattern)

    def require_name(self, name: str) -> None:
        self.require_unicode(name)
        if not name or "\0" in name:
            raise self.refusal(f"the column {name!r}", "a name cannot be empty or hold a NUL")
