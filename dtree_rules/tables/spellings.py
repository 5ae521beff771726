"""A column as the distinct texts that occur in it."""

from collections.abc import Collection, Sequence
from itertools import compress
from typing import Self

import numpy as np
from attrs import evolve, frozen

from dtree_rules.model.schema import Name
from dtree_rules.tables.table import Indices

_DASHES = ("-", "--", "\N{EN DASH}", "\N{EM DASH}")
_WORDS = ("na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none")
MARKERS = frozenset(("", "?", ".", "\\n", *_DASHES, *_WORDS))
"""These are missing values among numbers, dates and booleans, but categories among text."""
BOOLEANS = {"true": True, "false": False}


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
