"""A first look at an engine's table, which settles the task and each column's bins."""

from collections.abc import Mapping, Sequence
from statistics import median_low

import numpy as np
from attrs import evolve, frozen

from dtree_rules.engines.engine import Listing
from dtree_rules.errors import DtreeError, require_whole
from dtree_rules.learning.examples import Options
from dtree_rules.learning.identifiers import identifiers_among
from dtree_rules.learning.levelwise.bins import Bins, for_labels, for_quantiles, for_values
from dtree_rules.learning.levelwise.intake import Intake, Source
from dtree_rules.learning.targets import as_task
from dtree_rules.limits import MOST_CATEGORIES_ON_AN_ENGINE, require_at_most
from dtree_rules.model.schema import Name, Task
from dtree_rules.model.times import Clock
from dtree_rules.notices import log, progress
from dtree_rules.tables import Column, as_categories, as_column, as_table

_BINS, _BINS_IF_SMALL = 256, 1024
_FEW_ROWS, _FEW_COLUMNS = 200_000, 100
_SAMPLED_PER_BIN = 100
_SAFE_TO_LIST = 200_000


@frozen
class Survey:
    features: Mapping[str, Bins]
    classes: Bins | None
    centre: float
    """A typical number of the target. Sums of distances from it lose the fewest digits."""


def survey(intake: Intake, options: Options, keep: Sequence[Name] | None) -> Survey:
    """Unless `keep` is None, identifiers that it does not name are left out."""
    progress("Surveying")
    is_small = intake.rows <= _FEW_ROWS and len(intake.sources) - 1 <= _FEW_COLUMNS
    most = options.get("bins", _BINS_IF_SMALL if is_small else _BINS)
    require_whole("bins", most, least=2)
    sample = _sample(intake, most * _SAMPLED_PER_BIN)
    offered = {x: column for x, column in sample.items() if x != "y"}
    if keep is not None:
        left_out = identifiers_among(list(offered.values()), keep, intake.rows)
        offered = {x: column for x, column in offered.items() if column.name not in left_out}
    few = [x for x, column in offered.items() if len(np.unique(column.values)) <= most + 1]
    labelled = [x for x in offered if intake.sources[x].holds_labels]
    listings = _listings(intake, {x: sample[x] for x in ["y", *few, *labelled]})

    features, rough = {}, 0
    for x, column in offered.items():
        listing = listings.get(x)
        if listing and x in labelled:
            features[x] = for_labels(column.name, *listing)
        elif listing and len(listing.values) <= most:
            features[x] = for_values(evolve(column, values=np.unique(listing.values) * 1.0))
        else:
            values = np.append(column.values, listing.values if listing else [])
            features[x], rough = for_quantiles(evolve(column, values=values), most), rough + 1
    if rough:
        message = "In %d of the columns, cuts are %d quantiles of about %d rows. See bins=."
        log.warning(message, rough, most - 1, min(intake.rows, most * _SAMPLED_PER_BIN))
    classes = _classes(intake, listings.get("y"), options.get("task"))
    targets = [0.0] if classes else sample["y"].values.tolist() or intake.extremes
    return Survey(features, classes, float(median_low(targets)))


def _sample(intake: Intake, size: int) -> dict[str, Column]:
    """Rows picked by a hash of their values, so the same whatever their order."""
    table, fields = intake.table, sorted(intake.sources)
    picked = table.where(f"{table.HASH.format(', '.join(fields))} % {-(-intake.rows // size)} = 0")
    columns = as_table(picked.select(**{x: x for x in fields}).rows())
    copies = np.minimum(columns["n"].values, _SAMPLED_PER_BIN).astype(np.intp)
    columns = columns.take(np.repeat(np.arange(columns.rows), copies))
    return {x: _named(columns[x], source) for x, source in intake.sources.items()}


def _named(column: Column, source: Source) -> Column:
    if source.type in ("date", "instant", "time"):
        clock: Clock = "time" if source.type == "time" else "date"
        return Column(source.name, column.values, clock=clock, utc=source.type == "instant")
    return evolve(column, name=source.name)


def _listings(intake: Intake, sample: Mapping[str, Column]) -> dict[str, Listing]:
    """For those of the columns that do not have too many values."""
    table, fields = intake.table, list(sample)
    if risky := [x for x in fields if _unseen_share(sample[x]) * intake.rows > _SAFE_TO_LIST]:
        estimates = table.summary(**{x: table.ESTIMATE.format(x) for x in risky})
        for x in risky:
            if estimates[x] > 4 * MOST_CATEGORIES_ON_AN_ENGINE:
                _require_few(intake.sources[x], estimates[x])
                fields.remove(x)
    listings = table.listings(fields) if fields else {}
    for x, listing in listings.items():
        _require_few(intake.sources[x], len(listing.values))
    return listings


def _unseen_share(sample: Column) -> float:
    """Good and Turing's estimate of the share of rows whose value the sample lacks."""
    counts = np.unique(sample.values, return_counts=True)[1]
    return (1 + np.count_nonzero(counts == 1)) / (1 + len(sample.values))


def _require_few(source: Source, count: int) -> None:
    if source.holds_labels:
        subject, advice = f"Column {source.name!r}", f"Leave it out with ignore=[{source.name!r}]."
        require_at_most(MOST_CATEGORIES_ON_AN_ENGINE, count, subject, "or so categories", advice)


def _classes(intake: Intake, listing: Listing | None, task: Task | None) -> Bins | None:
    source = intake.sources["y"]
    if listing is None:
        if task == "classification":
            raise DtreeError(f"The target {source.name!r} has too many values to be classes.")
        as_task(Column(source.name, np.array(intake.extremes, float)), "regression", intake.rows)
        return None
    target = as_column(listing.values, source.name)
    target = as_categories(target) if source.holds_labels else target
    is_numeric = as_task(target, task, intake.rows).categories is None
    return None if is_numeric else for_labels(source.name, *listing)
