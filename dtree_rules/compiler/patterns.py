"""Words as patterns, for targets that cannot lower a text's case exactly as Python does."""

import re
from functools import cache

from dtree_rules.model.texts import LETTERS

RANGES = LETTERS.encode().decode("unicode-escape")
"""The letters, to go between square brackets."""
DOTTED_I = "i\u0307"
"""What "İ" becomes: the one letter whose lower case is two characters."""


def in_any_case(word: str) -> str:
    """A pattern such as [Oo][Rr], which matches the spellings whose lower case is the word."""
    pattern = ""
    for place, letter in enumerate(word):
        before, after = word[:place], word[place + 1 :]
        others = [c for c in _capitals().get(letter, "") if (before + c + after).lower() == word]
        pattern += f"[{''.join(others)}{letter}]" if others else letter
    return pattern


@cache
def _capitals() -> dict[str, str]:
    capitals = {"ς": "Σ"}  # at the end of a word
    for letter in re.findall(f"[{LETTERS}]", "".join(map(chr, range(0x3000)))):
        if letter.lower() != letter:
            capitals[letter.lower()] = capitals.get(letter.lower(), "") + letter
    return capitals
