"""Many overfitted trees are better than one, because their mistakes differ.

The task is to tell a penguin's sex. Each tree misses about a third of the rows, and testing it on
those gives the forest a fair score with no rows set aside.
"""

from pathlib import Path

import pandas as pd

import dtree_rules as dt

penguins = pd.read_csv(Path(__file__).with_name("penguins.csv")).dropna(subset="sex")

print("trees  out-of-bag accuracy")
for n_trees in (1, 10, 300):
    forest = dt.forest(penguins, "sex", n_trees=n_trees)
    print(f"{n_trees:5}  {forest.oob_score:.1%}")

# Nobody can read so many trees, but one can ask which columns they lean on.
print("\nimportance")
importances = dt.feature_importances(forest)
for column in sorted(importances, key=importances.get, reverse=True):
    print(f"{column:18}{importances[column]:4.0%} {'#' * round(50 * importances[column])}")
