from math import nextafter

import numpy as np
import pytest
import strategies
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import dtree_rules as dt
from dtree_rules.analysis.verify import boundary_rows
from dtree_rules.cli import main
from dtree_rules.model.ensemble import trees_of
from dtree_rules.model.tree import conditions

FLOWERS, SPECIES = load_iris(return_X_y=True)


def bounds(model):
    return [each.test.bound for tree in trees_of(model) for each in conditions(tree)]


@settings(max_examples=settings.default.max_examples // 2)
@given(strategies.models, st.data())
def test_no_row_moves(model, data):
    table = data.draw(st.lists(st.sampled_from(list(boundary_rows(model))), min_size=1))
    tidied = dt.tidy(model, table)
    assert dt.predict_rule(tidied, table).tolist() == dt.predict_rule(model, table).tolist()
    assert dt.predict(tidied, table).tolist() == dt.predict(model, table).tolist()


@pytest.mark.parametrize(
    ("bound", "values", "expected"),
    [
        (2.4500000476837158, [2.4, 2.5], 2.4),
        (2.4500000476837158, [2.41, 2.5], 2.45),
        (2.4500000476837158, [1.9, 3], 2),
        (
            2.4500000476837158,
            [2.4500000476837158, nextafter(2.4500000476837158, 3)],
            2.4500000476837158,
        ),
        (-1234.567, [-1300.5, None], -1000),
        (1.0000000180025095e-35, [0, 1], 0),
        (0.5000000298023224, [0, 1], 0.5),
    ],
)
def test_the_shortest_decimal(bound, values, expected):
    model = dt.from_text(f"if x <= {bound} then a\nelse b")
    assert bounds(dt.tidy(model, {"x": values})) == [expected]


def test_a_rule_without_rows_can_still_fire():
    model = dt.from_text("if x <= 2.41 then a\nelif x <= 2.42 then b\nelse c")
    low, high = bounds(dt.tidy(model, {"x": [0, 9]}))
    assert low < high


@pytest.mark.parametrize(
    "fitted",
    [
        DecisionTreeClassifier(random_state=0),
        RandomForestClassifier(5, random_state=0),
        GradientBoostingClassifier(n_estimators=3, random_state=0),
    ],
)
def test_an_import_keeps_its_answers_and_counts(fitted):
    model = dt.convert(fitted.fit(FLOWERS, SPECIES))
    tidied = dt.tidy(model, FLOWERS)
    assert max(len(repr(x)) for x in bounds(tidied)) <= 4 < max(len(repr(x)) for x in bounds(model))
    assert np.array_equal(dt.predict_proba(tidied, FLOWERS), dt.predict_proba(model, FLOWERS))
    assert trees_of(tidied)[0].root.summary == trees_of(model)[0].root.summary


def test_another_table_cannot_vouch_for_the_counts():
    model = dt.convert(DecisionTreeClassifier(max_depth=2).fit(FLOWERS, SPECIES))
    tidied = dt.tidy(model, FLOWERS[::7])
    assert [rule.confidence for rule in dt.to_rules(tidied)] == [None] * 3
    again = dt.from_text(dt.to_text(tidied))
    assert np.array_equal(
        dt.predict_proba(again, FLOWERS[::7]), dt.predict_proba(model, FLOWERS[::7])
    )


def test_the_command(tmp_path, capsys):
    (tmp_path / "m.txt").write_text("if x <= 2.4500000476837158 then a\nelse b")
    (tmp_path / "rows.csv").write_text("x;y\n2,41;a\n2,5;b\n")
    assert main(["tidy", str(tmp_path / "m.txt"), str(tmp_path / "rows.csv")]) == 0
    assert "if x <= 2.45 then a" in capsys.readouterr().out
