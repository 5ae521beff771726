"""Growing and scoring on tables that stay in DuckDB or Spark."""

from datetime import UTC, date, datetime, timedelta
from itertools import zip_longest

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from attrs import astuple
from helpers import reloaded
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import tables

import dtree_rules as dt
from dtree_rules.learning.levelwise import levels, survey
from dtree_rules.model.nodes import header


@pytest.fixture(scope="module")
def database():
    with duckdb.connect() as connection:
        yield connection


@pytest.fixture(params=["duckdb", "spark"])
def on_engine(request, database):
    if request.param == "duckdb":
        return database.from_arrow
    return request.getfixturevalue("spark").createDataFrame


def customers(rows=2000, *, levels=12):
    random = np.random.default_rng(0)
    age, spend = random.integers(0, levels, (2, rows))
    plan, day = (
        random.choice(["basic", "it's", "`${x}`", "纹理"], rows),
        random.integers(0, 9, rows),
    )
    score = age / levels + (plan == "basic") * (spend > levels / 3) + day / 9
    score += random.normal(0, 0.3, rows)
    return pa.table(
        {
            "age.in`years": pa.array(age, mask=random.random(rows) < 0.1),
            'spend "net"': np.where(random.random(rows) < 0.1, np.nan, spend / 4),
            "plan": pa.array(plan, mask=random.random(rows) < 0.1),
            "day": [date(2024, 2, 25) + timedelta(int(n)) for n in day],
            "seen": [
                datetime(1969, 12, 31, 20, tzinfo=UTC) + n * timedelta(hours=0.75)
                for n in spend % 9
            ],
            "member": random.random(rows) < 0.3,
            "constant": pa.array(np.ones(rows), mask=random.random(rows) < 0.5),
            "blank": pa.nulls(rows),
            "weight": random.integers(0, 4, rows) / 2,
            "score": score,
            "grade": np.array(["low", "mid", "high"])[np.digitize(score, [0.8, 1.5])],
        }
    )


def assert_same(tree, expected):
    """Equal, but for the last digits of sums."""
    assert tree.schema == expected.schema
    for node, other in zip_longest(dt.walk(tree), dt.walk(expected)):
        assert header(node)[1] == header(other)[1]
        ours, theirs = (np.hstack(astuple(each.summary)) for each in (node, other))
        assert ours == pytest.approx(theirs, rel=1e-9, abs=1e-9)


LIMITS = [{}, {"max_leaves": 3}, {"min_samples_leaf": 2}, {"min_gain": 0.1}, {"multiway": True}]
CRITERIA = ["gini", "entropy", "gain_ratio", dt.Criterion(lambda shares: 1 - shares.max())]


