import os
import re
import subprocess
import sys
from datetime import UTC, datetime, time, timedelta
from itertools import product
from math import inf, nextafter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import strategies
from helpers import chain, compiled, matching_rules
from hypothesis import given, settings

import dtree_rules as dt
from dtree_rules.analysis.verify import boundary_rows
from dtree_rules.cli import main
from dtree_rules.testing import rows

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame({name: RANDOM.integers(0, 6, 300) * 1.0 for name in ("u", "v", "w")})
FRAME["plan"] = RANDOM.choice(["basic", "gold", "silver", "trial"], 300)
SCORE = FRAME.u - FRAME.v + FRAME.w * FRAME.plan.isin(["gold", "trial"]) + RANDOM.normal(size=300)
LABELS = np.array(["low", "mid", "top"])[np.digitize(SCORE, [0, 2])]
GAPPY = FRAME.mask(RANDOM.random(FRAME.shape) < [0.1, 0, 0, 0.1])


@pytest.fixture
def write(tmp_path):
    def written(text, ending=".py"):
        (tmp_path / f"rules{ending}").write_text(text, "utf-8")
        return tmp_path / f"rules{ending}"

    return written


@pytest.fixture
def only_probes(monkeypatch):
    """Luck must play no part in what these tests catch."""
    monkeypatch.setattr("dtree_rules.analysis.verify.rows.RANDOM_ROWS", 0)


@pytest.fixture(scope="module")
def models():
    tree = dt.grow(GAPPY, LABELS, max_leaves=12)
    return {"tree": tree, "list": dt.to_decision_list(tree)}


