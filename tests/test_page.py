"""The HTML report, in a real browser."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from every_row import above, among, has, listed
from helpers import chain
from hypothesis import given, settings
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait
from strategies import boosted, ensembles, models

import dtree_rules as dt
from dtree_rules.analysis import page as report
from dtree_rules.analysis.page.importance import importances
from dtree_rules.cli import main

PENGUINS = Path(__file__).parents[1] / "examples" / "penguins.csv"
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --window-size=1280,900"""


class Page:
    def __init__(self, driver, path):
        self.driver, self.path = driver, path

    def open(self, html):
        self.path.write_text(html, "utf-8")
        self.driver.get(self.path.as_uri())
        WebDriverWait(self.driver, 60, 0.02).until(lambda _: self.texts("#result > :not(noscript)"))
        assert self.driver.get_log("browser") == []

    def one(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(x => x.textContent)"
        return self.driver.execute_script(script, selector)

    def fill(self, **row):
        """Type values, or choose captions."""
        for place, name in enumerate(self.texts("label span"), 1):
            field = self.one(f"label:nth-child({place}) > :last-child")
            if name in row and field.tag_name == "select":
                Select(field).select_by_visible_text(row[name] or "(missing)")
            elif name in row:
                field.send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, str(row[name] or ""))

    def fired(self):
        """The rule that the answer, the table and the tree all name."""
        [number] = self.texts("tr[aria-current] th")
        assert self.texts("#result a") == [f"rule {number}"]
        for leaf in self.texts("li[aria-current]:not([hidden]) small") or self.texts("#tree"):
            assert leaf.startswith(f"rule {number}:")
        return int(number)


