import json
from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import pytest
import strategies
from attrs import evolve
from helpers import chain, compiled, matching_rules, reloaded
from hypothesis import given, settings
from hypothesis import strategies as st

import dtree_rules as dt
from dtree_rules.cli import main
from dtree_rules.model.notation import Notation
from dtree_rules.model.storage import to_json
from dtree_rules.testing import rows

PENGUINS = Path(__file__).parents[1] / "examples" / "penguins.csv"
TABLE = {
    "age": [21, 24, 26, 29, 36, 41, 45, 52, 58, 63],
    "plan": ["basic", "gold", "basic", "gold", "basic", "gold", "silver", "basic", "gold", "basic"],
    "agent": ["Ada Byron", "Alan Turing"] * 2 + ["Ada Byron"] * 6,
    "churn": ["leave"] * 4 + ["leave", "stay", "stay", "leave", "stay", "leave"],
}


@pytest.fixture(scope="module")
def text():
    found = dt.to_text(dt.grow(TABLE, "churn", max_depth=2))
    assert found.splitlines()[2:5] == [
        "1. if age <= 38 then leave  (5 rows, 100%)",
        "2. if age > 38 and plan is basic then leave  (2 rows, 100%)",
        "3. if age > 38 and plan is not basic then stay  (3 rows, 100%)",
    ]
    return found


def edited(text, *changes):
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return dt.from_text(text)


def supports(model):
    return [rule.support if rule.summary.counted else None for rule in dt.to_rules(model)]


def outcome(model, row):
    rule = matching_rules(model, row)[0]
    return dt.classify(model, row), type(rule.prediction), rule.number, rule.summary


any_model = strategies.models | strategies.trees(conjunctions=False)


@given(any_model | any_model.map(dt.to_decision_list), st.data())
def test_text_reads_back_to_the_same_rules(model, data):
    again = dt.from_text(dt.to_text(model))
    assert dt.to_text(again) == dt.to_text(model)
    assert reloaded(again) == again
    for row in data.draw(st.lists(rows(model), min_size=4, max_size=4)):
        assert outcome(again, row) == outcome(model, row)


@pytest.mark.parametrize("learner", [dt.cart, dt.c45, dt.id3, dt.learn_rules])
def test_a_model_comes_back_whole(learner):
    table = dt.read_table(PENGUINS, ignore=["sex", "year"])
    model = learner(table, "species", class_weight="balanced")
    again = dt.from_text(dt.to_text(model))
    assert (again.ordered, dt.depth(again)) == (model.ordered, dt.depth(model))
    assert learner is dt.id3 or again.used_features == model.used_features  # its lists are long
    assert dt.to_dot(again) == dt.to_dot(model)
    assert (dt.predict_proba(again, table) == dt.predict_proba(model, table)).all()


def test_a_tree_that_uses_every_column_is_equal():
    tree = dt.grow({key: TABLE[key] for key in ("age", "plan", "churn")}, "churn")
    assert dt.from_text(dt.to_text(tree)) == tree


def test_an_import_comes_back_with_its_thresholds():
    import lightgbm

    table = np.random.default_rng(0).integers(-3, 4, (300, 3)) / 7
    settings = {"n_estimators": 1, "zero_as_missing": True, "verbose": -1, "n_jobs": 1}
    [tree] = dt.convert(lightgbm.LGBMRegressor(**settings).fit(table, table.prod(axis=1))).trees
    assert dt.verify(tree, partial(dt.classify, dt.from_text(dt.to_text(tree))))


def test_how_columns_are_read_survives():
    tree = dt.grow(TABLE, "churn")
    notation = Notation(decimal=",", date_order="dmy", missing=["n/a; (none)", '"'])
    features = [evolve(feature, notation=notation) for feature in tree.schema.features]
    again = dt.from_text(dt.to_text(dt.Tree(evolve(tree.schema, features=features), tree.root)))
    assert [feature.notation for feature in again.schema.features] == [notation] * 3


