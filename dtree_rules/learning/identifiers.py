"""Columns that name a row instead of describing it. Rules on them only memorise the table."""

import re
from collections.abc import Sequence

import numpy as np
from attrs import evolve

from dtree_rules.learning.examples import Examples
from dtree_rules.model.schema import Name
from dtree_rules.notices import log
from dtree_rules.tables import Column, Floats, Table
from dtree_rules.tables.frames import among

_FEWEST_ROWS = 10
_FEWEST_CATEGORIES = 20
_NAMES_A_KEY = re.compile(
    r"(^|[\W_])(id|uid|key|no|nr|num|number|index|idx|row|serial|ref|unnamed\W*\d*)$"
    r"|(?-i:[a-z](Id|ID))$|^id[\W_]|编号|序号",
    re.IGNORECASE,
)
_NAMES_A_QUANTITY = re.compile(
    r"^[a-z]\d*$|^\d+$|time|second|minute|hour|day|date|week|month|year|(^|[\W_])age|step|rank",
    re.IGNORECASE,
)


def without_identifiers(examples: Examples, keep: list[Name]) -> Examples:
    table = examples.table
    keys = identifiers_among(table.columns, [*keep, *examples.words], table.rows)
    kept = tuple(column for column in table.columns if column.name not in keys)
    return evolve(examples, table=Table(kept, table.rows))


def identifiers_among(columns: Sequence[Column], keep: Sequence[Name], rows: int) -> set[Name]:
    """Those to leave out, which are announced. The columns may be a sample of the rows."""
    exempt = among([column.name for column in columns], keep)
    keys = [c.name for c in columns if c.name not in exempt and _is_identifier(c, rows)]
    if not keys or len(keys) == len(columns):
        return set()
    log.warning(
        "Left out, as they look like identifiers or free text: %s. See keep= and text=.",
        ", ".join(map(str, keys)),
    )
    return set(keys)


def _is_identifier(column: Column, rows: int) -> bool:
    """Labels that hardly repeat, or whole numbers that never do and are named or run like keys."""
    if column.clock or column.ordered:
        return False
    present = column.values[~np.isnan(column.values)]
    if column.categories is not None:
        distinct = len(column.categories)
        is_unique = distinct == len(present) >= _FEWEST_ROWS
        return is_unique or distinct > max(len(present) / 2, _FEWEST_CATEGORIES)
    if len(present) < _FEWEST_ROWS or not _are_distinct_integers(present[:200]):
        return False
    name = str(column.name)
    filled = rows * len(present) / len(column.values)
    runs_on = np.ptp(present) < 2 * filled and not _NAMES_A_QUANTITY.search(name)
    return bool(runs_on or _NAMES_A_KEY.search(name)) and _are_distinct_integers(present)


def _are_distinct_integers(values: Floats) -> bool:
    is_whole = np.isfinite(values).all() and (values == np.rint(values)).all()
    return bool(is_whole) and len(np.unique(values)) == len(values)
