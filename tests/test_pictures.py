import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from helpers import chain
from hypothesis import given, settings
from strategies import AWKWARD, models

import dtree_rules as dt
from dtree_rules.compiler.dot import to_dot
from dtree_rules.compiler.pictures import mime_bundle, render
from dtree_rules.compiler.words import spell, verdict
from dtree_rules.model.ensemble import Ensemble
from dtree_rules.model.summaries import pooled

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def drawn(tool):
    """The lines of text in each box and on each edge, by name, and in the caption, as `tree`."""
    tool("dot", "-V")

    def draw(model, **options):
        groups = ElementTree.fromstring(render(model, "svg", **options)).iter(f"{SVG}g")
        return {
            group.findtext(f"{SVG}title"): [
                text.text.replace("\xa0", " ").strip() for text in group.findall(f"{SVG}text")
            ]
            for group in groups
            if group.get("class") != "edge"
        }

    return draw


def leaf(*counts):
    return dt.Leaf(dt.ClassCounts(counts))


def branch(whens, below):
    cases = tuple(dt.Case(tuple(when), then) for when, then in zip(whens, below, strict=False))
    return dt.Branch(pooled([node.summary for node in below]), cases, below[-1])


def tree(root, *features):
    return dt.Tree(dt.Schema(features, "y", ["no", "yes"]), root)


def switch(size):
    """A case for each category and class, and a spare leaf."""
    names = [f"c{place:03}" for place in range(size)]
    return dt.id3({"x": names}, [name.upper() for name in names])


def rules_in(picture):
    """The numbers of the rules that the boxes stand for."""
    found = (re.fullmatch(r"rules? (\d+)(?:–(\d+))?", lines[-1]) for lines in picture.values())
    return sorted(n for m in found if m for n in range(int(m[1]), int(m[2] or m[1]) + 1))


AGE = dt.Feature("age", "number", gaps=True)
TOWN = dt.Feature("town", "category", list("abcdefghijkl"))
YOUNG = dt.Condition("age", dt.AtMost(6.5), if_missing=True)
STUMP = tree(branch([[YOUNG]], [leaf(1, 9), leaf(1500, 500)]), AGE)


def test_boxes_give_the_class_mix_and_edges_the_conditions(drawn):
    assert drawn(STUMP) == {
        "tree": ["Rules for y", "■", "no", "■", "yes"],
        "split1_0": ["age", "■", "1,501", "■", "509", "2,010 rows"],
        "to_rule1": ["<= 6.5 (or missing)"],
        "rule1": ["yes", "■", "1", "■", "9", "10 rows, 90%", "rule 1"],
        "to_rule2": ["> 6.5"],
        "rule2": ["no", "■", "1,500", "■", "500", "2,000 rows, 75%", "rule 2"],
    }


def test_missing_goes_unsaid_once_it_has_gone_another_way(drawn):
    older = branch([[dt.Condition("age", dt.AtMost(50.0))]], [leaf(1, 0), leaf(0, 1)])
    assert drawn(tree(branch([[YOUNG]], [leaf(0, 1), older]), AGE))["to_rule3"] == ["> 50"]


def test_a_decision_list_names_columns_and_order(drawn):
    whens = [[YOUNG, dt.Condition("town", dt.OneOf("a"))], [dt.Condition("town", dt.OneOf("b"))]]
    picture = drawn(tree(branch(whens, [leaf(0, 1), leaf(0, 1), leaf(1, 0)]), AGE, TOWN))
    assert [picture[f"to_rule{n}"] for n in (1, 2, 3)] == [
        ["age <= 6.5 (or missing)", "and town is a"],
        ["else if town is b"],
        ["otherwise"],
    ]
    assert picture["tree"][-1] == "If missing, treat town as an unseen category."


def test_long_sets_are_abbreviated(drawn):
    when = [dt.Condition("town", dt.OneOf("abcdefghij"))]
    picture = drawn(tree(branch([when], [leaf(0, 1), leaf(1, 0)]), TOWN))
    assert " ".join(picture["to_rule2"]) == "not in {a, b, c, d, e, … 5 more}"


def test_long_labels_wrap_and_end(drawn):
    lines = drawn(dt.from_dict({"x": {"纹" * 20_000: "a", "b": "b"}}))["to_rule1"]
    assert len(lines) <= 8
    assert max(map(len, lines)) <= 15


def test_spare_leaves_are_numbered_but_not_drawn(drawn):
    columns = {"a": list("pppqqqq"), "b": list("uvvuvuv")}
    model = dt.id3(columns, list("xyyzzzz"))
    assert [rule.number for rule in dt.to_rules(model) if rule.support] == [1, 2, 4]
    assert rules_in(drawn(model)) == [1, 2, 4]


