"""What a typed name or value stands for."""

import json
import re
from collections.abc import Iterable
from difflib import get_close_matches
from math import isfinite

from dtree_rules.compiler.words import spell
from dtree_rules.errors import DtreeError
from dtree_rules.model.schema import Kind, Label, Name, as_label
from dtree_rules.model.times import Clock, as_seconds
from dtree_rules.notices import log

_NUMBER = re.compile(r"[-+−–]?([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?", re.IGNORECASE)
_CONSTANTS = {"true": True, "false": False, "inf": float("inf"), "-inf": float("-inf")}
MOST_SEARCHES = 50
"""After so many new names, the rest are no slips either."""
_DASHES = str.maketrans("−–", "--")


def text_of(typed: str) -> str:
    if typed[0] in "'‘":
        return typed[1:-1]
    if typed[0] not in '"“”„':
        return " ".join(typed.split())
    try:
        return str(json.loads(f'"{typed[1:-1]}"', strict=False))
    except ValueError:
        raise DtreeError(rf"write each backslash in {typed} as \\.") from None


def label_of(typed: str) -> Label:
    """Unquoted, 1 is a number and True a boolean. A code such as 007 is text."""
    if not _NUMBER.fullmatch(typed) or re.match(r"0[0-9]", typed) or len(typed) > 400:
        return _CONSTANTS.get(typed.lower(), text_of(typed))
    typed = typed.translate(_DASHES)
    return int(typed) if typed.lstrip("+-").isdigit() else as_label(float(typed)) or 0


def name_of(typed: str) -> Name:
    label = label_of(typed)
    return label if type(label) is int else text_of(typed)


def is_number(typed: str) -> bool:
    return bool(_NUMBER.fullmatch(typed))


def kind_of(typed: str) -> Kind:
    """The kind of column that is compared with such a value."""
    text = text_of(typed)
    return "time" if re.match(r"\d+:", text) else "date" if re.match(r"\d+-\d", text) else "number"


def quantity_of(typed: str, clock: Clock | None = None) -> float:
    if clock:
        return as_seconds(re.sub(r"^(?=\d:)", "0", text_of(typed).removesuffix(" UTC")), clock)
    if not (is_number(typed) and isfinite(number := float(typed.translate(_DASHES)))):
        raise DtreeError(f"expected a number, but got {typed[:40]!r}.")
    return number


class Roster:
    """The columns, the answers, or one column's categories: those declared, then those added.

    A new one that is close to a declared one is taken for a slip. With none declared, only one that
    differs from an earlier one in case or a full stop is.
    """

    def __init__(self, what: str, declared: Iterable[Label], where: str) -> None:
        self.what, self.where = what, where
        self.known = {label: label for label in declared}
        self.declared = {_blurred(label): label for label in self.known}
        self.added: dict[str, Label] = {}
        self.is_text = {*map(type, self.known)} == {str}

    def find(self, label: Label, typed: str, line: int) -> Label:
        if label not in self.known and (self.is_text or text_of(typed) in self.known):
            label = text_of(typed)
        if label not in self.known:
            if (meant := self._nearest(label)) is not None:
                raise DtreeError(
                    f"there is no {self.what} {spell(label)}. Did you mean {spell(meant)}? "
                    f"If it is new, add it at the end of {self.where}."
                )
            if self.declared:
                log.warning("Line %d: %s is a new %s.", line, spell(label), self.what)
            self.known[label] = self.added[_blurred(label)] = label
        return self.known[label]

    def _nearest(self, label: Label) -> Label | None:
        key = _blurred(label)
        may_search = isinstance(label, str) and len(self.added) < MOST_SEARCHES
        close = get_close_matches(key, self.declared, n=1) if may_search else []
        return self.declared[close[0]] if close else self.declared.get(key, self.added.get(key))


def _blurred(label: Label) -> str:
    return str(label).casefold().removesuffix(".")[:200]
