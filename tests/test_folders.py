"""A folder of Parquet files, given to the command and to what needs a table in memory."""

from pathlib import Path

import duckdb
import pandas as pd
import pytest

import dtree_rules as dt
from dtree_rules.cli import main

SHOPS = pd.DataFrame({"x": range(600), "zip": [1, 2, 3] * 200, "year": [2025] * 300 + [2026] * 300})
SHOPS["y"] = ((SHOPS.x % 300 > 99) & (SHOPS.zip == 2)).map({True: "yes", False: "no"})


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SHOPS.to_parquet("shops", partition_cols=["year"], index=False)
    Path("shops/_SUCCESS").touch()

    def command(line, status=0):
        assert main(line.split()) == status, capsys.readouterr().err
        return capsys.readouterr()

    return command


@pytest.mark.parametrize("method", ["auto", "cart", "c45"])
def test_the_command_learns_as_the_library_does(run, method):
    options = "--ignore year --categorical zip --bins 16"
    printed = run(f"learn shops -t y --method {method} {options} -o m.json")
    learn = getattr(dt, method.replace("auto", "learn"))
    assert dt.load("m.json") == learn("shops", "y", ignore=["year"], categorical=["zip"], bins=16)
    assert "See --bins" in printed.err
    assert "Held-out" not in printed.out


@pytest.mark.parametrize(
    "option",
    ["--method forest", "--skip 0", "--missing x", "--text y", "--prune cross-validation"],
)
def test_an_option_that_cannot_apply_is_named(run, option):
    assert option.split()[0] in run(f"learn shops -t y --method cart {option}", 1).err


def test_bins_are_only_for_a_folder(run):
    SHOPS.to_csv("shops.csv", index=False)
    assert "--bins is for a folder" in run("learn shops.csv -t y --bins 9", 1).err


def test_the_command_predicts_every_row_and_never_writes_into_the_folder(run):
    run("learn shops -t y --method cart -o m.json")
    run("predict m.json shops -o out.parquet")
    found = pd.read_parquet("out.parquet")
    assert found[list(SHOPS)].equals(SHOPS)
    assert found.prediction.tolist() == SHOPS.y.tolist()
    for line in ("predict m.json shops -o shops/year=2025/a.csv", "learn shops -t y -o shops/m.py"):
        assert "is an input" in run(line, 1).err


def test_zoned_nanoseconds_are_zoned_dates(tmp_path):
    moments = pd.date_range("2026-01-01", periods=6, freq="h", tz="Asia/Tokyo", unit="ns")
    frame = pd.DataFrame({"when": moments, "y": list("aaabbb")})
    frame.to_parquet(path := tmp_path / "part.parquet")
    for data in (path, tmp_path):
        tree = dt.grow(data, "y")
        assert dt.to_text(tree) == dt.to_text(dt.grow(frame, "y"))
        assert tree.schema.features[0].utc
    assert dt.predict(tree, tmp_path)["prediction"].fetchall() == [(y,) for y in frame.y]


def test_a_folder_is_read_without_the_names_of_those_above_it(run):
    SHOPS.to_parquet("run=3/shops", partition_cols=["year"], index=False)
    run("learn run=3/shops -t y --method cart -o m.json")
    assert run("predict m.json run=3/shops").out.startswith("x,zip,y,year,prediction,")
    Path("run=3").rename("zip=3")
    assert "would hide the column 'zip'" in run("predict m.json zip=3/shops", 1).err


def test_what_needs_a_table_in_memory_says_how_to_load_it(run):
    tree = dt.grow(SHOPS, "y")
    jobs = [dt.forest, dt.learn_rules, dt.id3]
    jobs += [lambda *given: dt.prune(tree, *given), lambda *given: dt.evaluate(tree, *given)]
    for job in jobs:
        for data, way in (("shops", "read_parquet"), (duckdb.from_df(SHOPS), "fetchnumpy")):
            with pytest.raises(dt.DtreeError, match=f"in memory.*{way}"):
                job(data, "y")
    assert dt.id3(duckdb.from_df(SHOPS).fetchnumpy(), "y") == dt.id3(SHOPS, "y")
