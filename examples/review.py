"""Reviewing a retrained model: is the old one still good, and what changed? Writes review.html."""

from pathlib import Path

import pandas as pd

import dtree_rules as dt

penguins = pd.read_csv(Path(__file__).with_name("penguins.csv"))
first, later = penguins[penguins.year == 2007], penguins[penguins.year > 2007]
old = dt.cart(first, "species", max_leaves=3)
new = dt.cart(penguins, "species", max_leaves=4)

evaluation = dt.evaluate(old, later)
print("THE OLD RULES, ON LATER YEARS", evaluation, sep="\n")

print("\nWHAT RETRAINING CHANGED", dt.diff(old, new, penguins), sep="\n")

changed = penguins[dt.predict(old, penguins) != dt.predict(new, penguins)]
print("\nONE PENGUIN WHOSE ANSWER CHANGED", dt.explain(new, changed.iloc[0]), sep="\n")

Path("review.html").write_text(dt.to_html(old, evaluation), "utf-8")
