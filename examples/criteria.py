"""The four criteria side by side: what each would ask first about a penguin.

Gini and entropy favour columns with many values, and so fall for a tag that is different on every
bird. So does variance, their counterpart for numbers. Only gain ratio charges for each branch.
"""

from pathlib import Path

import pandas as pd

import dtree_rules as dt

penguins = pd.read_csv(Path(__file__).with_name("penguins.csv")).dropna()
penguins["tag"] = [f"bird {number}" for number in penguins.index]

TARGETS = {
    "gini": "species",
    "entropy": "species",
    "gain_ratio": "species",
    "variance": "body_mass_g",
}


def first_question(criterion, target, ignore):
    stump = dt.grow(
        penguins, target, criterion=criterion, ignore=ignore, multiway=True, max_depth=1
    )
    [column] = stump.used_features
    return f"{column.name} ({dt.leaf_count(stump)} ways)"


print(f"{'criterion':12}{'target':14}{'without the tag':30}with the tag")
for criterion, target in TARGETS.items():
    honest, tempted = (first_question(criterion, target, ignore) for ignore in (["tag"], []))
    print(f"{criterion:12}{target:14}{honest:30}{tempted}")
