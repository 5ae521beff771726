import pytest

import dtree_rules as dt
from dtree_rules.compiler.words import percent, spell

TABLE = {
    "tenure": [1, 2, 5, 9, None, 20, 30, 1, 9, 20],
    "plan": ["basic"] * 7 + ["gold", "silver", "gold"],
    "churn": ["no", "no", "yes", "yes", "yes", "no", "no", "no", "no", "no"],
}
RULES = """\
Rules for churn

1. if tenure is missing then yes  (1 row, 100%)
2. if tenure <= 4 then no  (3 rows, 100%)
3. if 4 < tenure <= 14 and plan is silver then no  (1 row, 100%)
4. if 4 < tenure <= 14 and plan is not silver then yes  (2 rows, 100%)
5. if tenure > 14 then no  (3 rows, 100%)

If missing, treat plan as an unseen category.
"""
NESTED = """\
Rules for churn

if tenure is missing:
    yes  (rule 1: 1 row, 100%)
elif tenure <= 4:
    no  (rule 2: 3 rows, 100%)
elif tenure <= 14:
    if plan is silver:
        no  (rule 3: 1 row, 100%)
    else:
        yes  (rule 4: 2 rows, 100%)
else:
    no  (rule 5: 3 rows, 100%)

If missing, treat plan as an unseen category.
"""


def test_rules():
    assert dt.to_text(dt.grow(TABLE, "churn"), footer=False) == RULES


def test_nested():
    assert dt.to_text(dt.grow(TABLE, "churn"), style="nested") == NESTED


def test_regression():
    text = dt.to_text(dt.grow({"x": [1, 1, 1, 2]}, [0.5, 1, 2, 1234567.8]))
    assert "1. if x <= 1.5 then 1.16667  (3 rows, sd 0.624, exactly 1.1666666666666667)" in text
    assert "2. if x > 1.5 then 1234567.8  (1 row)" in text


@pytest.mark.parametrize("text", ["1", "True", "a, b", "x and y", "missing", "", " a", "a\nb"])
def test_text_that_could_mislead_is_quoted(text):
    assert spell(text).startswith('"')
    assert spell(text).isprintable()


def test_only_certainty_is_printed_as_certain():
    assert [percent(share) for share in (0, 0.001, 0.999, 1)] == ["0%", "1%", "99%", "100%"]
