from math import log2, nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtree_rules as dt

pairs = st.lists(st.tuples(st.integers(0, 4) | st.none(), st.sampled_from("abcd")), min_size=1)


def test_textbook_entropies():
    assert dt.entropy("aaaabbcd") == 1.75
    assert dt.entropy(range(16)) == 4
    assert dt.entropy([]) == dt.entropy("aa") == 0


def test_gini_and_variance():
    assert dt.gini("aaab") == 0.375
    assert dt.variance(np.array([1, 2, 3, 6])) == 3.5


@given(pairs)
def test_measures_stay_in_their_ranges(rows):
    values, labels = zip(*rows, strict=True)
    classes = len(set(labels))
    assert 0 <= dt.entropy(labels) <= log2(classes) + 1e-12
    assert 0 <= dt.information_gain(values, labels) <= dt.entropy(labels)
    assert 0 <= dt.gain_ratio(values, labels) <= 1
    assert 0 <= dt.gini(labels) <= 1 - 1 / classes + 1e-12


def test_every_kind_of_missing_is_one_value():
    assert dt.entropy([None, nan, float("nan"), np.float32("nan")]) == 0


def test_bad_input_is_named():
    with pytest.raises(dt.DtreeError, match="2 values but 3 labels"):
        dt.information_gain("ab", "abc")
    with pytest.raises(dt.DtreeError, match="needs numbers"):
        dt.variance([1, None])
