import contextlib
import csv
import io
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dtree_rules as dt
from dtree_rules.cli import main

PENGUINS = Path(__file__).parents[1] / "examples" / "penguins.csv"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status, capsys.readouterr().err
        return capsys.readouterr()

    return command


@pytest.mark.parametrize("method", ["auto", "rules", "id3", "c45", "cart", "forest"])
def test_learn_compile_and_predict(run, method):
    learned = run("learn", PENGUINS, "--target", "species", "--method", method, "-o", "m.json")
    assert "Task: classification." in learned.err
    assert re.search(r"Held-out accuracy: \d.*majority class: 44.2%", learned.out)
    model = dt.load("m.json")
    run("compile", "m.json", "-o", "m.py", "-o", "m.txt", "--name", "species")
    assert Path("m.py").read_text("utf-8") == dt.to_python(model, name="species")
    assert Path("m.txt").read_text("utf-8") == run("compile", "m.json").out == dt.to_text(model)
    table = pd.read_csv(io.StringIO(run("predict", "m.json", PENGUINS).out))
    pd.testing.assert_frame_equal(table.iloc[:, :8], pd.read_csv(PENGUINS))
    assert table.prediction.tolist() == dt.predict(model, PENGUINS).tolist()
    assert table.probability.to_numpy() == pytest.approx(
        dt.predict_proba(model, PENGUINS).max(axis=1)
    )
    assert method == "forest" or table.rule.tolist() == dt.predict_rule(model, PENGUINS).tolist()


def test_options_reach_the_learner(run):
    limits = ["--max-depth", 2, "--min-samples-leaf", 9, "--criterion", "entropy", "--balanced"]
    columns = ["--ignore", "island,sex", "--categorical", "year"]
    run("learn", PENGUINS, "-t", "species", "--method", "cart", *limits, *columns, "-o", "m.json")
    settings = {"max_depth": 2, "min_samples_leaf": 9, "criterion": "entropy"}
    expected = dt.cart(
        PENGUINS,
        "species",
        class_weight="balanced",
        ignore=["island", "sex"],
        categorical=["year"],
        **settings,
    )
    assert dt.load("m.json") == expected


@pytest.mark.parametrize(
    ("flags", "library"),
    [
        ("c45 --prune none", lambda *data: dt.c45(*data, prune=False)),
        ("cart --prune pessimistic", lambda *data: dt.prune(dt.cart(*data))),
        ("cart --alpha 0.02", lambda *data: dt.prune(dt.cart(*data), alpha=0.02)),
        ("cart --prune cross-validation", lambda *data: dt.prune(dt.cart(*data), *data, folds=10)),
        ("cart --validation v.csv", lambda *data: dt.cart(*data, validation="v.csv")),
        (
            "id3 --prune reduced-error --validation v.csv",
            lambda *data: dt.prune(dt.id3(*data), "v.csv"),
        ),
        ("c45 --rewrite list", lambda *data: dt.to_decision_list(dt.c45(*data))),
        ("id3 --rewrite simplify", lambda *data: dt.simplify(dt.id3(*data))),
    ],
)
def test_pruning_and_rewrites(run, flags, library):
    table = pd.read_csv(PENGUINS).dropna()
    table[::2].to_csv("t.csv", index=False)
    table[1::2].to_csv("v.csv", index=False)
    run("learn", "t.csv", "-t", "sex", "-o", "m.json", "--method", *flags.split())
    assert dt.load("m.json") == library("t.csv", "sex")


def test_importances(run):
    printed = run("learn", PENGUINS, "-t", "species", "--method", "forest", "--importances").out
    share = dt.feature_importances(dt.forest(PENGUINS, "species"))["bill_length_mm"]
    assert printed.splitlines()[1] == f"{share:6.1%}  bill_length_mm"


def test_regression_is_inferred_and_rows_with_no_target_are_counted(run):
    printed = run("learn", PENGUINS, "-t", "body_mass_g")
    assert "Task: regression" in printed.err
    assert printed.err.count("left out: 2") == 1
    assert re.search(r"Held-out R²: 0\.[78].*the mean: -?0\.00", printed.out)


def test_the_estimate_is_not_the_score_that_the_model_was_fitted_to(run):
    random = np.random.default_rng(0)
    pd.DataFrame({"x": random.random(600), "y": random.choice(["a", "b"], 600)}).to_csv(
        "noise.csv", index=False
    )
    printed = run("learn", "noise.csv", "-t", "y", "--method", "cart").out
    assert float(re.search(r"accuracy: ([\d.]+)%", printed)[1]) < 58


def test_a_class_that_is_never_predicted_is_named(run):
    assert (
        "Never predicted: Chinstrap"
        in run("learn", PENGUINS, "-t", "species", "--max-leaves", 2).out
    )


def test_words_from_a_file_with_no_header(run):
    Path("t.tsv").write_text('spam\tWin "free cash\nham\tsee you\nspam\tFREE entry\nham\tok\n' * 9)
    printed = run("learn", "t.tsv", "--columns", "label,sms", "--text", "sms", "-t", "label")
    assert 'if sms contains "free" then spam' in printed.out


