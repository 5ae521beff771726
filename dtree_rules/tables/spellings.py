"""A column as the distinct texts that occur in it, and which of those are one category."""

from collections.abc import Collection, Iterable, Sequence
from itertools import compress
from typing import Self
from unicodedata import normalize

import numpy as np
from attrs import evolve, frozen

from dtree_rules.model.schema import Name
from dtree_rules.tables.table import Indices

MARKERS = frozenset(
    ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n", "?", ".")
) | {"-", "--", "\N{EN DASH}", "\N{EM DASH}"}
"""These are missing values among numbers, dates and booleans, but categories among text."""
BOOLEANS = {"true": True, "false": False}
_FEWEST_CODES = 20


@frozen(eq=False)
class Spelt:
    name: Name
    spellings: Sequence[str]
    codes: Indices
    """Each row's position in `spellings`, or -1 for an empty cell."""

    @classmethod
    def of(cls, name: Name, cells: Sequence[str | None]) -> Self:
        spellings = [cell for cell in dict.fromkeys(cells) if cell is not None]
        places: dict[str | None, int] = {cell: place for place, cell in enumerate(spellings)}
        places[None] = -1
        return cls(name, spellings, np.fromiter(map(places.get, cells), np.int32, len(cells)))

    def counts(self) -> list[int]:
        counts: list[int] = np.bincount(self.codes + 1, minlength=len(self.spellings) + 1).tolist()
        return counts[1:]

    def without(self, missing: Collection[str]) -> Self:
        """With blank cells and these ones made empty."""
        gaps = {"", *missing}
        return self._keeping([spelling.strip() not in gaps for spelling in self.spellings])

    def values(self) -> Self:
        """What is left to be numbers, dates or booleans: trimmed, and without the markers."""
        texts = list(map(str.strip, self.spellings))
        return evolve(self, spellings=texts)._keeping([x.lower() not in MARKERS for x in texts])

    def _keeping(self, flags: Sequence[bool]) -> Self:
        if all(flags):
            return self
        kept = list(compress(self.spellings, flags))
        places = np.append(np.where(flags, np.cumsum(flags) - 1, -1), -1)
        return evolve(self, spellings=kept, codes=places[self.codes])


def spaced(spelling: str) -> str:
    """What is common to the spellings that look the same."""
    return normalize("NFC", " ".join(spelling.split()))


def folded(spelling: str) -> str:
    return spaced(spelling).casefold()


def case_has_meaning(spellings: Collection[str]) -> bool:
    """It does in symbols (m and M, Aa and AA) and in random codes (xK3f)."""
    texts = sorted(map(str.strip, spellings))
    if all(len(text) <= 2 and text.lower() != "no" for text in texts):
        return True
    texts = texts[:: len(texts) // 1000 + 1]
    mixed = sum(
        text.isalnum() and text[1:] not in (text[1:].lower(), text[1:].upper()) for text in texts
    )
    return mixed >= max(_FEWEST_CODES, len(texts) / 4)


def commonest(spelt: Spelt, keys: Iterable[str]) -> list[str]:
    """For each spelling, the commonest with its key, trimmed. Ties go by the alphabet."""
    keys, texts = list(keys), list(map(str.strip, spelt.spellings))
    if len(set(keys)) == len(keys):
        return texts
    counts = dict.fromkeys(texts, 0)
    for text, count in zip(texts, spelt.counts(), strict=True):
        counts[text] += count
    chosen: dict[str, str] = {}
    for key, text in zip(keys, texts, strict=True):
        rival = chosen.setdefault(key, text)
        if (-counts[text], text) < (-counts[rival], rival):
            chosen[key] = text
    return [chosen[key] for key in keys]
