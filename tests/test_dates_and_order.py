"""Learning from dates, times and ordered categories."""

from datetime import date, datetime, time, timedelta

import numpy as np
import pandas as pd
import pytest
from helpers import answer_everywhere, reloaded
from hypothesis import given
from hypothesis import strategies as st

import dtree_rules as dt

LEARNERS = [dt.grow, dt.c45, dt.learn, dt.learn_rules]
SIZES = ["XS", "S", "M", "L", "XL"]


@pytest.mark.parametrize(
    ("earlier", "later", "printed"),
    [
        (date(2023, 11, 20), date(2024, 1, 9), "2024-01-01"),
        (date(2024, 2, 1), date(2024, 3, 1), "2024-03-01"),
        (date(1066, 3, 4), date(1066, 3, 5), "1066-03-05"),
        (datetime(2024, 3, 4, 23, 10), datetime(2024, 3, 5, 0, 10), "2024-03-05"),
        (datetime(2024, 3, 4, 8, 20), datetime(2024, 3, 4, 8, 40), "2024-03-04 08:30"),
        (datetime(2024, 3, 4, 8, 20, 1), datetime(2024, 3, 4, 8, 20, 2), "2024-03-04 08:20:02"),
        (datetime(2024, 3, 1), datetime(2024, 3, 1, 0, 0, 20), "2024-03-01 00:00:10"),
        (time(16, 40), time(17, 55), "17:00"),
    ],
)
@pytest.mark.parametrize("learner", LEARNERS)
def test_a_cut_falls_on_the_roundest_moment(learner, earlier, later, printed):
    tree = learner({"at": [earlier, later] * 20}, ["old", "new"] * 20)
    text = dt.to_text(tree)
    assert f"at < {printed} then old" in text or f"at >= {printed} then new" in text
    assert answer_everywhere(tree, {"at": printed}) == "new"
    assert answer_everywhere(tree, {"at": earlier}) == "old"


@given(st.lists(st.none() | st.datetimes(), min_size=2, max_size=8))
def test_a_full_tree_parts_any_two_seconds(moments):
    labels = [str(moment and moment.replace(microsecond=0)) for moment in moments]
    tree = reloaded(dt.grow({"at": moments}, labels))
    assert [answer_everywhere(tree, {"at": moment}) for moment in moments] == labels


def test_daily_dates_are_not_taken_for_identifiers():
    days = [date(2024, 1, 1) + timedelta(day) for day in range(90)]
    table = {"start_no": days, "noise": [day % 2 for day in range(90)]}
    tree = dt.learn(table, [day.month == 2 for day in days])
    assert "2024-02-01 <= start_no < 2024-03-01 then True" in dt.to_text(tree)


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_level_that_training_lacks_goes_where_the_order_puts_it(learner):
    sizes = pd.Categorical(["S", "M", "L"] * 20, SIZES, ordered=True)
    tree = learner({"size": sizes}, ["small", "large", "large"] * 20)
    answers = [answer_everywhere(tree, {"size": size}) for size in [*SIZES, "new", None]]
    assert answers == ["small"] * 2 + ["large"] * 5
    assert "{XS, S}" in dt.to_text(tree)


@given(st.lists(st.tuples(st.integers(-1, 4), st.integers(0, 2)), min_size=2, max_size=30))
def test_ordered_categories_split_as_their_ranks_do(rows):
    codes, labels = np.array(rows).T
    table = {"size": pd.Categorical.from_codes(codes, SIZES, ordered=True)}
    ranks = {"size": np.where(codes < 0, np.nan, codes)}
    by_order, by_rank = dt.grow(table, labels, max_depth=2), dt.grow(ranks, labels, max_depth=2)
    expected = dt.predict_proba(by_rank, {"size": [*range(5), None]}).tolist()
    for model in (by_order, reloaded(by_order)) if (codes >= 0).any() else ():
        assert dt.predict_proba(model, {"size": [*SIZES, None]}).tolist() == expected


def test_an_ordered_target_has_the_classes_of_any_other():
    tree = dt.grow({"x": [1, 2]}, pd.Categorical(["S", "L"], SIZES, ordered=True))
    assert tree.schema.classes == ("L", "S")
    assert dt.predict(tree, {"x": [1, 2]}).tolist() == ["S", "L"]


def test_a_list_counts_the_rows_that_its_ordered_tests_take():
    random = np.random.default_rng(0)
    a, b = random.integers(-1, 5, (2, 600))
    table = {
        x: pd.Categorical.from_codes(c, SIZES, ordered=True) for x, c in {"a": a, "b": b}.items()
    }
    model = dt.learn_rules(table, ((a > 2) & (b < 2) | (a == 1)) ^ (random.random(600) < 0.05))
    supports = [rule.support for rule in dt.to_rules(model)]
    assert np.bincount(dt.predict_rule(model, table))[1:].tolist() == supports
    assert len(supports) > 2
