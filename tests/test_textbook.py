"""The answers that the books print."""

import pandas as pd
import pytest
from helpers import answer_everywhere

import dtree_rules as dt

FISH = {
    "no surfacing": [1, 1, 1, 0, 0],
    "flippers": [1, 1, 0, 1, 1],
    "fish": ["yes", "yes", "no", "no", "no"],
}
TEN_POINTS = {"x": range(1, 11), "y": [5.56, 5.7, 5.91, 6.4, 6.8, 7.05, 8.9, 8.7, 9.0, 9.05]}


def test_fish():
    expected = {"no surfacing": {0: "no", 1: {"flippers": {0: "no", 1: "yes"}}}}
    assert repr(dt.to_dict(dt.id3(FISH, "fish"))) == repr(expected)


def test_weather(shared):
    weather = pd.read_csv(shared("play_tennis.csv"))
    assert dt.information_gain(weather.outlook, weather.play) == pytest.approx(0.2467, abs=5e-5)
    assert dt.gain_ratio(weather.outlook, weather.play) == pytest.approx(0.1564, abs=5e-5)
    expected = {
        "overcast": "yes",
        "rainy": {"windy": {False: "yes", True: "no"}},
        "sunny": {"humidity": {"high": "no", "normal": "yes"}},
    }
    for learner in (dt.id3, dt.c45):
        assert dt.to_dict(learner(shared("play_tennis.csv"), "play")) == {"outlook": expected}


@pytest.mark.parametrize("outlook", [None, float("nan"), pd.NA])
def test_weather_with_no_outlook(shared, outlook):
    tree = dt.c45(shared("play_tennis.csv"), "play")
    assert answer_everywhere(tree, {"outlook": outlook, "humidity": "high", "windy": True}) == "yes"


def test_lenses(shared):
    columns = ["age", "prescription", "astigmatic", "tear rate", "lens"]
    table = dt.read_table(shared("lenses.txt"), columns=columns)
    tree = dt.id3(table, "lens")
    assert (list(dt.to_dict(tree)), dt.leaf_count(tree), dt.depth(tree)) == (["tear rate"], 9, 4)
    truth = pd.read_csv(shared("lenses.txt"), sep="\t", names=columns).lens
    assert dt.predict(tree, table).tolist() == truth.tolist()


def test_watermelons(shared):
    melons = pd.read_csv(shared("watermelon2.csv"))
    assert dt.information_gain(melons["纹理"], melons["好瓜"]) == pytest.approx(0.3806, abs=5e-5)
    tree = dt.id3(shared("watermelon2.csv"), "好瓜", ignore=["编号"])
    assert list(dt.to_dict(tree)) == ["纹理"]
    # No such melon was seen, so its branch is empty and the parent's majority answers.
    pale = {"纹理": "清晰", "根蒂": "稍蜷", "色泽": "浅白", "触感": "硬滑"}
    assert answer_everywhere(tree, pale) == "是"


def test_ten_points():
    stump = dt.to_dict(dt.cart(TEN_POINTS, "y", max_depth=1))
    assert stump["x"] == pytest.approx({"<= 6.5 or missing": 6.2367, "> 6.5": 8.9125}, abs=5e-5)
    assert dt.leaf_count(dt.cart(TEN_POINTS, "y", max_depth=3)) == 8


def test_id3_votes_when_columns_run_out():
    tree = dt.id3({"a": [1, 1, 1, 2]}, ["x", "y", "y", "x"])
    assert dt.to_dict(tree) == {"a": {1: "y", 2: "x"}}


def test_c45_passes_over_a_high_ratio_with_a_low_gain():
    labels = list("aaaaaaaabbbbbbbb")
    table = {"lopsided": list("uuvvvvvvvvvvvvvv"), "useful": list("ppppqqrsqrssttts")}
    gain, ratio = (
        {name: f(table[name], labels) for name in table}
        for f in (dt.information_gain, dt.gain_ratio)
    )
    assert ratio["lopsided"] > ratio["useful"]
    assert gain["lopsided"] < gain["useful"]
    assert list(dt.to_dict(dt.grow(table, labels, criterion="gain_ratio", multiway=True))) == [
        "useful"
    ]