def test_the_footer_is_small_and_keeps_quiet_about_unused_labels(text):
    assert "Ada" not in text
    names = [f"person {n}" for n in range(300)]
    array = np.random.default_rng(0).random((300, 500))
    wide = dt.grow(array, array[:, 250] > 0.5)
    for tree in (wide, dt.grow({"who": names}, [n == 7 for n in range(300)])):
        assert len(dt.to_text(tree)) < 400
    assert (dt.predict(dt.from_text(dt.to_text(wide)), array) == (array[:, 250] > 0.5)).all()


@pytest.mark.parametrize("nest_in_case", [False, True])
def test_thousands_of_rules(nest_in_case):
    printed = dt.to_text(chain(3000, nest_in_case=nest_in_case))
    assert dt.to_text(dt.from_text(printed)) == printed
    model = edited(printed, "   1. if", "if 7 < x < 7.5 then b\n   1. if")
    assert (dt.classify(model, {"x": 7.2}), dt.classify(model, {"x": 7.5})) == ("b", "a")
    assert supports(model).count(None) == 2


def test_a_threshold_changed_everywhere_leaves_a_tree_without_those_counts(text):
    model = edited(text, " 38", " 40")
    assert (model.ordered, dt.leaf_count(model), supports(model)) == (False, 3, [None] * 3)
    assert dt.classify(model, {"age": 39, "plan": "gold"}) == "leave"


def test_outdated_counts_show_nowhere(text):
    model = edited(text, "is basic", "in {basic, silver}", "is not basic", "not in {basic, silver}")
    assert supports(model) == [5, None, None]
    assert [rule.confidence for rule in dt.to_rules(model)] == [1, None, None]
    for copy in (model, reloaded(model), dt.from_text(dt.to_text(model))):
        assert copy.root == model.root
        for form in (dt.to_text, dt.to_python, dt.to_dot):
            assert form(copy).count("not counted") == 2
            assert not any(f"{rows} rows" in form(copy) for rows in (2, 3, 10))
    assert [sum(node["counts"]) for node in json.loads(to_json(model))["nodes"]] == [0, 5, 0, 0, 0]
    assert supports(dt.to_decision_list(model)) == [5, None, None]
    assert supports(dt.simplify(edited(text, "then stay", "then leave"))) == [None]
    assert dt.leaf_count(model) == 3


def test_a_rule_on_top_comes_first_and_outdates_the_rules_it_takes_from(text, caplog):
    model = edited(text, "1. if", "if age >= 60 and plan is basic then refer\n1. if")
    assert supports(model) == [None, 5, None, 3]
    assert dt.classify(model, {"age": 60, "plan": "basic"}) == "refer"
    assert "refer is a new answer" in caplog.text
    assert "take rows from line 5." in caplog.text


def test_in_a_list_an_edit_outdates_what_follows_unless_it_moves_no_row():
    text = dt.to_text(dt.to_decision_list(dt.from_text(dt.to_text(chain(4)))))
    assert "2. elif x <= 1 then b" in text
    assert supports(edited(text, "x <= 1", "x <= 1.5")) == [1, None, None, None, None]
    assert supports(edited(text, "x <= 1 then b", "x <= 1 then a")) == [1, None, 1, 1, 1]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("(2 rows, 100%)", "(900 rows, 12%)", [5, 2, 3]),
        ("age > 38 and plan is basic", "plan = 'basic' AND age>38.0", [5, 2, 3]),
        ("treat age as ", "treat age as 1", [None, None, None]),
        ("basic then leave", "basic then stay", [5, None, 3]),
        (" 2 0,", " 9 0,", [5, None, 3]),
        ("{leave, stay}", "{stay, leave}", [None, None, None]),
        ("{leave, stay}", "{leave, stay, refer}", [5, 2, 3]),
        ("Counts:", "# Counts:", [None, None, None]),
    ],
)
def test_which_edits_outdate_counts(text, old, new, expected):
    assert supports(edited(text, old, new)) == expected


