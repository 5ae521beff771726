"""The commands explain, evaluate, diff and equivalent."""

import json
from pathlib import Path

import pytest
from test_command import PENGUINS, run  # noqa: F401

import dtree_rules as dt

TABLE = """\
plan,a=b,paid,code,joined,note,y
basic,1.5,TRUE,1,2025-01-01,free gift,no
basic,2.5,TRUE,1,2025-01-01,free gift,yes
gold,1.5,TRUE,1,2025-01-01,free gift,yes
basic,1.5,FALSE,1,2025-01-01,free gift,yes
basic,1.5,TRUE,2,2025-01-01,free gift,yes
basic,1.5,TRUE,1,2025-06-01,free gift,yes
basic,1.5,TRUE,1,2025-01-01,gift,yes
"""
PAIRS = ["plan=basic", "a=b=1.5", "paid=TRUE", "code=1", "joined=2025-01-01", "note=free gift"]


@pytest.fixture
def command(run):  # noqa: F811
    Path("t.csv").write_text(TABLE)
    roles = "--text", "note", "--categorical", "code"
    run("learn", "t.csv", "-t", "y", "--method", "cart", *roles, "--no-estimate", "-o", "m.json")
    return run


def test_a_row_comes_from_pairs_or_from_a_file(command):
    typed = command("explain", "m.json", *PAIRS).out
    assert typed == command("explain", "m.json", "--file", "t.csv", "--row", 1).out
    assert typed.startswith("y: no, by rule ")
    for row, rule in enumerate(dt.predict_rule(dt.load("m.json"), "t.csv"), 1):
        found = json.loads(command("explain", "m.json", "-f", "t.csv", "-r", row, "--json").out)
        assert found["rule"] == rule
    assert command("explain", "m.json", "-f", "t.csv", "-r", 1, "plan=gold").out.startswith(
        "y: yes"
    )


def test_typed_values_are_read_as_a_file_s_cells_are(run):  # noqa: F811
    rows = ["Basic,$15,20/03/2024", "Gold,$15,20/03/2024", "Basic,$25,20/03/2024"]
    rows += ["Basic,$15,20/06/2024"]
    lines = [f"{row},{'yes' if place else 'no'}" for place, row in enumerate(rows)]
    Path("t.csv").write_text("\n".join(["plan,fee,joined,y", *lines]))
    dt.save(dt.cart("t.csv", "y"), "m.json")
    typed = run("explain", "m.json", "plan=basic", "fee=$15", "joined=20/03/2024").out
    assert typed == run("explain", "m.json", "-f", "t.csv", "-r", 1).out
    assert typed.startswith("y: no")
    run("compile", "m.json", "-o", "m.txt")
    pairs = ["plan=Gold", "joined=2024-03-20"]
    assert run("explain", "m.txt", *pairs, "fee=NA") == run("explain", "m.txt", *pairs, "fee=")


def test_unseen_and_missing_values_keep_their_names(command):
    Path("new.csv").write_text(TABLE.replace("basic,1.5,TRUE,1", "trial,,TRUE,7"))
    shown = command("explain", "m.json", "-f", "new.csv", "-r", 1).out
    assert shown == command("explain", "m.json", *PAIRS, "plan=trial", "a=b=", "code=7").out
    assert "trial" in shown


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (PAIRS[1:], 1, "no column 'plan'"),
        (PAIRS[3:], 1, "It also lacks 'a=b', 'paid'."),
        ([*PAIRS, "plam=x"], 1, "Did you mean 'plan'"),
        ([*PAIRS, "plan"], 1, "Expected COL=VALUE"),
        ([*PAIRS, "a=b=many"], 1, "'a=b': expected numbers"),
        (["-f", "t.csv", "-r", 8], 1, "no row 8"),
        (["-f", "t.csv"], 2, "go together"),
    ],
)
def test_a_bad_row_is_named(command, arguments, status, complaint):
    assert complaint in command("explain", "m.json", *arguments, status=status).err


def test_evaluate_prints_the_library_result(command):
    expected = dt.evaluate(dt.load("m.json"), "t.csv")
    assert command("evaluate", "m.json", "t.csv").out == f"{expected}\n"
    Path("new.csv").write_text(TABLE.replace(",y\n", ",truth\n", 1))
    assert "give --target" in command("evaluate", "m.json", "new.csv", status=1).err
    renamed = command("evaluate", "m.json", "new.csv", "-t", "truth", "--json")
    assert renamed.out == expected.to_json()


@pytest.mark.parametrize("name", ["diff", "equivalent"])
def test_exit_statuses_are_those_of_diff(command, name):
    command("compile", "m.json", "--rewrite", "list", "-o", "same.txt")
    Path("other.txt").write_text(Path("same.txt").read_text().replace("then no", "then yes"))
    command(name, "m.json", "same.txt")
    command(name, "m.json", "other.txt", status=1)
    assert "absent.json" in command(name, "m.json", "absent.json", status=2).err


def test_all_spells_out_every_exception(run):  # noqa: F811
    rules = "if a > 1 and b > 1 then x\nelif c > 1 and d > 1 then x\nelif e > 1 and f > 1 then x\n"
    Path("old.txt").write_text(f"{rules}else y")
    Path("new.txt").write_text("always x")
    assert "unless an earlier rule fires" in run("diff", "old.txt", "new.txt", status=1).out
    assert ", or e > 1 and f > 1: was y" in run("diff", "old.txt", "new.txt", "--all", status=1).out


def test_a_long_diff_is_cut_unless_all_is_asked_for(run):  # noqa: F811
    for name, ignored in {"a.json": "island", "b.json": "bill_length_mm"}.items():
        dt.save(dt.cart(PENGUINS, "species", ignore=[ignored]), name)
    found = json.loads(run("diff", "a.json", "b.json", PENGUINS, "--json", status=1).out)
    assert run("diff", "a.json", "b.json", status=1).out.count(": was ") == 30
    everything = run("diff", "a.json", "b.json", "--all", status=1).out
    assert everything.count(": was ") == len(found["changes"]) > 30
