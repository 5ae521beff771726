"""The settings of the one grower."""

from numbers import Real
from typing import Any, TypedDict

from attrs import Attribute, field, fields_dict, frozen

from dtree_rules.errors import DtreeError, require_whole
from dtree_rules.learning.criteria import Criterion


class Limits(TypedDict, total=False):
    """When to stop splitting."""

    max_depth: int | None
    min_samples_split: int
    min_samples_leaf: int
    max_leaves: int | None
    min_weight_leaf: float
    min_gain: float


def _whole(default: int | None, least: int) -> Any:
    def check(_: object, option: "Attribute[Any]", value: object) -> None:
        if not (value is None and default is None):
            require_whole(option.name, value, least=least)

    return field(default=default, validator=check)


def _not_negative(_: object, option: "Attribute[Any]", value: Any) -> None:
    if not (isinstance(value, Real) and float(value) >= 0):
        raise DtreeError(f"{option.name} must be a number, 0 or more, but is {value!r}.")


@frozen(kw_only=True)
class Recipe:
    criterion: Criterion
    multiway: bool = False
    max_depth: int | None = _whole(None, least=0)
    min_samples_split: int = _whole(2, least=2)
    min_samples_leaf: int = _whole(1, least=1)
    max_leaves: int | None = _whole(None, least=1)
    min_weight_leaf: float = field(default=0.0, validator=_not_negative)
    min_gain: float = field(default=0.0, validator=_not_negative)
    columns_per_split: int = 0
    """How many columns a split may choose from, drawn by `seed`. 0 means all."""
    seed: int = 0
    is_wary: bool = False
    """Take from a subset's gain what its many categories would gain by chance."""

    @property
    def has_limit(self) -> bool:
        defaults = fields_dict(Recipe)
        return any(getattr(self, x) != defaults[x].default for x in Limits.__annotations__)
