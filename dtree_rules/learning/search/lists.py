"""The search for an ordered list: sprout rules where it errs, and polish them all in turn."""

from collections.abc import Sequence

import numpy as np

from dtree_rules.kernels.layout import Array
from dtree_rules.kernels.tuning.binned import Binned
from dtree_rules.kernels.tuning.lists import LONGEST, RULE, Ledger, list_losses, revise
from dtree_rules.learning.recipe import Recipe
from dtree_rules.learning.search.bins import Bins
from dtree_rules.threads import check_in

_FEWEST_TRIES, _MOST_TRIES = 6, 120
_CHANCE_OF_EACH_END = 0.2


def running_sets(table: Binned) -> Array:
    """For each bin of each column, the rows in it or an earlier one."""
    bins = np.arange(table.columns["bins"].max(), dtype=np.uint8)[:, None]
    columns = zip(np.ascontiguousarray(table.codes.T), table.columns["bins"], strict=True)
    return np.concatenate([_bits(codes <= bins[:count]) for codes, count in columns])


def _bits(flags: Array) -> Array:
    words = np.zeros((len(flags), -(-flags.shape[1] // 64) * 8), np.uint8)
    words[:, : -(-flags.shape[1] // 8)] = np.packbits(flags, axis=1, bitorder="little")
    return words.view("<u8")


class ListSearch:
    """A `Search` whose drafts are arrays of `RULE`. A recipe's leaves are its rules."""

    def __init__(
        self, bins: Bins, up_to: Array, recipe: Recipe, rows: Array, seed: Sequence[int]
    ) -> None:
        self._table, self._bench, self._rows = bins.table, bins.bench(), rows
        self._most = recipe.max_leaves or len(rows)
        self._random, self._draft = np.random.default_rng(seed), np.zeros(1, RULE)
        count = len(bins.table.codes)
        reach = _bits(np.bincount(rows, minlength=count)[None] > 0)
        longest = LONGEST if recipe.max_depth is None else min(int(recipe.max_depth), LONGEST)
        bits = np.empty_like(reach[0])
        self._ledger = Ledger(up_to, reach, np.zeros(count), np.empty(count), bits, longest)

    def lower(self, price: float) -> Array:
        self._draft = self.shake(self._extend(self._draft, price), price)
        return self._draft

    def starts(self, inherited: list[Array], price: float) -> list[Array]:
        return inherited or [self.lower(price * factor) for factor in (27, 9, 3, 1)][-1:]

    def tune(self, draft: Array, price: float) -> Array:
        return self._revise(draft, price, 0)

    def shake(self, draft: Array, price: float) -> Array:
        return self.tune(self._extend(draft, price), price)

    def cost(self, draft: Array) -> float:
        return float(self.losses(draft, self._rows).sum() + draft["fee"][:-1].sum())

    def losses(self, draft: Array, rows: Array) -> Array:
        losses = np.empty(len(rows))
        list_losses(self._table, draft, rows, losses)
        return losses

    def size(self, draft: Array) -> float:
        return float(draft["size"].sum())

    def is_full(self, draft: Array) -> bool:
        return len(draft) >= self._most

    def _extend(self, draft: Array, price: float) -> Array:
        """Try new rules. If there are then too many, the weakest go, a few at a time."""
        draft = self._revise(draft, price, min(_FEWEST_TRIES + len(draft) // 3, _MOST_TRIES))
        while len(draft) > self._most:
            weakest = np.argsort(draft["worth"][:-1], kind="stable")
            draft = self.tune(
                np.delete(draft, weakest[: (len(draft) - self._most + 2) // 3]), price
            )
        return draft

    def _revise(self, draft: Array, price: float, tries: int) -> Array:
        check_in()
        chances = self._random.random((tries, LONGEST + 3))
        spread = (chances[:, -1] - _CHANCE_OF_EACH_END) / (1 - 2 * _CHANCE_OF_EACH_END)
        places = -np.sort(-(spread * len(draft)).clip(0, len(draft) - 1).astype(np.int64))
        reach = np.empty((len(draft), self._ledger.reach.shape[1]), np.uint64)
        reach[0] = self._ledger.reach[0]
        ledger, new = self._ledger._replace(reach=reach), np.zeros(len(draft) + tries, RULE)
        return new[revise(self._table, self._bench, ledger, draft, new, places, chances, price) :]
