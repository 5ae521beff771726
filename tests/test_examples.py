"""Every script in examples/, run as a reader would run it."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
matplotlib.use("agg")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """What a script prints in an empty folder. One process for all saves importing ten times."""

    def printed(script, *arguments):
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / script), run_name="__main__")
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    yield printed
    plt.close("all")


def numbers_after(label, printed):
    [rest] = re.findall(rf"^ *{re.escape(label)}[: ](.*)", printed, re.MULTILINE)
    return [float(number) for number in re.findall(r"[\d.]+", rest)]


def has_a_plot(name):
    return plt.imread(name).std() > 0


@pytest.mark.parametrize("script", sorted(path.name for path in EXAMPLES.glob("*.py")))
def test_each_script_is_listed_and_tested(script):
    assert f"[{script}]({script})" in (EXAMPLES / "README.md").read_text(encoding="utf-8")
    assert f"test_{script.removesuffix('.py')}" in globals()


def test_fish(run):
    printed = run("fish.py")
    assert numbers_after("Gain from no surfacing", printed) == [0.42]
    assert "{'no surfacing': {0: 'no', 1: {'flippers': {0: 'no', 1: 'yes'}}}}" in printed
    assert printed.endswith("a fish? no\n")


def test_lenses(run):
    printed = run("lenses.py")
    assert printed.splitlines()[1].strip() == '"tear rate": {'
    assert printed.endswith("9 leaves, depth 4, 24 of 24 right\n")


def test_criteria(run):
    rows = run("criteria.py").splitlines()[1:]
    is_fooled = {row.split()[0]: row.endswith("tag (333 ways)") for row in rows}
    assert is_fooled == {"gini": True, "entropy": True, "gain_ratio": False, "variance": True}


def test_pruning(run):
    printed = run("pruning.py")
    all_leaves, training, overfitted = numbers_after("unpruned", printed)
    assert training == 100
    for method in ("pessimistic", "reduced error", "cross-validated", "one-SE rule"):
        leaves, _, held_out = numbers_after(method, printed)
        assert leaves < all_leaves / 2
        assert held_out > overfitted + 3
    assert has_a_plot("pruning.png")


def test_titanic(run, shared):
    printed = run("titanic.py", shared("titanic.csv"))
    assert "Sex is" in printed
    assert numbers_after("Held-out accuracy", printed)[0] > 76
    assert numbers_after("Guessing that nobody survived", printed) == [62.3]


def test_regression(run):
    printed = run("regression.py")
    assert "x <= 6.5 then 6.23667" in printed
    fits = ("straight line", "tree of depth 1", "tree of depth 3")
    errors = [numbers_after(f"Mean squared error of the {fit}", printed) for fit in fits]
    assert errors == [[0.1514], [0.193], [0.0041]]
    assert has_a_plot("regression.png")


def test_spam(run, shared):
    printed = run("spam.py", shared("sms_spam.tsv"))
    assert 'message contains "txt"' in printed
    assert "txt <= " in printed
    assert min(numbers_after("By words", printed) + numbers_after("By TF-IDF", printed)) > 93


def test_reviews(run, shared):
    printed = run("reviews.py", shared("waimai_10k.csv"))
    assert 'review contains "不错"' in printed
    assert "不错 <= " in printed
    assert min(numbers_after("By words", printed) + numbers_after("By TF-IDF", printed)) > 78


def test_forest(run):
    printed = run("forest.py")
    assert numbers_after("300", printed)[0] > max(88, *numbers_after("1", printed))
    assert numbers_after("body_mass_g", printed) > numbers_after("year", printed)


def test_embedding(run):
    printed = run("embedding.py")
    assert "Gentoo penguin seen on Biscoe" in printed
    assert "agrees with the tree" in printed
    without_packages = [sys.executable, "-S", "-c", "from penguin_rules import species_of"]
    subprocess.run(without_packages, check=True)


def test_database(run):
    printed = run("database.py")
    assert "The view agrees with the tree on 344 of 344 rows." in printed
    assert "export function species_of(row)" in Path("species.js").read_text("utf-8")
    assert "species_of(const species_of_row *row)" in Path("species.h").read_text("utf-8")


def test_importing(run):
    printed = run("importing.py")
    assert "flipper_length_mm <= 206" in printed
    assert printed.count("agrees on 344 of 344 rows") == 2
    assert "def predict(row)" in Path("boosted_species.py").read_text("utf-8")


def test_review(run):
    printed = run("review.py")
    assert numbers_after("Accuracy", printed) == [90.6, 43.6]
    assert "on 22 of 344 rows" in printed
    assert "Changing 1 column gives another answer" in printed
    assert "<strong>90.6%</strong>" in Path("review.html").read_text("utf-8")