@pytest.mark.parametrize("text", [*AWKWARD, "a:b", "&#65;", "\\l\\G", "]", "]]>", "-->"], ids=ascii)
def test_text_stays_text(drawn, text):
    picture = drawn(dt.from_dict({text: {text: text, "other": "other"}}, target=text))
    assert picture["split1_0"][0] == picture["rule1"][0] == spell(text)
    assert picture["to_rule1"] == [f"is {spell(text)}"]
    assert picture["tree"][0] == f"Rules for {spell(text)}"
    assert spell(text) in picture["tree"]


@settings(max_examples=25)
@given(model=models)
def test_any_model_is_drawn_with_the_rules_of_its_text(drawn, model):
    picture = drawn(model)
    for rule in dt.to_rules(model):
        if rule.support:
            *words, number = picture[f"rule{rule.number}"]
            answer = verdict(model.schema, rule.summary)
            assert number == f"rule {rule.number}"
            assert "".join(words).replace(" ", "").startswith(answer.replace(" ", ""))


def test_higher_means_are_darker(drawn):
    model = dt.grow({"x": [1, 2, 3]}, [0.5, 2.5, 8.5], task="regression")
    fills = dict(re.findall(r'\trule(\d) .*fillcolor="(#\w+)"', to_dot(model)))
    assert fills["1"] > fills["2"] > fills["3"]
    assert drawn(model)["split1_0"] == ["x", "mean 3.83333", "3 rows"]


def test_classes_beyond_the_palette_are_grey_and_named(drawn):
    picture = drawn(switch(26))
    assert "19 other classes" in picture["tree"]
    assert picture["rule26"][:3] == ["C025", "■", "C025: 1"]


@pytest.mark.parametrize("max_depth", [0, 2, 69])
def test_a_cut_says_which_rules_it_holds(drawn, max_depth):
    picture = drawn(chain(70), max_depth=max_depth)
    assert picture[f"split{max_depth + 1}_{max_depth}"][-1] == f"rules {max_depth + 1}–71"
    assert rules_in(picture) == list(range(1, 72))


@pytest.mark.parametrize("nest_in_case", [False, True])
def test_a_deep_tree_is_cut_by_default_and_says_so(drawn, nest_in_case):
    model = chain(5000, nest_in_case=nest_in_case)
    picture = drawn(model)
    assert any(line.startswith("Shown to depth 63 of 5,000.") for line in picture["tree"])
    assert rules_in(picture) == list(range(1, 5002))
    assert "rule 5001" in to_dot(model, max_depth=5000)


def test_a_wide_root_is_cut_by_default(drawn):
    model = switch(100)
    assert drawn(model)["split64_1"][-1] == "rules 64–101"
    assert "rule 100" in to_dot(model, max_depth=1)


@pytest.mark.usefixtures("drawn")
def test_output_is_repeatable(tmp_path, monkeypatch):
    when = [dt.Condition("town", dt.OneOf("abcdefghij")), YOUNG]
    model = tree(branch([when], [leaf(0, 1), leaf(1, 0)]), AGE, TOWN)
    dt.save(model, tmp_path / "model.json")
    monkeypatch.setenv("PYTHONHASHSEED", "1")
    script = (
        "import sys, dtree_rules as dt; from dtree_rules.compiler.pictures import render;"
        "sys.stdout.buffer.write(render(dt.load('model.json'), 'png'))"
    )
    elsewhere = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert elsewhere.startswith(b"\x89PNG")
    assert elsewhere == render(model, "png")


@pytest.mark.usefixtures("drawn")
def test_a_notebook_gets_the_picture_and_the_rules():
    bundle = mime_bundle(STUMP)
    assert "<svg" in bundle["image/svg+xml"]
    assert bundle["text/plain"] == dt.to_text(STUMP).strip()


def test_without_dot_the_error_and_the_notebook_say_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(dt.DtreeError, match=r"\A.*apt install.*brew install.*winget.*\Z"):
        render(STUMP, "svg")
    ((form, text),) = mime_bundle(chain(500)).items()
    assert form == "text/plain"
    assert "1. if x <= 0" in text
    assert "apt install graphviz" in text
    assert len(text.splitlines()) < 50


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for dot is a shell script")
@pytest.mark.parametrize(
    ("script", "mode", "message"),
    [
        ("echo no >&2; echo cairo >&2; exit 1", 0o755, "failed: no cairo"),
        ("exit 0", 0o755, "no picture"),
        ("", 0o644, "Cannot run"),
    ],
)
def test_a_broken_dot_is_reported(tmp_path, monkeypatch, script, mode, message):
    (tmp_path / "dot").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "dot").chmod(mode)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(dt.DtreeError, match=message):
        render(STUMP, "png")


def test_bad_requests_are_refused():
    with pytest.raises(dt.DtreeError, match="max_depth"):
        to_dot(STUMP, max_depth=-1)
    with pytest.raises(dt.DtreeError, match="single tree"):
        to_dot(Ensemble([STUMP, STUMP]))
    with pytest.raises(dt.DtreeError, match="no picture form 'gif'"):
        render(STUMP, "gif")
