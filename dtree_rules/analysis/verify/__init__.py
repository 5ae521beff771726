"""Checking a model against its source, or against code that was generated from it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from math import isclose
from numbers import Real
from os import PathLike
from pathlib import Path
from statistics import median
from typing import Any

from dtree_rules.analysis.verify.counterpart import Counterpart, Rejected, Reply, of_function
from dtree_rules.analysis.verify.estimators import FLOAT64_ROUNDING, of_estimator
from dtree_rules.analysis.verify.python import of_python
from dtree_rules.analysis.verify.rows import Row, boundary_rows, filler, table_rows
from dtree_rules.analysis.verify.sql import of_sql
from dtree_rules.analysis.verify.verification import Mismatch, Verification
from dtree_rules.compiler.plan import Output, Plan
from dtree_rules.errors import DtreeError
from dtree_rules.model.ensemble import Model
from dtree_rules.notices import progress
from dtree_rules.prediction import predict, predict_proba, predict_rule
from dtree_rules.tables import Data

__all__ = ["Mismatch", "Verification", "boundary_rows", "verify"]

MOST_KEPT = 1_000
CELLS_AT_ONCE = 1_000_000
_PREDICTORS: dict[Output, Any] = {"label": predict, "proba": predict_proba, "rule": predict_rule}


def verify(
    model: Model,
    against: Any,
    data: Data = None,
    *,
    output: Output | None = None,
    name: str | None = None,
    dialect: str | None = None,
    connection: Any = None,
) -> Verification:
    """Compare answers on rows built to reach every rule and both sides of every test.

    Args:
        against: A fitted estimator, pipeline or booster; a function of one row; or the path of a
            `.py` or `.sql` file. A Python file is run, with all the powers of this process.
        data: More rows to compare on.
        output: What a function or file returns. A generated file says so itself.
        name: The function to check, in a Python file with several.
        dialect: That of an SQL file that has lost its first line.
        connection: A psycopg connection or a Spark session, for SQL in those dialects.
    """
    Plan(model, output or "label")
    if hasattr(against, "predict"):
        other = of_estimator(model, against, data)
    else:
        other = _of_code(model, against, output, name, dialect, connection)
    given = () if data is None else table_rows(model, data)
    rows = chain(given, boundary_rows(model, other.strangers))
    size = CELLS_AT_ONCE // (len(model.schema.features) + 10) + 1
    mismatches: list[Mismatch] = []
    rejected, tally = Counter[str](), Counter[str]()
    while batch := list(islice(rows, size)):
        progress("Comparing")
        for outcome in _compared(model, other, batch):
            if isinstance(outcome, Rejected):
                rejected[outcome.reason] += 1
            elif isinstance(outcome, Mismatch):
                tally["differs"] += 1
                mismatches += [outcome] * (len(mismatches) < MOST_KEPT)
            else:
                tally[outcome] += 1
    return Verification(
        tally.total(), tally["differs"], tuple(mismatches), dict(rejected), tally["tie"], other.edit
    )


def _of_code(
    model: Model,
    against: Any,
    output: Output | None,
    name: str | None,
    dialect: str | None,
    connection: Any,
) -> Counterpart:
    if isinstance(against, str | PathLike):
        path = Path(against)
        try:
            if path.suffix.lower() == ".py":
                return of_python(model, path, output, name)
            if path.suffix.lower() == ".sql":
                return of_sql(model, path, output, dialect, connection)
        except OSError as error:
            raise DtreeError(f"Cannot read {path}: {error.strerror}.") from None
        raise DtreeError(
            f"Give the path of a .py or .sql file, not {str(path)[-60:]!r}. "
            "For other forms, use compile --check."
        )
    if not callable(against):
        kind = type(against).__name__
        raise DtreeError(
            f"Expected an estimator, a function or a path to verify, but got a {kind}."
        )
    ask = of_function(model, against, output or "label", may_reject=True)
    return Counterpart(ask, (output or "label",), FLOAT64_ROUNDING)


def _compared(
    model: Model, other: Counterpart, batch: Sequence[Row]
) -> Iterator[Rejected | Mismatch | str]:
    rows = list({tuple(row.items()): row for row in batch}.values())
    features = model.used_features or model.schema.features[:1]
    table = {f.name: [row.get(f.name, x) for row in rows] for f in features for x in [filler(f)]}
    ours = {kind: _PREDICTORS[kind](model, table or rows).tolist() for kind in other.outputs}
    # A sum near 0 is only as precise as its terms, which are about as large as other answers.
    is_sum = not model.schema.classes and "label" in ours and getattr(model, "link", "") != "exp"
    scale = median(map(abs, ours["label"])) if is_sum else 1.0 * bool(model.schema.classes)

    def is_close(one: float, found: Any) -> bool:
        slack = other.tolerance
        return isinstance(found, Real) and isclose(one, found, rel_tol=slack, abs_tol=slack * scale)

    def judged(row: Row, expected: Mapping[Output, Any], reply: Reply) -> Rejected | Mismatch | str:
        if isinstance(reply, Rejected):
            return reply
        if isinstance(reply, Exception):
            return Mismatch(row, expected[other.outputs[0]], reply)
        if shares := reply.get("proba"):
            own = tuple([expected["proba"][place] for place in shares])
            if not all(map(is_close, own, shares.values())):
                return Mismatch(row, own, tuple(shares.values()))
        for kind in reply.keys() - {"proba"}:
            wanted, found = expected[kind], reply[kind]
            is_number = kind == "label" and not model.schema.classes
            if not (is_close(wanted, found) if is_number else found == wanted):
                share = dict(zip(model.schema.classes, expected.get("proba", ()), strict=False))
                is_tie = shares and is_close(share[wanted], share.get(found))
                return "tie" if is_tie else Mismatch(row, wanted, found)
        return "agrees"

    for place, (row, reply) in enumerate(zip(rows, other.ask(rows), strict=True)):
        yield judged(row, {kind: answers[place] for kind, answers in ours.items()}, reply)