def test_no_edit_keeps_counts_that_the_training_rows_would_not_give():
    random, table = Random(0), dt.read_table(PENGUINS)
    survivors = 0
    for model in (dt.cart(table, "species", max_depth=3), dt.learn_rules(table, "species")):
        for _ in range(60):
            lines = dt.to_text(model).splitlines()
            one, other = (random.randrange(2, 2 + dt.leaf_count(model)) for _ in "12")
            match random.randrange(4):
                case 0:
                    lines[one], lines[other] = lines[other], lines[one]
                case 1:
                    lines.insert(other, f"elif year is 2008 and {lines[one].partition('if ')[2]}")
                case 2:
                    lines[one] = lines[one].replace("<= ", "<= 1", 1)
                case 3:
                    lines[one] = lines[one].replace(" as ", " as 1").replace("> ", "> -", 1)
            with suppress(dt.DtreeError):
                changed = dt.from_text("\n".join(lines))
                numbers = dt.predict_rule(changed, table).tolist()
                for number, support in enumerate(supports(changed), 1):
                    assert support in (None, numbers.count(number))
                survivors += 0 < supports(changed).count(None) < len(supports(changed))
    assert survivors > 20


def test_regression_answers_are_exact_until_edited():
    tree = dt.grow({"x": [1, 1, 1, 2]}, [0.5, 1, 2, 7.25])
    text = dt.to_text(tree)
    assert dt.classify(dt.from_text(text), {"x": 1}) == dt.classify(tree, {"x": 1})
    assert dt.classify(edited(text, "then 1.16667", "then 1.2"), {"x": 1}) == 1.2
    assert supports(edited(text, "then 1.16667", "then 1.2")) == [None, 1]


def test_rules_typed_from_scratch():
    model = dt.from_text("""
        # Reviewed each spring.
        If age<18 then refuse
        else if joined >= 2024-03-01 and zip in {01234, “N/A”} then Ask O'Neil  # new
        elif 9:00 <= at < 17:30 and note contains FREE and member = true then >50K
        otherwise: accept
    """)
    row = {"age": 18, "joined": date(2024, 3, 1), "zip": "01234", "at": "09:00"}
    row |= {"note": "free!", "member": True}
    changes = [{"age": 17.9}, {}, {"zip": "1234"}, {"zip": None, "at": "17:30"}]
    answers = ["refuse", "Ask O'Neil", ">50K", "accept"]
    assert [dt.classify(model, row | change) for change in changes] == answers
    assert [compiled(model)(row | change) for change in changes] == answers
    assert "1. if age < 18 then refuse  (not counted)" in dt.to_text(model)


@pytest.mark.parametrize(
    ("typed", "classes"),
    [("0", (0, 1)), ("0.5", ()), ("0\nAnswers: numbers", ()), ('"0"', (1, "0"))],
)
def test_the_answers_tell_the_task(typed, classes):
    assert dt.from_text(f"if x > 1 then 1\nelse {typed}").schema.classes == classes


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("age <= 38", "agee <= 38", "Line 3: there is no column agee. Did you mean age?"),
        ("is basic", "is Basic", "Line 4: there is no plan category Basic. Did you mean basic?"),
        ("then stay", "then stai", "Line 5: there is no answer stai. Did you mean stay?"),
        ("age <= 38", "age <= 35", "Line 3: no rule answers rows where 35 < age <= 38"),
        (
            "3. if age > 38",
            "3. if age > 35",
            "Line 5: line 3 comes first, and still takes the rows",
        ),
        ("1. if", "if age < 40 then stay\nif", "Line 4: this rule can never fire, .* to line 3"),
        ("\n\nIf", "\nif age > 90 then leave\nIf", "Line 6: this rule can never fire"),
        ("age <= 38", "50 < age <= 38", "Line 3: this rule can never fire"),
        ("If missing", "# If missing", "no rule answers rows where age is missing"),
        ("3. if age > 38", "elif age > 50", "Line 5: no rule answers .* End with the line: else"),
        ("age <= 38", "age <= 38,5", "Line 3: cannot read .* decimal point"),
        ("age <= 38", "age <= 38 or age > 90", "Line 3: .* two rules"),
        ("38 then leave", "38 leave", "Line 3: .* if CONDITIONS then ANSWER"),
        ("38 then leave", "38 then leave (for now)", "Line 3: cannot read '.for now"),
        ("age <= 38", "age <= old", "Line 3: expected a number, but got 'old'"),
        ("plan is basic", "plan > 3", "Line 4: plan is a category column"),
        ("age <= 38", "day <= 2024-01-31", "Line 3: .* Write < with the next day"),
        ("age <= 38", 'note contains "a b"', "Line 3: .* not one word"),
        ("Rules for", "Our rules for", "Line 1: .* a comment with #"),
    ],
)
def test_errors_name_the_line_and_the_cure(text, old, new, message):
    with pytest.raises(dt.DtreeError, match=message):
        edited(text, old, new)