@settings(max_examples=settings.default.max_examples // 2)
@given(strategies.models.flatmap(lambda m: rows(m).map(lambda row: (m, row))))
def test_the_rows_reach_every_rule_that_can_fire(case):
    model, row = case
    reached = set(dt.predict_rule(model, [row | each for each in boundary_rows(model)]).tolist())
    assert matching_rules(model, row)[0].number in reached


@pytest.mark.usefixtures("only_probes")
def test_long_lists_and_deep_trees_are_reached_to_the_last_rule():
    noisy = RANDOM.random((600, 6))
    for model in (chain(1100), dt.to_decision_list(dt.grow(noisy, RANDOM.random(600) < 0.2))):
        found = list(boundary_rows(model))
        assert len(set(dt.predict_rule(model, found).tolist())) == dt.leaf_count(model) > 50


def mutants(source):
    """The source with one threshold, operator, category or label changed."""
    code = re.search(r"(?s)    if .*?(?=\n\n\n)|CASE\n.*", source)
    tokens = r"""(?:#|--).*|(?<=[<>= (])\d[\d.]*(?!e999)(?!\d)|<=|>| IS NULL|(["'])[a-z]+\1"""
    for token in re.compile(tokens).finditer(source, *code.span()):
        old = token[0]
        if token[1]:
            names = ["low", "top"] if old[1:-1] in LABELS else ["basic", "silver", "platinum"]
            changes = [f"{token[1]}{name}{token[1]}" for name in names]
        elif old[0].isdigit():
            moves = [nextafter(float(old), inf), nextafter(float(old), -inf), float(old) + 2]
            changes = map(repr, [*moves, float(old) - 2])
        else:
            changes = {"<=": ["<"], ">": [">="], " IS NULL": [" IS NOT NULL"]}.get(old, [])
        for new in changes:
            yield source[: token.start()] + new + source[token.end() :], new


def grid(model, new):
    """A row in every cell of the thresholds, old and new."""
    extra = [float(new)] if new[0] in "-0123456789" else []
    tests = [condition for rule in dt.to_rules(model) for condition in rule.conditions]
    axes = []
    for name in "uvw":
        own = {c.test.bound for c in tests if c.feature == name and hasattr(c.test, "bound")}
        bounds = [*own, *extra]
        axes.append([None, *bounds, *(nextafter(x, inf) for x in bounds)])
    plans = [None, "basic", "gold", "silver", "trial", "platinum"]
    return [dict(zip(FRAME, row, strict=True)) for row in product(*axes, plans)]


@pytest.mark.usefixtures("only_probes")
@pytest.mark.parametrize("kind", ["tree", "list"])
def test_any_edit_to_python_that_changes_an_answer_is_caught(models, kind, write):
    model, caught, original = models[kind], 0, compiled(models[kind])
    for source, new in mutants(dt.to_python(model)):
        if not dt.verify(model, write(source)):
            caught += 1
        elif source != dt.to_python(model):
            exec(source, scope := {})  # noqa: S102
            assert all(scope["predict"](row) == original(row) for row in grid(model, new)), source
    assert caught > 40


@pytest.mark.usefixtures("only_probes")
def test_any_edit_to_sql_that_changes_an_answer_is_caught(models, write):
    import sqlite3

    model, caught, sql = models["tree"], 0, dt.to_sql(models["tree"], "sqlite")
    for source, new in mutants(sql):
        if not dt.verify(model, write(source, ".sql")):
            caught += 1
        elif source != sql:
            database = sqlite3.connect(":memory:")
            database.execute("CREATE TABLE t (u, v, w, plan)")
            database.executemany("INSERT INTO t VALUES (:u, :v, :w, :plan)", grid(model, new))
            assert not database.execute(f"SELECT 1 FROM t WHERE ({sql}) <> ({source})").fetchall()
            database.close()
    assert caught > 40


@pytest.mark.usefixtures("only_probes")
def test_an_edit_that_shows_only_far_from_the_threshold_is_caught(write):
    model = dt.from_text("""
        if x <= 1 and 5 < y <= 5.001 then b
        elif 7 < x <= 8 and y > 5 and z > 3 then a
        elif 5 < y <= 5.001 then b
        else a
    """)
    found = dt.verify(model, write(dt.to_python(model).replace("x <= 1.0", "x <= 7.5")))
    assert {(each.row["x"], each.found) for each in found.mismatches} == {(nextafter(7, 8), "b")}


def test_an_edit_that_other_trees_outvote_is_caught(write):
    forest = dt.forest(FRAME, LABELS, n_trees=9, max_depth=2)
    for source, ending in ((dt.to_python(forest), ".py"), (dt.to_sql(forest, "duckdb"), ".sql")):
        assert dt.verify(forest, write(source, ending))
        found = dt.verify(forest, write(re.sub(r"(<= \d\.5)", r"\g<1>01", source, count=1), ending))
        assert not found
        assert re.fullmatch(r"Line \d+ has \d.501 where the model has \d.5.", found.edit)


@pytest.fixture(scope="module")
def every_kind():
    start = datetime(2024, 1, 1, tzinfo=UTC)
    table = GAPPY[["u", "plan"]].assign(
        paid=FRAME.v > 2,
        code=RANDOM.integers(0, 4, 300),
        day=[start + timedelta(days=9 * n) for n in FRAME.w],
        at=[time(n % 24, 30) for n in range(300)],
        **{"100% 'note'": RANDOM.choice(["free lunch", "free", "lunch", "好吃"], 300)},
    )
    tree = dt.grow(table, LABELS, max_leaves=60, categorical=["code"], text=["100% 'note'"])
    assert len(tree.used_features) == 7
    return tree, table


@pytest.mark.parametrize("output", ["label", "proba", "rule"])
def test_generated_files_pass_however_they_were_made(every_kind, output, write):
    (model, table), label = every_kind, "mid" if output == "proba" else None
    other = dt.grow(table, LABELS, max_leaves=3)
    for signature, name in (("row", "predict"), ("args", "grade")):
        path = write(dt.to_python(model, output=output, signature=signature, name=name))
        assert dt.verify(model, path, table).compared > 300
        assert dt.verify(model, path)
    for dialect in ("sqlite", "duckdb"):
        assert dt.verify(
            model, write(dt.to_sql(model, dialect, output=output, label=label), ".sql")
        )
        assert not dt.verify(
            model, write(dt.to_sql(other, dialect, output=output, label=label), ".sql")
        )


@pytest.mark.parametrize(("dialect", "engine"), [("postgresql", "postgres"), ("spark", "spark")])
def test_other_dialects_need_a_connection(every_kind, dialect, engine, write, request):
    model, sql = every_kind[0], dt.to_sql(every_kind[0], dialect)
    with pytest.raises(dt.DtreeError, match="with a connection"):
        dt.verify(model, write(sql, ".sql"))
    connection = request.getfixturevalue(engine)
    assert dt.verify(model, write(sql, ".sql"), connection=connection)
    edited = write(sql.replace("'low'", "'top'", 1), ".sql")
    assert dt.verify(model, edited, connection=connection).differing


def test_sql_cannot_read_files(models, write, tmp_path):
    (tmp_path / "own.csv").write_text("a\nlow\n")
    path = write(f"(SELECT a FROM read_csv('{tmp_path}/own.csv'))", ".sql")
    with pytest.raises(dt.DtreeError, match="disabled by configuration"):
        dt.verify(models["tree"], path, dialect="duckdb")


def test_a_function_may_reject_odd_rows_but_not_ordinary_ones():
    model = dt.from_text("if x <= 2 then a\nelse b")
    found = dt.verify(model, lambda row: "a" if int(row["x"]) < 9 and row["x"] <= 2 else "b")
    assert found
    assert found.rejected.keys() == {"a missing value", "an infinite or huge number"}
    assert "rejects them: 2 rows with a missing value" in str(found)
    found = dt.verify(model, lambda row: "a" if row["x"] <= 2 else row["y"])
    assert "KeyError('y'), not b, for x=2.0000000000000004" in str(found)


def test_generated_code_may_reject_nothing(write):
    model = dt.from_text("if x <= 2 then a\nelse b")
    assert not dt.verify(model, write("def f(row):\n    return 'a' if row['x'] <= 2 else 'b'"))


def test_a_table_adds_its_rows_as_they_are(models):
    model, table = models["tree"], FRAME[:2].assign(plan=["gold", "staff"])

    def nearly(row):
        return "free" if row["plan"] == "staff" else dt.classify(model, row)

    assert dt.verify(model, nearly)
    assert [each.row for each in dt.verify(model, nearly, table).mismatches] == [
        dict(table.iloc[1])
    ]


def sources():
    import lightgbm as lgb
    import xgboost as xgb
    from sklearn import compose, ensemble, pipeline, preprocessing, tree

    numbers, native = GAPPY[["u", "v", "w"]], GAPPY.astype({"plan": "category"})
    codes, few = np.digitize(SCORE, [0, 2]), {"n_estimators": 4, "max_depth": 3, "n_jobs": 1}
    steps = compose.make_column_transformer(
        (preprocessing.OneHotEncoder(), ["plan"]), (preprocessing.StandardScaler(), ["u", "v", "w"])
    )
    boosting = ensemble.GradientBoostingClassifier(n_estimators=3)
    matrix = xgb.DMatrix(native, codes, enable_categorical=True, nthread=1)
    softmax = {"objective": "multi:softmax", "num_class": 3, "max_depth": 3, "nthread": 1}
    quiet = {"objective": "binary", "verbose": -1, "num_threads": 1}
    return {
        "tree": lambda: tree.DecisionTreeClassifier(max_depth=4).fit(numbers.to_numpy(), LABELS),
        "forest": lambda: ensemble.RandomForestRegressor(**few).fit(numbers, SCORE),
        "pipeline": lambda: pipeline.make_pipeline(steps, boosting).fit(FRAME, LABELS),
        "histogram": lambda: ensemble.HistGradientBoostingRegressor(max_iter=3).fit(native, SCORE),
        "lightgbm": lambda: lgb.LGBMClassifier(verbose=-1, **few).fit(native, LABELS),
        "lightgbm booster": lambda: lgb.train(quiet, lgb.Dataset(native, codes > 0), 3),
        "xgboost": lambda: xgb.XGBClassifier(enable_categorical=True, **few).fit(native, codes),
        "xgboost array": lambda: xgb.XGBRegressor(**few).fit(numbers.to_numpy(), SCORE),
        "xgboost booster": lambda: xgb.train(softmax, matrix, 2),
    }


@pytest.mark.parametrize("name", sources())
def test_an_import_matches_its_source_and_a_rounded_one_does_not(name):
    fitted = sources()[name]()
    model = dt.convert(fitted)
    table = GAPPY.iloc[:, :3].to_numpy() if 0 in model.schema.by_name else GAPPY
    found = dt.verify(model, fitted, table)
    assert found, found
    assert not dt.verify(dt.tidy(model, table), fitted)
    if name == "pipeline":
        assert len(found.rejected) == 3


def test_the_command_exits_by_the_result(models, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    dt.save(models["tree"], "m.json")
    FRAME.to_csv("rows.csv", sep=";", index=False)
    compile_all = ["compile", "m.json", "-o", "m.py", "-o", "m.sql", "--dialect", "sqlite"]
    assert main([*compile_all, "--check"]) == 1
    assert "m.py is absent. m.sql is absent." in capsys.readouterr().err
    assert main(compile_all) == main([*compile_all, "--check"]) == 0
    assert main(["verify", "m.json", "m.sql", "--data", "rows.csv"]) == 0
    assert capsys.readouterr().out.startswith("The answers agree on")

    Path("m.py").write_text(edited := Path("m.py").read_text().replace("<= ", "< ", 1))
    assert main(["verify", "m.json", "m.py"]) == main([*compile_all, "--check"]) == 1
    printed = capsys.readouterr()
    assert re.search(r"\n  \w+, not \w+, for u=", printed.out)
    assert printed.err.startswith("error: m.py is stale. Run")
    assert Path("m.py").read_text() == edited
    for arguments in (["verify", "m.json", "m.js"], ["verify", "m.json", "no.py"]):
        assert main(arguments) == 1


def test_output_is_the_same_under_any_hash_seed(every_kind, tmp_path):
    Path(tmp_path / "m.txt").write_text(dt.to_text(every_kind[0]), "utf-8")
    outputs = [f"--out={tmp_path}/out.{x}" for x in ("json", "txt", "py", "sql", "js", "c", "dot")]
    command = [sys.executable, "-m", "dtree_rules", "compile", tmp_path / "m.txt", *outputs]
    for seed, flags in (("1", []), ("2", ["--check"]), ("3", ["--check"])):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        subprocess.run([*command, "--dialect=duckdb", *flags], env=environment, check=True)
