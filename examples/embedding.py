"""Compile a tree, use it in a program, and test the two together. Writes penguin_rules.py."""

from pathlib import Path
from runpy import run_path

from hypothesis import given, settings

import dtree_rules as dt
from dtree_rules.testing import rows

tree = dt.learn(Path(__file__).with_name("penguins.csv"), "species")
Path("penguin_rules.py").write_text(dt.to_python(tree, name="species_of"), encoding="utf-8")

# Your program would say `from penguin_rules import species_of`, and need nothing installed.
species_of = run_path("penguin_rules.py")["species_of"]


def log_entry(bird):
    place = bird["island"] if isinstance(bird["island"], str) else "an unknown island"
    return f"{species_of(bird)} penguin seen on {place}"


sighting = {
    "island": "Biscoe",
    "bill_length_mm": 48.0,
    "bill_depth_mm": 14.5,
    "flipper_length_mm": 220,
    "body_mass_g": None,  # it would not stand on the scales
    "sex": None,
    "year": 2009,
}
print(log_entry(sighting))


# `rows` aims where programs break: at thresholds, gaps and categories that training never saw.
@given(rows(tree))
@settings(max_examples=200, deadline=None)
def test_the_log_names_the_trees_answer(bird):
    assert log_entry(bird).startswith(dt.classify(tree, bird))


test_the_log_names_the_trees_answer()
print("The program agrees with the tree on every awkward row tried.")