@settings(max_examples=max(settings.default.max_examples // 2, 1))
@given(st.data(), st.booleans(), st.sampled_from(LIMITS), st.sampled_from(CRITERIA))
def test_with_few_values_the_tree_is_the_one_in_memory(
    database, data, regression, limits, criterion
):
    columns, labels, weights = data.draw(tables(regression=regression))
    table = pa.table({**columns, "y": labels, "w": np.ceil(weights or [1] * len(labels))})
    table = table.select([x for x in table.column_names if table[x].null_count < len(table)])
    options = {"criterion": "variance" if regression else criterion, **limits}
    options |= {"weights": "w"} if weights and table.num_columns > 2 else {}
    assert_same(dt.grow(database.from_arrow(table), "y", **options), dt.grow(table, "y", **options))


@pytest.mark.parametrize(
    "options",
    [
        {"target": "grade", "ignore": ["score"], "max_depth": 4},
        {"target": "score", "ignore": ["grade"], "weights": "weight", "max_leaves": 6},
    ],
)
def test_every_kind_of_column_gives_the_tree_in_memory(on_engine, options):
    table = customers()
    assert_same(dt.grow(on_engine(table), **options), dt.grow(table, **options))


def test_class_weights_pruning_and_split_passes_are_as_in_memory(database, monkeypatch):
    monkeypatch.setattr(levels, "MOST_CELLS_IN_A_PASS", 600)
    monkeypatch.setattr(survey, "_SAFE_TO_LIST", 0)
    table = customers(400)
    for weights in (None, {"low": 2.0, "high": 0.5}):
        options = {"ignore": ["score"], "class_weight": weights, "categorical": ["weight"]}
        for learner in (dt.c45, dt.cart):
            tree = learner(database.from_arrow(table), "grade", max_depth=4, **options)
            assert_same(tree, learner(table, "grade", max_depth=4, **options))


def test_quantile_cuts_are_announced_and_count_the_rows_that_they_take(database, caplog):
    table = customers(8000, levels=10**6)
    options = {"ignore": ["score"], "max_depth": 5}
    tree = reloaded(dt.grow(database.from_arrow(table), "grade", bins=32, **options))
    assert "In 2 of the columns, cuts are 31 quantiles" in caplog.text
    assert np.bincount(dt.predict_rule(tree, table))[1:].tolist() == [
        x.support for x in dt.to_rules(tree)
    ]
    ours, exact = (
        np.mean(dt.predict(each, table) == table["grade"].to_numpy())
        for each in (tree, dt.grow(table, "grade", **options))
    )
    assert ours > exact - 0.01
    shuffled = table.take(np.random.default_rng(0).permutation(len(table)))
    assert dt.grow(database.from_arrow(shuffled), "grade", bins=32, **options) == tree


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_learn_finds_the_rule_in_noise_and_counts_every_row(database, task, caplog):
    random = np.random.default_rng(1)
    x, noise = random.random((2, 6000))
    y = ((x > 0.3) ^ (random.random(6000) < 0.1)) * 1.0
    table = pa.table({"id": np.arange(6000), "x": x, "noise": noise, "y": y})
    tree = dt.learn(database.from_arrow(table), "y", task=task)
    low, high = dt.to_rules(tree)
    assert low.conditions[0].test.bound == pytest.approx(0.3, abs=0.01)
    assert [low.support, high.support] == np.bincount(dt.predict_rule(tree, table))[1:].tolist()
    assert "identifiers or free text: id" in caplog.text


def test_a_wide_table_of_mixed_types_gives_the_tree_in_memory(on_engine):
    values = np.random.default_rng(2).integers(0, 4, (61, 200))
    kinds = [np.int8, np.int64, np.float32, str, bool]
    columns = {f"x{i}": own.astype(kinds[i % 5]) for i, own in enumerate(values)}
    table = pa.table({**columns, "y": values[60] + values[24] * values[48] > 4})
    assert_same(dt.grow(on_engine(table), "y", max_depth=3), dt.grow(table, "y", max_depth=3))


def test_the_users_own_tables_are_left_alone():
    with duckdb.connect() as database:
        database.sql("CREATE TABLE t AS SELECT range AS x, range > 4 AS y FROM range(9)")
        assert dt.leaf_count(dt.grow(database.sql("FROM t"), "y")) == 2
        assert database.sql("SHOW TABLES").fetchall() == [("t",)]
        assert database.table("t").columns == ["x", "y"]


def test_an_outlier_costs_the_other_leaves_no_digits(database):
    table = pa.table({"x": [0, 0, 1, 1, 2], "y": [0.1, 0.2, 0.7, 0.9, 1e15]})
    assert_same(dt.grow(database.from_arrow(table), "y"), dt.grow(table, "y"))


def test_labels_are_no_identifiers_for_having_few_different_rows(database):
    table = database.sql(
        "SELECT 's' || range % 30 AS state, 1 AS x, range % 30 < 9 AS y FROM range(900)"
    )
    assert [feature.name for feature in dt.learn(table, "y").used_features] == ["state"]


def test_learn_on_a_million_different_rows_does_not_depend_on_their_order(database):
    rows = "SELECT sin(range) AS x, cos(range * 7) AS z, x + z + sin(range * 3.3) > 0 AS y"
    query = f"{rows} FROM range(1000000) ORDER BY range"
    one, other = (dt.learn(database.sql(query + way), "y", max_depth=3) for way in ("", " DESC"))
    assert (one, dt.leaf_count(one) > 2) == (other, True)


def test_learn_holds_out_copies_of_a_repeated_row_and_not_all_of_them(database):
    table = database.sql("SELECT range % 12 AS x, x % 2 = 0 AS y FROM range(1000000)")
    assert [rule.confidence for rule in dt.to_rules(dt.learn(table, "y"))] == [1] * 12


def test_spark_is_left_with_the_settings_that_it_had(spark):
    table, before = spark.createDataFrame(customers()), spark.conf.getAll
    dt.grow(table, "grade", max_depth=1)
    assert spark.conf.getAll == before


def test_learn_runs_on_spark(spark):
    table = customers()
    tree = dt.learn(spark.createDataFrame(table), "grade", ignore=["score"], max_leaves=4)
    counts = np.bincount(dt.predict_rule(tree, table))[1:]
    assert [rule.support for rule in dt.to_rules(tree)] == counts.tolist()
    assert dt.leaf_count(tree) > 2


def test_scoring_stays_in_the_engine_and_agrees(on_engine):
    table = customers(300)
    tree = dt.grow(table, "grade", ignore=["score"], max_depth=6)
    scored = on_engine(table.append_column("Rule", pa.array(range(300))))
    for add in (dt.predict, dt.predict_proba, dt.predict_rule):
        scored = add(tree, scored)
    assert type(scored) is type(on_engine(table))
    found = (scored.toArrow() if hasattr(type(scored), "toArrow") else pa.table(scored)).sort_by(
        "Rule"
    )
    assert found["prediction"].to_pylist() == dt.predict(tree, table).tolist()
    assert found["rule_"].to_pylist() == dt.predict_rule(tree, table).tolist()
    assert found["probability_low"].to_pylist() == dt.predict_proba(tree, table)[:, 1].tolist()


def test_scoring_sees_the_nans_that_parquet_statistics_omit(tmp_path):
    table = pa.table({"x": [1.0, np.nan, 2.0]})
    pq.write_table(table, tmp_path / "t.parquet")
    tree = dt.grow(table, ["present", "missing", "present"])
    assert [row[1] for row in dt.predict(tree, tmp_path).fetchall()] == [
        "present",
        "missing",
        "present",
    ]


def test_scoring_names_a_column_that_is_absent_or_of_another_type(database):
    tree = dt.grow({"age": [1, 2]}, ["a", "b"])
    with pytest.raises(dt.DtreeError, match="Did you mean 'ages'"):
        dt.predict(tree, database.sql("SELECT 1 AS ages"))
    with pytest.raises(dt.DtreeError, match="'age' has the type text"):
        dt.predict(tree, database.sql("SELECT '1' AS age"))


def test_a_folder_is_read_whole(tmp_path):
    table, folder = customers(300).drop(["score"]), tmp_path / "[1]"
    for part, start in enumerate((0, 150)):
        (folder / f"part={part}").mkdir(parents=True)
        pq.write_table(table.slice(start, 150), folder / f"part={part}" / "0000")
    (folder / "_SUCCESS").touch()
    tree = dt.grow(folder, "grade", max_depth=2, ignore=["part"])
    assert_same(tree, dt.grow(table, "grade", max_depth=2))
    (folder / "part=0" / "notes.txt").write_text("not a table")
    with pytest.raises(dt.DtreeError, match=r"notes\.txt"):
        dt.grow(folder, "grade")


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        ("1 x, 1 AS why", {}, "no column 'y'"),
        ("1 y", {}, "no column to learn from"),
        ("1 x, NULL::INT y", {}, "No row has a value"),
        ("[1] x, 1 y", {}, "ignore="),
        ("1 x, 1 y, -1 w", {"weights": "w"}, "none negative"),
        ("1 x, 1 y, NULL::INT w", {"weights": "w"}, "none negative or missing"),
        ("1 x, 1 y, 0 w", {"weights": "w"}, "All weights are zero"),
        ("1 x, 'a' y", {"task": "regression"}, "needs numbers"),
        ("'a' x, 1 y", {"text": ["x"]}, "in memory"),
        ("range::VARCHAR x, 1 y FROM range(30000)", {}, "categories, and the limit is 20,000"),
        ("1 x, 1 y FROM range(2000000)", {}, "max_depth"),
    ],
)
def test_what_cannot_be_learned_is_refused_by_name(database, query, options, message):
    with pytest.raises(dt.DtreeError, match=message):
        dt.grow(database.sql(f"SELECT {query}"), "y", **options)