def test_a_declared_name_is_no_slip(text):
    model = edited(text, "then stay", "then stays", "stay}", "stay, stays}")
    assert dt.classify(model, {"age": 50, "plan": "gold"}) == "stays"


def test_what_cannot_be_read_is_refused_by_name():
    texts = {
        "ensemble": dt.to_text(dt.forest(TABLE, "churn", n_trees=2)),
        "nested style": dt.to_text(dt.grow(TABLE, "churn"), style="nested"),
        "no rules": "# nothing",
        "limit is 10,000,000": " " * 10_000_001,
        "expected a number": f"if x > {'1' * 100_000}x then a",
        "as text": Path("rules.txt"),
    }
    for message, text in texts.items():
        with pytest.raises(dt.DtreeError, match=message):
            dt.from_text(text)


PIECES = """if elif else then and is not in missing contains lacks { } , ( ) ; < <= > >= = # x "x" 1
0.5 -1e308 1e999 00:00 23:59:59 0001-01-01 9999-12-31 True (text) (date) numbers ? / . “ \\ \n"""
pieces = st.sampled_from([*PIECES.split(" "), "(or missing)", "\nColumns: ", "\nelse ", ""])


@settings(max_examples=2 * settings.default.max_examples)
@given(any_model, st.data())
def test_any_text_gives_a_valid_model_or_an_error(model, data):
    words = dt.to_text(model).split(" ")
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(words)))
        new = data.draw(pieces | st.sampled_from(words) | st.text(max_size=3))
        words[start : start + data.draw(st.integers(0, 2))] = [new]
    try:
        changed = dt.from_text(" ".join(words))
    except dt.DtreeError:
        return
    assert reloaded(changed) == changed
    assert dt.to_rules(dt.from_text(dt.to_text(changed)))[0] == dt.to_rules(changed)[0]
    row = data.draw(rows(changed))
    assert compiled(changed)(row) == dt.classify(changed, row)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_command_takes_rules_as_editors_save_them(encoding, tmp_path, capsys):
    text = dt.to_text(dt.grow({"café": ["a,b", "thé"]}, ["oui", "non"]))
    saved = text.replace('"a,b"', "“a,b”").replace("  ", "\t").replace("\n", " \r\n")
    (tmp_path / "rules.TXT").write_bytes(saved.encode(encoding))
    assert main(["compile", str(tmp_path / "rules.TXT")]) == 0
    assert capsys.readouterr().out == text


def test_what_the_learn_command_prints_can_be_read(capsys):
    assert main(["learn", str(PENGUINS), "-t", "species", "--method", "c45", "--importances"]) == 0
    model = dt.from_text(capsys.readouterr().out)
    assert (dt.predict(model, PENGUINS) == dt.predict(dt.c45(PENGUINS, "species"), PENGUINS)).all()


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("rules.txt", "not the name of its file"),
        ("if x < 1 then a\nelse b\nelse c", r"lines 1 and 2\. Delete it"),
    ],
)
def test_advice_suits_the_slip(text, advice):
    with pytest.raises(dt.DtreeError, match=advice):
        dt.from_text(text)
