"""An honest estimate of how a learner does on new rows: all of it is rerun without them."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from attrs import frozen

from dtree_rules.learning.examples import Options, Target, gather
from dtree_rules.learning.scores import deal_folds, score
from dtree_rules.model.ensemble import Ensemble, Model
from dtree_rules.notices import progress, quiet
from dtree_rules.prediction import predict
from dtree_rules.tables import Data

FOLDS = 5
ROWS_ENOUGH_FOR_ONE_FOLD = 40_000


@frozen
class Estimate:
    """Accuracy or R², beside that of always giving the commonest class or the mean."""

    score: float
    baseline: float
    method: str


def estimate(
    model: Model, learner: Callable[..., Model], data: Data, target: Target, **settings: Any
) -> Estimate | None:
    """`model` is what `learner` made of these arguments. None if the rows are too few."""
    settings["task"] = model.schema.task
    with quiet():
        examples = gather(data, target, cast(Options, settings), None)
    truth, everyone = examples.target.values, examples.rows_in_play()

    def guess(rows: np.typing.NDArray[Any]) -> float:
        known = truth[rows]
        return float(np.bincount(known.astype(int)).argmax() if examples.classes else known.mean())

    if isinstance(model, Ensemble):
        baseline = score(examples, everyone, np.array(guess(everyone)))
        if model.oob_score is None:
            return None
        return Estimate(model.oob_score, baseline, "out of bag")
    if len(everyone) < 2 * FOLDS:
        return None

    for applied in ("categorical", "ignore", "columns", "class_weight"):
        settings.pop(applied, None)
    folds = deal_folds(truth, everyone, FOLDS, settings.get("seed", 0) + 1)
    folds = folds[:1] if len(everyone) >= ROWS_ENOUGH_FOR_ONE_FOLD else folds
    positions = {label: position for position, label in enumerate(examples.classes)}
    answers: list[float] = []
    guesses: list[float] = []
    for number, held in enumerate(folds):
        progress("Estimating on held-out rows", number, len(folds))
        rest = np.setdiff1d(everyone, held, assume_unique=True)
        settings["weights"] = None if examples.weights is None else examples.weights[rest]
        with quiet():
            rerun = learner(examples.table.take(rest), examples.target.take(rest), **settings)
        predicted = predict(rerun, examples.table.take(held)).tolist()
        answers += [positions[label] for label in predicted] if positions else predicted
        guesses += [guess(rest)] * len(held)
    rows = np.concatenate(folds)
    method = f"{FOLDS}-fold cross-validation" if folds[1:] else "a fifth of the rows, held out"
    ours, baseline = (score(examples, rows, np.array(each)) for each in (answers, guesses))
    return Estimate(ours, baseline, method)
