"""What generated SQL, JavaScript and C refuse, and how they meet bad input."""

import re
import sqlite3
import subprocess
from contextlib import closing
from datetime import datetime
from functools import partial
from pathlib import Path

import pytest
from helpers import compiled

import dtree_rules as dt
from dtree_rules.cli import main
from dtree_rules.compiler.sql import expression

TREE = dt.grow({"size": [1, 2, 2, 2], "colour": ["red", "red", "blue", "red"]}, list("abcb"))
DATED = dt.grow({"day": [datetime(2025, 1, 1), datetime(2025, 6, 1)]}, ["early", "late"])


def in_sql(dialect):
    return partial(dt.to_sql, dialect=dialect)


def by_category(*categories):
    return dt.id3([{"x": category} for category in categories], list("ab"), categorical=["x"])


def beside(used, other):
    return dt.grow({used: [1, 2], other: [0, 0]}, list("ab"))


@pytest.mark.parametrize(
    ("target", "model", "named"),
    [
        *((in_sql(d), beside("Age", "age"), "'Age' and 'age'") for d in ("sqlite", "duckdb")),
        (in_sql("spark"), beside("É", "é"), "'É' and 'é'"),
        (in_sql("postgresql"), beside("x" * 63 + "a", "x" * 63 + "b"), "xxxb"),
        (in_sql("spark"), beside("${x}", "y"), "${x}"),
        (in_sql("duckdb"), beside("", "y"), "the column ''"),
        (dt.to_javascript, beside(0, "0"), "0 and '0'"),
        (in_sql("postgresql"), by_category("a\0", "b"), "NUL"),
        (dt.to_c, by_category("a\0", "b"), "NUL"),
        (dt.to_c, by_category("a" * 4096, "b"), "4,095"),
        (dt.to_c, by_category(2**53, 1), "9007199254740992 of 'x'"),
        (in_sql("sqlite"), by_category("a", 1), "the categories of 'x'"),
        (dt.to_c, dt.grow({"x": [1, 2]}, ["a", 1]), "the classes of 'target'"),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(target, model, named):
    with pytest.raises(dt.DtreeError, match=f"cannot express .*{re.escape(named)}"):
        target(model)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (partial(dt.to_sql, TREE, "postgres"), "Did you mean 'postgresql'"),
        (partial(dt.to_sql, TREE, "duckdb", output="proba"), "Choose it with label"),
        (partial(dt.to_sql, TREE, "duckdb", output="proba", label="z"), "no class 'z'"),
        (partial(dt.to_sql, TREE, "duckdb", label="a"), "no other use"),
        (partial(dt.to_sql, dt.Ensemble([TREE]), "duckdb", output="rule"), "a single tree"),
        (partial(dt.to_c, TREE, name="é"), "cannot name"),
        (partial(dt.to_javascript, TREE, name="class"), "cannot name"),
        (partial(dt.to_python, TREE, signature="array"), "no signature 'array'"),
        (partial(dt.to_c, "model.json"), "Expected a model"),
    ],
)
def test_a_bad_option_is_explained(call, message):
    with pytest.raises(dt.DtreeError, match=message):
        call()


def test_a_huge_ensemble_is_refused_and_spark_is_warned_of_a_large_one(monkeypatch, caplog):
    dt.to_sql(dt.Ensemble([TREE] * 6000), "spark")
    assert "spark.driver.memory" in caplog.text
    monkeypatch.setattr(expression, "MOST_LEAVES", 17)
    with pytest.raises(dt.DtreeError, match="would write 18 leaves"):
        dt.to_sql(dt.Ensemble([TREE] * 2), "duckdb")


@pytest.fixture
def database():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield connection


def test_sqlite_names_an_absent_column(database):
    with pytest.raises(sqlite3.OperationalError, match="no such column: colour"):
        database.execute(f"SELECT {dt.to_sql(TREE, 'sqlite')} FROM (SELECT 2 AS size)")


@pytest.mark.parametrize("gap_label", "ab")
def test_sqlite_reads_an_imported_csv_as_numbers_and_gaps(database, gap_label):
    tree = dt.grow({"x": [2, 3, None]}, ["a", "b", gap_label])
    database.execute("CREATE TABLE t (x TEXT)")
    database.execute("INSERT INTO t VALUES ('2'), ('10'), (''), ('NA')")
    found = database.execute(f"SELECT {dt.to_sql(tree, 'sqlite')} FROM t")
    assert [label for (label,) in found] == ["a", "b", gap_label, gap_label]


