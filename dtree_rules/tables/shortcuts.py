"""One pass over a file, on the guess that each column goes on as it starts.

In a long file, numbers, dates and a few repeated words never become Python strings this way. A cell
that does not fit the guess is NULL, and its column is then fetched as text like any other.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from attrs import evolve

from dtree_rules.model.schema import Name
from dtree_rules.tables.cells import Cells
from dtree_rules.tables.guesses import CELL, Guess, Wish, declared, from_sample, plain_numbers
from dtree_rules.tables.spellings import Spelt
from dtree_rules.tables.table import Column

_MOST_COPIES = 32
"""Past this many columns with one guess, a loop in the query costs less than a copy for each."""


def fetch(cells: Cells, wishes: Mapping[Name, Wish]) -> Iterator[Column | Spelt]:
    """Each column, in no particular order."""
    left = dict(wishes)
    for found in _guessed(cells, wishes):
        if found:
            del left[found.name]
            yield found
    yield from cells.spelt(list(left))


def _guessed(cells: Cells, wishes: Mapping[Name, Wish]) -> Iterator[Column | Spelt | None]:
    guesses = {}
    for name, wish in wishes.items():
        if (field := cells.fields[name]).quantity:
            guesses[name] = declared(name, field, wish)
        elif cells.is_short:
            yield plain_numbers(name, cells.sample[name], wish)
        else:
            guesses[name] = from_sample(name, cells.sample[name], wish)
    if made := {name: guess for name, guess in guesses.items() if guess}:
        for name, array in _arrays(cells, made):
            if type(array) is np.ndarray:  # nothing is masked
                yield made[name].finish(array)


def _arrays(cells: Cells, guesses: Mapping[Name, Guess]) -> Iterator[tuple[Name, Any]]:
    alike = defaultdict(list)
    for name, guess in guesses.items():
        alike[guess.sql].append(name)
    expressions: dict[Name, str] = {}
    loops = ["*"]
    for sql, names in alike.items():
        texts = {name: cells.fields[name].text for name in names}
        if len(names) <= _MOST_COPIES:
            expressions |= {name: sql.replace(CELL, text) for name, text in texts.items()}
            continue
        loop, body = f"loop{len(loops)}", sql.replace(CELL, "cell")
        loops.append(f"list_transform([{', '.join(texts.values())}], lambda cell: {body}) {loop}")
        expressions |= {name: f"{loop}[{place}]" for place, name in enumerate(names, 1)}
    looped = evolve(cells, source=f"(SELECT {', '.join(loops)} FROM {cells.source})")
    return zip(expressions, looped.arrays(list(expressions.values())), strict=True)
