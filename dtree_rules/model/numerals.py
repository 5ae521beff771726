"""Numbers as people write them: 1,234.5 or 1.234,5 or 1 234, with a percent or currency sign."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

from dtree_rules.errors import DtreeError

EXACT_INTEGERS = 2**53
"""Below this size, float64 holds every integer."""
_SEPARATORS = " '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\u2009\u202f"
_MINUS = "\N{MINUS SIGN}"
_UNIT = re.compile(r"(?:[A-Z]{1,2})?\$|[%€£¥₹₩₽₺₪]")
_PADDING = re.compile(f"^([+{_MINUS}-]?)0+(?=[0-9])")
OTHER = {".": ",", ",": "."}


def _pattern(mark: str) -> re.Pattern[str]:
    """A leading zero makes a code, not a number."""
    point, comma = re.escape(mark), re.escape(OTHER[mark])
    grouped = rf"[1-9]\d{{0,2}}([{comma}{_SEPARATORS}])\d{{3}}(?:\1\d{{3}})*"
    indian = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else ""
    digits = rf"(?:0|[1-9]\d*|{grouped}{indian})(?:{point}\d*)?|{point}\d+"
    # Accountants write -1.5 as (1.5) or 1.5-.
    sign = rf"\((?=.*\)$)|(?=.*{point}\d+-$)|(?!.*[)-]$)[+{_MINUS}-]?"
    number = rf"(?:{sign})(?:(?:{digits})(?:e[+-]?\d+)?|inf|infinity)[)-]?"
    return re.compile(number, re.IGNORECASE | re.ASCII)


_NUMBER = {mark: _pattern(mark) for mark in OTHER}


def marks_that_fit(texts: Sequence[str], marks: str = ".,") -> str:
    """The decimal marks with which every text is a number."""
    return "".join(mark for mark in marks if all(map(_NUMBER[mark].fullmatch, texts)))


def is_code(text: str) -> bool:
    return bool(_PADDING.match(text) and marks_that_fit([unpadded(text)]))


def unpadded(text: str) -> str:
    return _PADDING.sub(r"\1", text)


def as_number(text: str, mark: str) -> float | None:
    """One cell, where a number is expected. Codes such as 007 are numbers here."""
    plain = [unpadded(text)]
    return parse("", plain, mark)[0] if marks_that_fit(plain, mark) else None


def unit_of(text: str) -> str | None:
    found = _UNIT.search(text)
    return found[0] if found else None


def without_unit(texts: Iterable[str], unit: str | None) -> list[str]:
    if unit is None:
        return list(texts)
    sign = re.escape(unit)
    beside = re.compile(rf"^([(+{_MINUS}-]?){sign}\s?(?=.*\d\)?$)|(?<=\d)\s?{sign}(?=\)?$)")
    return [beside.sub(r"\1", text, count=1) for text in texts]


def parse(name: str | int, texts: Sequence[str], mark: str) -> Sequence[float | int]:
    """Integers that a float would round stay integers."""
    joined = "\n".join(texts)
    if "-\n" in f"{joined}\n":
        joined = re.sub(r"(?m)^(.*)-$", r"-\1", joined)
    for old in f"){OTHER[mark]}{_SEPARATORS}":
        joined = joined.replace(old, "")
    plain = joined.replace(mark, ".").replace(_MINUS, "-").replace("(", "-").split()
    numbers = list(map(float, plain))
    if max(map(abs, numbers), default=0) < EXACT_INTEGERS:
        return numbers
    whole = {text: Decimal(text) for text in plain if text.lstrip("+-").isdigit()}
    if len(whole) == len(set(plain)):
        return [int(whole[text]) for text in plain]  # `int` alone refuses very long text
    for text, number in whole.items():
        if number not in (float(text), Decimal(repr(float(text)))):
            raise DtreeError(
                f"Column {name!r} holds fractions, and also {text[:40]}, which is too long to "
                f"compare exactly. Read it as labels with categorical=[{name!r}]."
            )
    return numbers
