"""LightGBM stores the categories of pandas columns in order, but not whose they are."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from dtree_rules.errors import DtreeError
from dtree_rules.importers.source import NEEDS_FRAME, Declared, unsupported


def pandas_columns(
    lists: Sequence[Sequence[Any]],
    ranges: Sequence[str],
    native: Collection[int],
    used: Mapping[int, str],
    declared: Mapping[int, Declared] | None,
) -> dict[int, Sequence[Any]]:
    """Each list by its column, as the user's frame says or the ranges of training values prove.

    An ordered column is split on its codes, so it looks like any column of small whole numbers.
    """
    if not lists:
        return {}
    if declared is not None:
        if len(declared) != len(lists):
            raise DtreeError(
                f"The model has {len(lists)} categorical columns, and the frame {len(declared)}."
            )
        return dict(zip(declared, lists, strict=True))
    highest = list(map(_highest_code, ranges))
    sizes = list(map(len, lists))
    # Unless `categorical_feature` said otherwise, each column split by category came from pandas.
    choices = _choices(sizes, highest, native) or _choices(sizes, highest, ())
    if doubtful := [name for i, name in used.items() if not choices or len(choices[i]) > 1]:
        raise unsupported(
            f"this model alone: LightGBM does not record whether {min(doubtful)!r} held categories",
            NEEDS_FRAME,
        )
    sure = {column: own.pop() for column, own in enumerate(choices) if len(own) == 1}
    return {column: lists[number] for column, number in sure.items() if number is not None}


def _highest_code(seen: str) -> float:
    """Infinite if the values cannot be codes."""
    if seen == "none":
        return -1
    values = list(map(float, seen.strip("[]").split(":")))
    may_be_codes = min(values) >= 0 or not seen.startswith("[")
    return max(values) if may_be_codes and all(x.is_integer() for x in values) else float("inf")


def _choices(
    sizes: Sequence[int], highest: Sequence[float], must_have: Collection[int]
) -> list[set[int | None]]:
    """The lists that each column may have, over all the ways to deal them out in order."""

    def moves(column: int, dealt: int) -> dict[int, int | None]:
        fits = dealt < len(sizes) and highest[column] < sizes[dealt]
        passing: dict[int, int | None] = {} if column in must_have else {dealt: None}
        return passing | ({dealt + 1: dealt} if fits else {})

    reached = [{0}]
    for column in range(len(highest)):
        reached.append({after for dealt in reached[-1] for after in moves(column, dealt)})
    viable, choices = reached.pop() & {len(sizes)}, []
    for column in reversed(range(len(highest))):
        ways = [
            (dealt, choice)
            for dealt in reached[column]
            for after, choice in moves(column, dealt).items()
            if after in viable
        ]
        viable = {dealt for dealt, _ in ways}
        choices.append({choice for _, choice in ways})
    return choices[::-1] if viable else []
