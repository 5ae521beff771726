"""Conditions and values as Python expressions."""

from math import isinf

from dtree_rules.compiler.words import spell
from dtree_rules.model.conditions import AtMost, Condition, HasWord, OneOf
from dtree_rules.model.schema import Feature, Label
from dtree_rules.model.texts import needle
from dtree_rules.model.times import as_moment, first_after


def expression(
    condition: Condition, feature: Feature, x: str, *, is_filled: bool, is_unchecked: bool
) -> str:
    """The condition on the variable `x`, which holds what the feature's reader returned.

    A filled number holds its stand-in when missing. An unchecked one may still be None, and must
    then raise a TypeError.
    """
    negated = passes_missing = condition.negated
    missing, present = {
        "number": (f"isnan({x})", f"not isnan({x})"),
        "category": (f"{x} is None", f"{x} is not None"),
        "text": (f"not {x}", x),
    }["category" if feature.clock else feature.kind]
    match condition.test:
        case AtMost(bound) if feature.clock:
            test = f"{x} {'>=' if negated else '<'} {quantity(feature, first_after(bound))}"
            if is_filled:
                return test
            return f"{missing} or {test}" if condition.if_missing else f"{present} and {test}"
        case AtMost(bound):
            if is_unchecked and condition.if_missing:
                return f"not {x} {'<=' if negated else '>'} {bound!r}"
            test = f"{x} {'>' if negated else '<='} {bound!r}"
            passes_missing = condition.if_missing and is_filled
        case OneOf(values):
            test = _membership(x, feature, values, negated)
        case HasWord(word):
            test = f"{literal(needle(word))} {'not in' if negated else 'in'} {x}"
        case _ if negated == condition.if_missing:
            return missing if negated else present
        case _:
            return repr(condition.if_missing)
    if passes_missing == condition.if_missing:
        return test
    return f"{present} and {test}" if passes_missing else f"{missing} or {test}"


def _membership(x: str, feature: Feature, values: frozenset[Label], negated: bool) -> str:
    first, *others = labels = feature.spellings(values)
    if others:
        return f"{x} {'not in' if negated else 'in'} {{{', '.join(map(literal, labels))}}}"
    if reader(feature) == "_flag":
        return f"{x} {'is not' if negated else 'is'} {bool(first)}"
    value = int(first) if isinstance(first, bool) else first  # True == 1, and linters prefer 1
    return f"{x} {'!=' if negated else '=='} {literal(value)}"


def reader(feature: Feature) -> str:
    """The helper that checks the feature's values."""
    if feature.kind != "category":
        return "_words" if feature.kind == "text" else f"_{feature.kind}"
    if feature.takes_text:
        return "_label" if feature.takes_numbers else "_text"
    return "_flag" if all(isinstance(each, bool) for each in feature.categories) else "_code"


def quantity(feature: Feature, value: float) -> str:
    if not feature.clock:
        return spell(value)
    fields = list(as_moment(value).timetuple()[:6])
    fields = fields if feature.clock == "date" else fields[3:]
    while len(fields) > (3 if feature.clock == "date" else 2) and not fields[-1]:
        fields.pop()
    return f"{'datetime' if feature.clock == 'date' else 'time'}({', '.join(map(str, fields))})"


def literal(label: Label) -> str:
    if isinstance(label, str):
        return '"' + "".join('\\"' if each == '"' else repr(each)[1:-1] for each in label) + '"'
    return f'float("{label}")' if isinstance(label, float) and isinf(label) else repr(label)
