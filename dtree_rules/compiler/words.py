"""Conditions and answers in plain words."""

import json
import re
from collections.abc import Container, Iterable, Sequence
from math import inf, nextafter, sqrt

from dtree_rules.model.conditions import AtMost, Condition, HasWord, OneOf
from dtree_rules.model.schema import Feature, Label, Name, Schema
from dtree_rules.model.summaries import Mean, Summary, answer
from dtree_rules.model.times import first_after, iso

# Text is quoted wherever it could be taken for syntax, a number or a boolean.
_PLAIN = re.compile(r"""(?![“”„‘’])[^\s"',{}()\\#]+( [^\s"',{}()\\#]+)*""")
_RESERVED = re.compile(
    r"(^| )(if|then|else|elif|and|or|is|in|not|contains|lacks|missing|[<>=]+)( |$)"
    r"|^(true|false|[-+]?inf|[-+]?[\d.]+(e[-+]?\d+)?)$",
    re.IGNORECASE,
)
_RESERVED_IN_NAMES = re.compile(r"[<>=≤≥≠;]|(^| )as( |$)", re.IGNORECASE)


def spell(label: Label) -> str:
    """A name or value, distinct from every other."""
    if isinstance(label, float):
        return repr(label).removesuffix(".0")
    if not isinstance(label, str):
        return str(label)
    is_plain = label.isprintable() and _PLAIN.fullmatch(label) and not _RESERVED.search(label)
    return label if is_plain else quote(label)


def spell_column(name: Name) -> str:
    """A name that stands before an operator, which needs no space between them."""
    return quote(name) if isinstance(name, str) and _RESERVED_IN_NAMES.search(name) else spell(name)


def quote(text: str) -> str:
    escaped = (json.dumps(each, ensure_ascii=not each.isprintable())[1:-1] for each in text)
    return f'"{"".join(escaped)}"'


def listing(items: Iterable[str], last: str = "and") -> str:
    *others, final = items
    return f"{', '.join(others)} {last} {final}" if others else final


def plural(count: int, noun: str, ending: str = "s") -> str:
    return f"{count:,} {noun}{ending * (count != 1)}"


def numbered(noun: str, numbers: Sequence[int], most: int) -> str:
    """Such as "rules 2, 5 and 40 others"."""
    shown = list(map(str, numbers))
    if len(shown) > most + 1:
        shown[most:] = [f"{len(shown) - most:,} others"]
    return f"{noun}{'s' * (len(shown) > 1)} {listing(shown)}"


def rounded(number: float, digits: int = 6) -> str:
    return f"{number:.0f}" if 10 ** (digits - 1) <= abs(number) < 1e15 else f"{number:.{digits}g}"


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


def spell_answer(schema: Schema, label: Label) -> str:
    return spell(label) if schema.classes else rounded(float(label))


def verdict(schema: Schema, summary: Summary) -> str:
    return spell_answer(schema, answer(schema, summary))


def evidence(summary: Summary) -> str:
    if not summary.rows:
        return "no training rows" if summary.counted else "not counted"
    rows = plural(summary.rows, "row")
    if isinstance(summary, Mean):  # a variance of 0 may stand for one that was never recorded
        return f"{rows}, sd {rounded(sqrt(summary.variance), 3)}" if summary.variance else rows
    return f"{rows}, {percent(summary.confidence)}"


def quantity(feature: Feature, value: float) -> str:
    """A number, date or time of this column."""
    if not feature.clock:
        return spell(value)
    return iso(value, feature.clock) + " UTC" * feature.utc


def comparison(feature: Feature, bound: float) -> tuple[str, str, str]:
    """How to write `AtMost(bound)`: the operator, its opposite, and the value."""
    if feature.clock:  # "before 1 March" stays true whatever the time of day
        return "<", ">=", quantity(feature, first_after(bound))
    at_most, below = spell(bound), spell(nextafter(bound, inf) + 0.0)
    is_strict = len(below) + 4 < len(at_most) and below != "inf"  # < 30, not <= 29.999999999999996
    return ("<", ">=", below) if is_strict else ("<=", ">", at_most)


def phrase(schema: Schema, conditions: Sequence[Condition], covered: Container[Name] = ()) -> str:
    """All the conditions, with a range as one clause. Missing goes unsaid in `covered` columns."""
    clauses, rest = [], list(reversed(conditions))
    while rest:
        condition, lower = rest.pop(), ""
        feature = schema.by_name[condition.feature]
        if rest and _is_range(condition, rest[-1]) and isinstance(condition.test, AtMost):
            _, above, value = comparison(feature, condition.test.bound)
            lower, condition = f"{value} {above.replace('>', '<')} ", rest.pop()
        test = predicate(feature, condition, feature.name in covered)
        clauses.append(f"{lower}{spell_column(feature.name)} {test}")
    return " and ".join(clauses)


def predicate(feature: Feature, condition: Condition, is_covered: bool) -> str:
    """The condition without its column's name."""
    negated = condition.negated
    match condition.test:
        case AtMost(bound):
            below, above, value = comparison(feature, bound)
            text = f"{above if negated else below} {value}"
        case OneOf(values) if len(values) == 1:
            text = f"{'is not' if negated else 'is'} {spell(*values)}"
        case OneOf(values):
            listed = ", ".join(map(spell, feature.in_order(values)))
            text = f"{'not in' if negated else 'in'} {{{listed}}}"
        case HasWord(word):
            text = f"{'lacks' if negated else 'contains'} {quote(word)}"
        case _ if negated:
            return "is missing" if condition.if_missing else "in {}"
        case _:
            text = "is not missing"
    return text + " (or missing)" * (condition.if_missing and not is_covered)


def _is_range(lower: Condition, upper: Condition) -> bool:
    is_alike = (lower.feature, lower.if_missing) == (upper.feature, upper.if_missing)
    return is_alike and isinstance(upper.test, AtMost) and lower.negated and not upper.negated