def test_pictures(run, tool):
    tool("dot", "-V")
    run(
        "learn",
        PENGUINS,
        "-t",
        "species",
        "-o",
        "t.svg",
        "-o",
        "t.png",
        "-o",
        "t.dot",
        "--show-depth",
        1,
    )
    assert Path("t.png").read_bytes().startswith(b"\x89PNG")
    assert "Gentoo" in Path("t.svg").read_text("utf-8")
    assert Path("t.dot").read_text("utf-8") == dt.to_dot(dt.learn(PENGUINS, "species"), max_depth=1)


def test_no_added_cell_is_a_formula_and_no_column_is_lost(run):
    Path("t.csv").write_text("rule,y\n1,=1+1\n2,@x\n")
    dt.save(dt.grow("t.csv", "y"), "m.json")
    run("predict", "m.json", "t.csv", "-o", "out.csv")
    assert list(csv.reader(Path("out.csv").read_text().splitlines())) == [
        ["rule", "y", "prediction", "probability", "rule_"],
        ["1", "=1+1", "'=1+1", "1.0", "1"],
        ["2", "@x", "'@x", "1.0", "2"],
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("learn t.csv", "Missing option '--target'"),
        ("learn t.csv -t Y", "Did you mean 'y'"),
        ("learn none.csv -t y", "none.csv"),
        ("learn t.csv -t y --max-dept 2", "--max-depth"),
        ("learn t.csv -t y --max-depth -1", "--max-depth must be"),
        ("learn t.csv -t y --n-trees 5", "--n-trees is for --method forest"),
        ("learn t.csv -t y -o rules.exe", "must end in"),
        ("learn t.csv -t y -o no/rules.py", "no folder"),
        ("learn doubt.csv -t y", "--decimal"),
        ("learn t.csv -t y --ignore y", "is the target"),
        (
            "learn t.csv -t y --method forest -o f.svg",
            "must end in one of .json .py .sql .js .mjs .c .h .txt",
        ),
        ("learn t.csv -t y --method rules --max-leaves 2", "takes --max-rules and --max-depth"),
        ("learn t.csv -t x --task regression --balanced", "--balanced is for"),
        ("compile t.csv", "not a model"),
        ("compile m.json -o m.json", "it is an input"),
        ("predict m.json t.csv -o t.csv", "it is an input"),
        ("predict m.json other.csv", "no column 'x'"),
    ],
)
def test_an_error_is_one_line(run, arguments, message):
    Path("t.csv").write_text("x,y\n1,a\n2,b\n")
    Path("other.csv").write_text("z,y\n1,a\n2,b\n")
    Path("doubt.csv").write_text("x;y\n1,234;a\n2;b\n")
    dt.save(dt.grow("t.csv", "y"), "m.json")
    is_usage = arguments == "learn t.csv" or "--max-dept " in arguments
    printed = run(*arguments.split(), status=1 + is_usage)
    [error] = printed.err[printed.err.index("error: ") :].splitlines()
    assert printed.out == ""
    assert message in error


def test_help(run):
    assert all(name in run().out for name in ("learn", "compile", "predict"))
    assert "--target" in re.sub(r"\x1b\[[\d;]*m", "", run("learn", "--help").out)


def test_a_terminal_shows_progress_and_the_results_stay_clean():
    reader, terminal = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-m", "dtree_rules", "learn", PENGUINS, "-t", "species"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=terminal, env=environment
    ) as child:
        os.close(terminal)
        shown = b""
        with open(reader, "rb", buffering=0) as screen, contextlib.suppress(OSError):  # noqa: PTH123
            while chunk := screen.read(4096):
                shown += chunk
        assert child.stdout.read().startswith(b"Rules for species")
    assert b"Reading" in shown


def test_the_report_says_how_the_table_was_read(run):
    Path("t.csv").write_bytes(
        "Prêts accordés\nid;prix;jour;size;y\n1;1,5 €;31.01.2026;S;a\n2;;01.02.2026;L;b\n".encode(
            "utf-16"
        )
    )
    printed = run("learn", "t.csv", "-t", "y", "--ignore", "id", "--ordered", "size=S,M,L")
    assert printed.err.splitlines()[:6] == [
        "Read 2 rows and 5 columns (CSV, UTF-16, semicolons).",
        "  prix  number    1 missing  1.5 (€, decimal comma)",
        "  jour  date                 2026-01-31 to 2026-02-01 (day first)",
        "  size  ordered              S < M < L",
        "  y     category             a, b",
        "Left out: 1 line above the header; id.",
    ]


def test_the_report_of_a_wide_table_is_short(run):
    frame = pd.DataFrame(np.eye(4, 300)).add_prefix("x").assign(x0=None, y=list("abab"))
    frame.to_csv("t.csv", index=False)
    lines = run("learn", "t.csv", "-t", "y", "--method", "cart").err.splitlines()
    assert len(lines) == 5
    assert lines[2].split()[:4] == ["299", "columns", "number", "x1,"]
