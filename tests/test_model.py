import copy
import pickle

import attrs
import numpy as np
import pytest
from helpers import answer_everywhere, chain
from hypothesis import given
from strategies import models

import dtree_rules as dt


def simplified(nested):
    return dt.to_dict(dt.simplify(dt.from_dict(nested)))


def at(bound, low, high, name="x"):
    return {name: {f"<= {float(bound)}": low, f"> {float(bound)} or missing": high}}


@given(models)
def test_models_are_values(model):
    twin = pickle.loads(pickle.dumps(model))
    assert twin == model == dt.Tree(model.schema, copy.deepcopy(model.root))
    assert hash(twin) == hash(model)
    assert dt.fold(model, lambda _, below: 1 + sum(below)) == len(list(dt.walk(model)))
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        model.root.summary = None


@pytest.mark.parametrize("nest_in_case", [False, True])
@pytest.mark.parametrize("levels", [150, 5000])
def test_any_depth_works(levels, nest_in_case, tmp_path):
    tree = chain(levels, nest_in_case=nest_in_case)
    assert (dt.depth(tree), dt.leaf_count(tree)) == (levels, levels + 1)
    assert [answer_everywhere(tree, {"x": levels - n}) for n in (1, 2)] == ["b", "a"]
    dt.save(tree, tmp_path / "deep.json")
    assert dt.load(tmp_path / "deep.json") == tree == pickle.loads(pickle.dumps(tree))
    assert tree != chain(levels + 2, nest_in_case=nest_in_case)
    assert dt.depth(dt.simplify(dt.from_dict(dt.to_dict(tree)))) == levels
    assert f"depth {levels}" in repr(tree)
    assert repr(tree.root).startswith("Branch(")
    for style in ("rules", "nested"):
        assert max(map(len, dt.to_text(tree, style=style).splitlines())) < 120


def test_a_deep_tree_can_be_grown():
    x = np.arange(3000)
    tree = dt.grow({"x": x}, x % 2)
    assert dt.depth(tree) == 2999
    assert (dt.predict(tree, {"x": x}) == x % 2).all()


def test_a_rule_merges_its_repeated_tests():
    rules = dt.to_rules(dt.from_dict(at(9, at(1, "a", at(5, "b", "c")), "d")))
    bounds = [[(c.test.bound, c.negated) for c in rule.conditions] for rule in rules]
    assert bounds == [[(1, False)], [(1, True), (5, False)], [(5, True), (9, False)], [(9, True)]]


def test_simplify_drops_a_test_that_the_path_has_settled():
    assert simplified(at(1, at(2, "a", "never"), "b")) == at(1, "a", "b")


def test_simplify_removes_splits_that_change_no_answer():
    assert simplified(at(1, "a", at(2, "a", "a", "z"))) == "a"
    assert simplified(at(1, at(5, "a", "b", "z"), at(5, "a", "b", "z"))) == at(5, "a", "b", "z")
    assert simplified(at(1, "a", at(2, "a", "b"))) == at(2, "a", "b")


def test_simplify_joins_categories_and_keeps_their_rows():
    tree = dt.simplify(dt.id3({"c": list("pqrrr")}, list("aabbb")))
    assert dt.to_dict(tree) == {"c": {'in ["p", "q"]': "a", 'not in ["p", "q"] or missing': "b"}}
    assert [rule.support for rule in dt.to_rules(tree)] == [2, 3]