@pytest.mark.parametrize("combine", [lambda tree: tree, lambda tree: dt.Ensemble([tree])])
@pytest.mark.parametrize(
    ("cells", "plain"),
    [
        (["01/13/2026", "02/14/2026"], "2026-02-14"),
        (["1:30 PM", "2:30 PM"], "14:30"),
        (["$1.50", "$2.50"], "2.5"),
    ],
)
def test_sqlite_fails_on_a_value_that_only_looks_missing(database, save, combine, cells, plain):
    tree = dt.grow(save("x,y\n{},a\n{},b\n".format(*cells)), "y")
    query = f"SELECT {dt.to_sql(combine(tree), 'sqlite')} FROM (SELECT ? AS x)"
    assert database.execute(query, [plain]).fetchone() == ("b",)
    assert database.execute(query, ["NA"]).fetchone() == (dt.classify(tree, {"x": None}),)
    with pytest.raises(sqlite3.OperationalError, match=f"x needs .*{re.escape(cells[0])}"):
        database.execute(query, cells[:1]).fetchone()


def test_sql_gives_the_second_of_two_shares_and_the_best_of_many(database):
    tree = dt.grow({"x": [1] * 4}, [False, True, True, True])
    assert database.execute(f"SELECT {dt.to_sql(tree, 'sqlite', output='proba')}").fetchone() == (
        0.75,
    )
    many = dt.Ensemble([dt.grow({"x": [1] * 202}, [*range(201), 200], task="classification")])
    assert database.execute(f"SELECT {dt.to_sql(many, 'sqlite')}").fetchone() == (200,)


@pytest.mark.parametrize(
    ("model", "row", "named"),
    [
        (TREE, '{size: "1", colour: "red"}', '"size" must be a number'),
        (TREE, "{size: 1, colour: 1}", '"colour" must be text'),
        (TREE, "{size: 1}", '"colour" must be text or null, not undefined'),
        (DATED, '{day: "2025-02-30"}', '"day" must be a date'),
        (DATED, '{day: "03/04/2025"}', '"day" must be a date'),
        (DATED, "{day: 1735689600000}", '"day" must be a date'),
    ],
)
def test_javascript_names_a_column_of_the_wrong_type(tool, model, row, named):
    script = (
        f"{dt.to_javascript(model)}\ntry {{ predict({row}) }} catch (e) {{ console.log(`${{e}}`) }}"
    )
    printed = subprocess.check_output(
        [tool("node"), "--input-type=module"], input=script, text=True
    )
    assert printed.startswith(f"TypeError: {named}")


def test_javascript_does_not_take_what_a_row_inherits_for_a_value(tool):
    tree = dt.grow([{"constructor": 1, "__proto__": 1}, {"constructor": 1}, {}], list("abc"))
    script = f"{dt.to_javascript(tree)}\nconsole.log(predict({{}}), predict({{constructor: 1}}))"
    printed = subprocess.check_output(
        [tool("node"), "--input-type=module"], input=script, text=True
    )
    assert printed == "c b\n"


def test_javascript_can_stand_inside_a_script_element():
    tags = ["</script>", "<!--<script>"]
    source = dt.to_javascript(dt.id3({tags[0]: tags, tags[1]: tags}, tags[1]))
    assert not re.search("</|<!|<script", source)


@pytest.mark.parametrize("text", ["2025-03-01Z", "2025-02-30", "1 March", "2025-03-01T25:00"])
def test_python_refuses_the_dates_that_classify_does(text):
    with pytest.raises(dt.DtreeError, match="day"):
        dt.classify(DATED, {"day": text})
    with pytest.raises(TypeError, match="day"):
        compiled(DATED)({"day": text})


def test_c_will_not_build_where_nan_would_be_lost(tool):
    command = [tool("gcc"), "-fsyntax-only", "-ffast-math", "-xc", "-"]
    built = subprocess.run(
        command, input=dt.to_c(TREE), capture_output=True, text=True, check=False
    )
    assert "need IEEE doubles" in built.stderr


def test_the_command_writes_every_target(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    dt.save(TREE, "m.json")
    files = ["-o", "m.sql", "-o", "m.js", "-o", "m.h", "-o", "m.c", "--output", "proba"]
    assert main(["compile", "m.json", *files]) != 0
    assert "without a --dialect" in capsys.readouterr().err
    assert not Path("m.js").exists()
    assert main(["compile", "m.json", *files, "--dialect", "spark", "--label", "b"]) == 0
    assert Path("m.sql").read_text() == dt.to_sql(TREE, "spark", output="proba", label="b")
    assert Path("m.js").read_text() == dt.to_javascript(TREE, output="proba")
    assert Path("m.h").read_text() == Path("m.c").read_text() == dt.to_c(TREE, output="proba")
