"""Every way of asking a model gives the same answer."""

import numpy as np
import pytest
from helpers import answer_everywhere, compiled, matching_rules
from hypothesis import find, given
from hypothesis import strategies as st
from strategies import boosted, ensembles, grown_trees, models, trees

import dtree_rules as dt
from dtree_rules.compiler import lowering
from dtree_rules.testing import rows


def some_rows(data, model):
    return data.draw(st.lists(rows(model), min_size=4, max_size=4))


@given(models, st.data())
def test_classify_predict_rules_and_module_agree(model, data):
    for row in some_rows(data, model):
        rule = matching_rules(model, row)[0]
        assert answer_everywhere(model, row) == rule.prediction
        assert (
            compiled(model, output="rule")(row) == rule.number == dt.predict_rule(model, [row])[0]
        )
        if model.schema.classes:
            shares = dt.predict_proba(model, [row])[0]
            assert compiled(model, output="proba")(row) == tuple(shares) == rule.summary.shares


@given(ensembles(), st.data())
def test_an_ensemble_is_the_mean_of_its_trees_everywhere(model, data):
    for row in some_rows(data, model):
        outputs = [matching_rules(tree, row)[0].summary.outputs for tree in model.trees]
        means, answer = np.mean(outputs, axis=0), answer_everywhere(model, row)
        if model.schema.classes:
            shares = dt.predict_proba(model, [row])[0]
            assert compiled(model, output="proba")(row) == tuple(shares) == pytest.approx(means)
            assert answer == model.schema.classes[shares.argmax()]
        else:
            assert answer == pytest.approx(means[0])


@given(boosted(), st.data())
def test_a_boosted_model_links_the_sum_of_its_trees_everywhere(model, data):
    for row in some_rows(data, model):
        numbers, width = [dt.classify(tree, row) for tree in model.trees], len(model.base)
        scores = [sum(numbers[k::width], start) for k, start in enumerate(model.base)]
        if model.classes:
            scores = np.array([0.0, *scores][-len(model.classes) :])
            assert answer_everywhere(model, row) == model.classes[scores.argmax()]
            shares = np.exp(scores - np.logaddexp.reduce(scores - scores.max()) - scores.max())
            assert dt.predict_proba(model, [row])[0] == pytest.approx(shares, abs=1e-6)
            assert compiled(model, output="proba")(row) == pytest.approx(shares, abs=1e-6)
        else:
            with np.errstate(over="ignore"):
                number = np.exp(scores[0]) if model.link == "exp" else scores[0]
            answers = dt.classify(model, row), compiled(model)(row), dt.predict(model, [row])[0]
            assert answers == pytest.approx([number] * 3)


def test_shares_are_averaged_rather_than_votes_counted():
    schema = dt.Schema([dt.Feature("x", "number")], "y", ["A", "B"])
    leaves = [dt.Leaf(dt.ClassCounts(counts)) for counts in [(3, 2), (3, 2), (0, 5)]]
    model = dt.Ensemble(dt.Tree(schema, leaf) for leaf in leaves)
    assert answer_everywhere(model, {"x": 1}) == "B"
    assert dt.predict_proba(model, [{"x": 1}])[0] == pytest.approx([0.4, 0.6])
    assert compiled(model, output="proba")({"x": 1}) == pytest.approx((0.4, 0.6))


@given(trees(conjunctions=False) | grown_trees(), st.data())
def test_exactly_one_rule_matches(model, data):
    for row in some_rows(data, model):
        assert len(matching_rules(model, row)) == 1


@given(trees(), st.data())
def test_putting_the_largest_child_last_changes_no_rule(model, data):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lowering, "COMFORTABLE_NESTING", 0)
        reordered = compiled(model, output="rule")
    for row in some_rows(data, model):
        assert reordered(row) == matching_rules(model, row)[0].number


@given(models, st.data())
def test_simplify_keeps_every_answer(model, data):
    simple = dt.simplify(model)
    assert len(dt.to_rules(simple)) <= len(dt.to_rules(model))
    for row in some_rows(data, model):
        assert answer_everywhere(simple, row) == dt.classify(model, row)


def test_the_row_strategy_finds_a_nudged_threshold():
    random = np.random.default_rng(0)
    tree = dt.grow(random.random((60, 3)), random.integers(0, 2, 60), max_depth=3)
    bound = dt.to_rules(tree)[-1].conditions[-1].test.bound
    namespace = {}
    exec(dt.to_python(tree, output="rule").replace(f"<= {bound}:", f"< {bound}:"), namespace)  # noqa: S102
    row = find(rows(tree), lambda row: namespace["predict"](row) != dt.predict_rule(tree, [row])[0])
    assert bound in row.values()