@pytest.fixture(scope="module")
def page(tool, tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = tool("chromium")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS.split() + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    with webdriver.Chrome(options, webdriver.ChromeService(tool("chromedriver"))) as driver:
        yield Page(driver, tmp_path_factory.mktemp("page") / "report.html")


@pytest.fixture(scope="module")
def tree():
    return dt.cart(PENGUINS, "species", max_leaves=7)


def test_a_rule_has_one_number_everywhere(page, tree):
    page.open(dt.to_html(tree))
    table = pd.read_csv(PENGUINS).assign(rule=dt.predict_rule(tree, PENGUINS))
    checks = dt.evaluate(tree, PENGUINS).rules
    for row in table.drop_duplicates("rule").replace({np.nan: None}).to_dict("records"):
        number, rule = row["rule"], dt.explain(tree, row).rule
        page.fill(**row)
        assert page.fired() == rule.number == checks[number - 1].rule.number == number
        [when] = page.texts("tr[aria-current] .when")
        assert f"\n{number}. if {when} then {rule.prediction}  (" in dt.to_text(tree)
        for code in (dt.to_python(tree), dt.to_javascript(tree), dt.to_c(tree)):
            assert f"rule {number}: {rule.support} row" in code
        assert (
            re.search(rf"rule{number} \[.*?\b{rule.support} row", dt.to_dot(tree), re.DOTALL)[
                0
            ].count("\n")
            < 9
        )
        assert checks[number - 1].rows == rule.support


def test_the_keyboard_sorts_filters_folds_and_copies(page, tree):
    page.open(dt.to_html(tree, dt.evaluate(tree, PENGUINS)))
    by_rows = [str(rule.number) for rule in sorted(dt.to_rules(tree), key=lambda x: -x.support)]
    page.one(".rules th:nth-child(4) button").send_keys(Keys.ENTER)
    assert page.texts(".rules tbody th") == by_rows
    page.one(".rules th:nth-child(4) button").send_keys(Keys.SPACE)
    assert page.texts(".rules tbody th")[-1] == by_rows[0]
    page.one("#filter").send_keys("gentoo")
    assert set(page.texts(".rules tr:not([hidden]) .answer")) == {"Gentoo"}

    page.one("[data-open=false]").send_keys(Keys.ENTER)
    assert len(page.texts("#tree li:not([hidden])")) == 2
    page.one("#tree li button").send_keys(Keys.ENTER)
    assert len(page.texts("#tree li:not([hidden])")) == 4

    page.driver.set_permissions("clipboard-read", "granted")
    page.one("summary").send_keys(Keys.ENTER, Keys.TAB, Keys.ENTER)
    WebDriverWait(page.driver, 10, 0.02).until(lambda _: page.texts(".copy")[0] == "Copied")
    assert page.driver.execute_script("return navigator.clipboard.readText()") == dt.to_python(tree)


def test_the_page_fits_a_phone_and_fetches_nothing(page, tree):
    metrics = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    page.open(dt.to_html(tree, dt.evaluate(tree, PENGUINS)))
    script = """return [
    [...document.querySelectorAll("html, #rules .scroll")].map(x => x.scrollWidth - x.clientWidth),
        performance.getEntriesByType("resource").filter(x => !x.name.startsWith("blob:"))]"""
    found = page.driver.execute_script(script)
    page.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert found == [[0, 0], []]


def test_labels_stay_text(page):
    labels = [
        "</script><script>document.title=1</script>",
        "<!--<script>",
        "<img>",
        "{{7*7}}",
        "&lt;",
    ]
    tree = dt.id3({"</pre><b>": labels, "</title>": labels[::-1]}, "</title>")
    page.open(dt.to_html(tree, dt.evaluate(tree, {"</pre><b>": labels}, labels)))
    assert page.driver.title == "Rules for </title>"
    assert (len(page.texts("script")), page.texts("img, b")) == (2, [])
    assert page.texts("pre")[:2] == [dt.to_python(tree), dt.to_javascript(tree)]
    for place, label in enumerate(tree.schema.features[0].categories):
        Select(page.one("select")).select_by_index(place)
        assert page.fired() == dt.predict_rule(tree, {"</pre><b>": [label]})[0]
        assert dt.classify(tree, {"</pre><b>": label}) in page.texts("#result")[0]
    Select(page.one("select")).select_by_visible_text("(another)")
    assert page.fired() == 6


def test_every_kind_of_column_has_a_field(page):
    features = [
        dt.Feature("note", "text"),
        dt.Feature("code", "category", [2**60, 2**60 + 1]),
        dt.Feature("flag", "category", [False, True]),
        dt.Feature("day", "date", median=86_400.0),
        dt.Feature("at", "time", median=61.0),
    ]
    tests = [[has("好吃")], [among("code", 2**60 + 1)], [among("flag", True)]]
    tests += [[above("day", 86_399), above("at", 60)]]
    page.open(dt.to_html(listed(features, *((*when, "yes") for when in tests))))
    fired = [page.fired()]
    for change in ({"flag": "True"}, {"code": str(2**60 + 1)}, {"note": "很好吃!"}):
        page.fill(**change)
        fired.append(page.fired())
    assert fired == [4, 3, 2, 1]


def test_a_number_that_is_not_one_is_not_taken_as_missing(page):
    page.open(dt.to_html(chain(3)))
    page.fill(x="1e")
    assert (page.texts("#result"), page.texts("[aria-current]")) == (["Finish or clear x."], [])


def test_a_deep_chain(page):
    page.open(dt.to_html(chain(5000)))
    assert page.fired() == 5001


@pytest.mark.parametrize("target", ["species", "body_mass_g"])
def test_an_ensemble_has_a_form_but_no_rules(page, target):
    model = dt.forest(PENGUINS, target, n_trees=3)
    page.open(dt.to_html(model))
    row = pd.read_csv(PENGUINS).iloc[200].to_dict()
    page.fill(**row)
    answer = dt.classify(model, row)
    if model.schema.classes:
        assert page.texts("#result") == [f"{answer} at {dt.predict_proba(model, [row]).max():.1%}"]
    else:
        assert float(*page.texts("#result")) == pytest.approx(answer, rel=1e-5)
    assert page.texts("#rules, #tree") == []


@settings(max_examples=settings().max_examples // 10)
@given(model=models | ensembles() | boosted())
def test_any_model_gives_an_answer(page, model):
    page.open(dt.to_html(model))
    assert len(page.texts("#result .answer")) == 1


@pytest.mark.parametrize("learner", [dt.cart, dt.id3, dt.forest])
def test_importances_are_those_of_the_library(learner):
    model = learner(PENGUINS, "body_mass_g" if learner is dt.cart else "species", max_depth=3)
    expected = {name: share for name, share in dt.feature_importances(model).items() if share}
    assert dict(importances(model).shares) == pytest.approx(expected)


def test_a_list_and_a_model_without_counts_have_importances():
    table = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [False, False, False, True]}
    rules = dt.to_decision_list(dt.cart(table, "y"))
    assert sum(dict(importances(rules).shares).values()) == pytest.approx(1)
    found = importances(listed([dt.Feature("note", "text")], (has("free"), "yes")))
    assert (found.shares, "conditions" in found.basis) == ([("note", 1)], True)


def test_the_commands_write_pages_with_their_figures(tmp_path, capsys):
    model, page = str(tmp_path / "m.json"), tmp_path / "m.html"
    assert main(["learn", str(PENGUINS), "-t", "species", "-o", str(page), "-o", model]) == 0
    [score] = re.findall(r"Held-out accuracy: (\S+)", capsys.readouterr().out)
    assert f"<strong>{score}</strong>" in page.read_text("utf-8")
    assert main(["evaluate", model, str(PENGUINS), "-o", str(page), "--json"]) == 0
    score = json.loads(capsys.readouterr().out)["accuracy"]
    assert f"<strong>{score:.1%}</strong>" in page.read_text("utf-8")
    assert main(["compile", model, "-o", str(page)]) == 0
    assert page.read_text("utf-8") == dt.to_html(dt.load(model))


def test_what_cannot_be_shown_is_refused(tree, monkeypatch):
    with pytest.raises(dt.DtreeError, match="for that model"):
        dt.to_html(chain(2), dt.evaluate(tree, PENGUINS))
    with pytest.raises(dt.DtreeError, match="what `evaluate` returned"):
        dt.to_html(tree, pd.read_csv(PENGUINS).assign(method=1))
    monkeypatch.setattr(report, "MOST_RULES", 6)
    with pytest.raises(dt.DtreeError, match="7 leaves, and the limit is 6"):
        dt.to_html(tree)


def test_a_split_without_counts_claims_no_majority():
    text = dt.to_text(dt.cart({"x": [1, 2, 3, 4, 5], "y": list("aabbc")}, "y"))
    assert "mostly b: 3 rows" in dt.to_html(dt.from_text(text))
    assert "mostly" not in dt.to_html(dt.from_text(text.replace("4.5", "4")))
