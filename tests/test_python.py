"""The generated module, as its users meet it."""

import json
import subprocess
import sys
from datetime import datetime, time
from decimal import Decimal
from itertools import product

import numpy as np
import pandas as pd
import pytest
from helpers import answer_everywhere, chain, compiled
from strategies import AWKWARD

import dtree_rules as dt

MIXED = {
    "size": [0.2, 0.4, None, 0.2, 0.4, 0.4, 0.2, 0.2],
    "colour": ["red", "red", "red", "blue", "blue", None, "red", "red"],
    "on": [True] * 6 + [False, True],
    "code": [1] * 7 + [2],
}
TREE = dt.grow(MIXED, list("abcdefgh"), categorical=["code"])
ROW = {"size": 0.2, "colour": "red", "on": True, "code": 1}
AWKWARD_ROWS = [{name: int(name == hot) for name in [*AWKWARD, 0, 1]} for hot in [*AWKWARD, 0, 1]]
NOTES = MIXED | {"note": ["Free!", "free 好吃", None, "不好吃", "", "Été", "freedom", "été free"]}
WORDY_MODELS = [
    dt.grow({"note": NOTES["note"]}, list("abcdefgh"), text=["note"]),
    dt.forest(NOTES, list("abcabcab"), text=["note"], n_trees=5),
    dt.forest(NOTES, np.arange(8) / 3, text=["note"], n_trees=5),
    dt.forest({"x": [1]}, [True], n_trees=1),
]


WHEN = {
    "date": [datetime(2025, 1, 1), None, datetime(2025, 6, 1)],
    "time": [time(9), time(17), None],
}
DATED = dt.grow(WHEN, [1.0, 2.0, 4.0], task="regression")


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    models = [
        TREE,
        dt.id3({"c": AWKWARD}, AWKWARD),
        dt.grow(AWKWARD_ROWS, range(len(AWKWARD_ROWS)), task="classification"),
        dt.grow({"x": [1]}, ["a"]),
        dt.grow({"x": [1, 2]}, [True, False]),
        dt.grow({"x": [1, None]}, [0, 1]),
        chain(200, nest_in_case=True),
        *WORDY_MODELS,
        DATED,
        dt.Ensemble([DATED], base=[0.0], link="exp"),
        dt.Ensemble([DATED], base=[0.0], link="logistic", classes="ab"),
    ]
    forms = product(models, ["label", "proba", "rule"], ["row", "args"])
    for number, (model, output, signature) in enumerate(forms):
        is_offered = {"proba": model.schema.classes, "rule": isinstance(model, dt.Tree)}
        if is_offered.get(output, True):
            source = dt.to_python(model, output=output, signature=signature)
            (folder / f"rules_{number}.py").write_text(source, "utf-8")
    return folder


def test_modules_pass_ruff(modules):
    command = [
        sys.executable,
        "-m",
        "ruff",
        "check",
        "--isolated",
        "--target-version=py38",
        modules,
    ]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout


def test_modules_run_on_python_3_8(modules, tool):
    script = f"""
import glob, runpy
modules = {{path: runpy.run_path(path) for path in glob.glob("*.py")}}
print(modules["rules_0.py"]["predict"]({ROW}))
print(modules["rules_1.py"]["predict"](None, "red", True, 1))
"""
    printed = subprocess.check_output([tool("python3.8"), "-I", "-S", "-c", script], cwd=modules)
    assert printed.split() == [b"a", b"c"]


@pytest.mark.parametrize("model", WORDY_MODELS[:3], ids=["tree", "forest", "regression forest"])
def test_words_and_forests_answer_alike_on_python_3_8(model, tool, tmp_path):
    rows = [dict(zip(NOTES, cells, strict=True)) for cells in zip(*NOTES.values(), strict=True)]
    (tmp_path / "rules.py").write_text(dt.to_python(model), "utf-8")
    script = f"import json, rules; print(json.dumps([*map(rules.predict, {rows!a})]))"
    printed = subprocess.check_output([tool("python3.8"), "-S", "-c", script], cwd=tmp_path)
    assert json.loads(printed) == dt.predict(model, rows).tolist()


def test_awkward_categories_and_names_stay_distinct_and_stay_text():
    by_category = dt.id3({"c": AWKWARD}, AWKWARD)
    assert [answer_everywhere(by_category, {"c": text}) for text in AWKWARD] == AWKWARD
    lines = dt.to_text(by_category).splitlines()[2 : 2 + len(AWKWARD)]
    assert len({line.split(". ", 1)[1] for line in lines}) == len(AWKWARD)
    numbers = list(range(len(AWKWARD_ROWS)))
    by_name = dt.grow(AWKWARD_ROWS, numbers, task="classification")
    assert [answer_everywhere(by_name, row) for row in AWKWARD_ROWS] == numbers


@pytest.mark.parametrize("size", [np.float32(0.3), Decimal("0.3"), np.int8(1), True, pd.NA, pd.NaT])
def test_other_number_types_are_read_as_float64(size):
    row = ROW | {"size": size}
    assert compiled(TREE)(row) == dt.classify(TREE, row) == dt.predict(TREE, [row])[0]


@pytest.mark.parametrize(
    ("column", "value"),
    [("size", "0.2"), ("size", [1]), ("colour", 1), ("on", "TRUE"), ("code", "1")],
)
def test_a_value_of_the_wrong_type_is_an_error_that_names_the_column(column, value):
    row = ROW | {column: value}
    with pytest.raises(TypeError, match=column):
        compiled(TREE)(row)
    with pytest.raises(TypeError, match=column):
        compiled(TREE, signature="args")(**row)
    with pytest.raises(dt.DtreeError, match=column):
        dt.classify(TREE, row)
    with pytest.raises(dt.DtreeError, match=column):
        dt.predict(TREE, [row])


def test_an_absent_column_is_named():
    with pytest.raises(KeyError, match="code"):
        compiled(TREE)({"size": 1, "colour": "red", "on": True})


def test_the_function_can_be_renamed_and_documents_its_inputs():
    function = compiled(TREE, name="colour", signature="args")
    assert function(None, "red", True, 1) == "c"
    assert '("colour"): "blue" or "red"' in function.__doc__
    with pytest.raises(dt.DtreeError, match="cannot name"):
        dt.to_python(TREE, name="x(): pass")


def test_a_parameter_keeps_its_name_unless_the_code_needs_it():
    by_numbers = dt.grow({"date": [0, 0, 1], "time": [0, 1, 1]}, list("abc"))
    assert compiled(by_numbers, signature="args")(date=0, time=1) == "b"
    by_clock = dt.grow({"time": WHEN["time"]}, list("abb"))
    assert compiled(by_clock, signature="args")(time_="08:00") == "a"


def test_adult_from_the_command_to_an_empty_python(shared, tmp_path):
    path = shared("suite/adult.csv.gz")
    learn = ["learn", path, "--target", "income", "--method", "cart", "--max-depth", "6"]
    subprocess.run(
        [sys.executable, "-m", "dtree_rules", *learn, "-o", "rules.py"], cwd=tmp_path, check=True
    )
    records = pd.read_csv(path).to_json(orient="records")
    script = (
        "import json, rules, sys; print(json.dumps([*map(rules.predict, json.load(sys.stdin))]))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-S", "-c", script], input=records.encode(), cwd=tmp_path
    )
    expected = dt.predict(dt.cart(path, "income", max_depth=6), path).tolist()
    assert len(expected) == 48_842
    assert json.loads(printed) == expected
