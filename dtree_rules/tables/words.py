"""A column of texts as one sparse column for each word."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, repeat

import numpy as np

from dtree_rules.errors import DtreeError
from dtree_rules.model.texts import is_unspaced, spaced
from dtree_rules.tables.table import Column, Indices, SparseColumn

_CODE_POINTS = 0x110000
_LEAST_CHINESE_SHARE = 0.01
"""A stray quotation in an English table should not call for a Chinese segmenter."""


class Texts:
    """The runs of each row's text, as `model.texts` defines them. A missing text has none."""

    def __init__(self, column: Column) -> None:
        self.column = column
        labels = column.categories or ()
        for label in labels:
            if not isinstance(label, str):
                raise DtreeError(f"Column {column.name!r} is to be text, but holds {label!r}.")
        distinct = [*(spaced(str(label)).split() for label in labels), []]
        by_row = [distinct[code] for code in column.codes().tolist()]
        self.runs = list(chain.from_iterable(by_row))
        self.owners = np.repeat(np.arange(len(by_row)), list(map(len, by_row)))

    def vocabulary(self, most: int, stop_words: Iterable[str]) -> list[str]:
        """The commonest words. Ties go to the first in the alphabet."""
        counts = Counter(self.runs)
        chinese = {run: counts.pop(run) for run in list(counts) if is_unspaced(run)}
        if sum(chinese.values()) >= _LEAST_CHINESE_SHARE * len(self.column.values):
            counts.update(self._segment(chinese))
        for word in stop_words:
            counts.pop(word.lower(), None)
        return sorted(sorted(counts), key=counts.__getitem__, reverse=True)[:most]

    def _segment(self, runs: dict[str, int]) -> list[str]:
        try:
            import rjieba
        except ImportError:
            raise DtreeError(
                f"Column {self.column.name!r} holds Chinese, and finding its words needs the "
                "rjieba package. Install it with: pip install rjieba"
            ) from None
        words: list[str] = rjieba.cut(" ".join(Counter(runs).elements()))
        return [word for word in words if word != " "]

    def columns(self, words: Sequence[str]) -> list[SparseColumn]:
        """For each word, a column that is 1 where the text contains it."""
        rows = len(self.column.values)
        places = {word: place for place, word in enumerate(words)}
        whole = np.fromiter(map(places.get, self.runs, repeat(-1)), np.int64, len(self.runs))
        found = [(whole * rows + self.owners)[whole >= 0]]
        if inner := {word: place for word, place in places.items() if is_unspaced(word)}:
            found += [place * rows + owner for place, owner in self._within_runs(inner)]
        pairs = np.sort(np.concatenate(found))
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        edges = np.searchsorted(pairs, np.arange(len(words) + 1) * rows).tolist()
        nonzero, ones = (pairs % max(rows, 1)).astype(np.int32), np.ones(rows)
        return [
            SparseColumn(word, ones[: stop - start], nonzero=nonzero[start:stop], rows=rows)
            for word, start, stop in zip(words, edges, edges[1:], strict=False)
        ]

    def _within_runs(self, places: dict[str, int]) -> Iterable[tuple[Indices, Indices]]:
        """Each word's place with each row that holds it. All matches grow a character at a time."""
        text = np.frombuffer(" ".join([*self.runs, ""]).encode("utf-32-le"), np.uint32)
        owners = np.repeat(self.owners, [len(run) + 1 for run in self.runs])
        starts = np.arange(len(text))
        states, known = np.zeros(len(text), np.int64), {"": 0}
        for length in range(1, max(map(len, places)) + 1):
            prefixes = sorted({word[:length] for word in places if len(word) >= length})
            keys = np.array([known[each[:-1]] * _CODE_POINTS + ord(each[-1]) for each in prefixes])
            wanted = states * _CODE_POINTS + text[starts + length - 1]
            states = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
            is_match = keys[states] == wanted
            starts, states = starts[is_match], states[is_match]
            words = np.array([places.get(each, -1) for each in prefixes])[states]
            yield words[words >= 0], owners[starts[words >= 0]]
            known = {prefix: state for state, prefix in enumerate(prefixes)}
