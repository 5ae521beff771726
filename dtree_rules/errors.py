"""The one exception that bad input raises."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral


class DtreeError(ValueError):
    """The data, an option or a model file cannot be used. The message names the cause."""


def not_among(what: str, given: object, known: Iterable[object]) -> DtreeError:
    """The error for a name that does not exist, with the nearest one that does."""
    by_spelling = {str(name).casefold(): name for name in known}
    nearest = get_close_matches(str(given).casefold(), by_spelling, n=1)
    if nearest:
        hint = f"Did you mean {by_spelling[nearest[0]]!r}?"
    else:
        names = [repr(name) for name in by_spelling.values()]
        hint = f"There are: {', '.join(names[:12])}{', ...' if names[12:] else '.'}"
    return DtreeError(f"There is no {what} {given!r}. {hint}")


def require_whole(option: str, value: object, *, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise DtreeError(f"{option} must be a whole number, {least} or more, but is {value!r}.")
