"""Every target, executed on the real thing, answers random models as `classify` does."""

from itertools import product
from random import Random

import pytest
import runners
from conformance import can_express, mistakes
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import boosted, ensembles, grown_trees, trees

import dtree_rules as dt
from dtree_rules.compiler import javascript, lowering
from dtree_rules.compiler.spelling import Speller
from dtree_rules.compiler.sql import DIALECTS
from dtree_rules.testing import rows


@pytest.fixture(scope="module")
def corpus():
    cases = []
    for models in trees(), grown_trees(), ensembles(), boosted():

        @settings(max_examples=settings().max_examples // 2)
        @given(models.filter(lambda model: model.used_features), st.data())
        def collect(model, data):
            cases.append((model, data.draw(st.lists(rows(model), min_size=16, max_size=16))))

        collect()
    return cases


def test_any_model(engine, corpus):
    cases = [case for case in corpus if can_express(engine, case[0])]
    assert len(cases) > len(corpus) / 2
    is_slow = isinstance(engine, runners.Spark)  # it takes a good part of a second to plan a query
    assert mistakes(engine, cases[:: 3 if is_slow else 1]) == []


def test_any_tree_laid_out_as_the_deepest_are(engine, corpus, monkeypatch):
    monkeypatch.setattr(lowering, "COMFORTABLE_NESTING", 0)
    monkeypatch.setattr(javascript, "LONGEST_BLOCK", 1)
    for dialect in DIALECTS.values():
        monkeypatch.setattr(dialect, "DEEPEST", 0)
    cases = [case for case in corpus[: len(corpus) // 4] if can_express(engine, case[0])]
    assert mistakes(engine, cases, ["rule"]) == []


@pytest.mark.parametrize("engine", ["sqlite"], indirect=True)
@pytest.mark.parametrize("nesting", [0, lowering.COMFORTABLE_NESTING])
def test_every_row_of_trees_that_keep_testing_two_columns_with_gaps(engine, monkeypatch, nesting):
    """The lowering remembers what earlier tests settled, which few random models put to use."""
    monkeypatch.setattr(lowering, "COMFORTABLE_NESTING", nesting)
    random, leaf = Random(0), dt.Leaf(dt.Mean(0.0, 1, 1.0, 0.0))

    def condition():
        test, *sense = map(random.choice, [[dt.AtMost(0.0), dt.AtMost(1.0)], *[[False, True]] * 2])
        return dt.Condition(random.choice("xz"), test, *sense)

    def node(levels):
        if not levels or random.random() < 0.3:
            return leaf
        whens = [[condition() for _ in range(random.randint(1, 2))] for _ in range(3)]
        cases = [dt.Case(tuple(when), node(levels - 1)) for when in whens[random.randint(0, 2) :]]
        return dt.Branch(leaf.summary, tuple(cases), node(levels - 1))

    schema = dt.Schema([dt.Feature(name, "number", gaps=True) for name in "xz"])
    table = [{"x": x, "z": z} for x, z in product([0.0, 1.0, 2.0, None], repeat=2)]
    cases = [(dt.Tree(schema, node(2)), table) for _ in range(100)]
    assert mistakes(engine, cases, ["rule"]) == []


@pytest.mark.parametrize("engine", ["spark"], indirect=True)
def test_spark_answers_alike_when_it_compiles_to_java(engine, corpus):
    """Over a small table of values, Spark only interprets."""
    rule = "org.apache.spark.sql.catalyst.optimizer.ConvertToLocalRelation"
    engine.connection.conf.set("spark.sql.optimizer.excludedRules", rule)
    cases = [case for case in corpus[::12] if can_express(engine, case[0])]
    try:
        assert mistakes(engine, cases) == []
    finally:
        engine.connection.conf.unset("spark.sql.optimizer.excludedRules")


@pytest.mark.parametrize("engine", ["python", "javascript", "c", "sqlite"], indirect=True)
def test_the_suite_catches_a_broken_target(engine, corpus, monkeypatch):
    cases = [case for case in corpus if can_express(engine, case[0])][::4]
    sound = Speller.test
    monkeypatch.setattr(Speller, "test", lambda *given: sound(*given).replace(" <= ", " < "))
    assert mistakes(engine, cases, ["label"])
