"""Column names as variable names."""

import re
import unicodedata
from collections.abc import Iterable

from dtree_rules.model.schema import Name


def identifiers(
    names: Iterable[Name], reserved: Iterable[str], *, is_ascii: bool = False
) -> dict[Name, str]:
    """A different snake_case identifier for each name."""
    taken, chosen = set(reserved), {}
    for name in names:
        stem = candidate = _snake_case(_unaccented(str(name)) if is_ascii else str(name))
        suffix = 1
        while candidate in taken:
            candidate, suffix = f"{stem}_{suffix if suffix > 1 else ''}", suffix + 1
        taken.add(candidate)
        chosen[name] = candidate
    return chosen


def _unaccented(name: str) -> str:
    return unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()


def _snake_case(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    # Languages compare identifiers in NFKC, and old versions know only old letters.
    text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", spaced).lower())
    kept = "".join(each if _is_old_letter(each) or each in "0123456789" else " " for each in text)
    words = "_".join(kept.split())[:40]
    return words if words.isidentifier() else f"x{words}"


def _is_old_letter(character: str) -> bool:
    return unicodedata.ucd_3_2_0.category(character) in {"Ll", "Lo"} and character.isidentifier()
