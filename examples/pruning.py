"""Why trees are pruned: past some size, more leaves only memorise noise. Writes pruning.png."""

import matplotlib.pyplot as plt
import numpy as np

import dtree_rules as dt

random = np.random.default_rng(0)


def noisy_disc(rows):
    """Points that are inside a circle or outside, with 15% of the labels flipped."""
    x, y = random.uniform(-1, 1, (2, rows))
    return {"x": x, "y": y, "inside": (np.hypot(x, y) < 0.8) ^ (random.random(rows) < 0.15)}


def accuracy(tree, table):
    return np.mean(dt.predict(tree, table) == table["inside"])


training, validation, held_out = noisy_disc(1000), noisy_disc(500), noisy_disc(5000)
full = dt.cart(training, "inside")
trees = {
    "unpruned": full,
    "pessimistic": dt.prune(full),
    "reduced error": dt.prune(full, validation),
    "cross-validated": dt.prune(full, training, folds=10, one_se=False),
    "one-SE rule": dt.prune(full, training, folds=10, one_se=True),
}

print(f"{'':16}leaves  training  held out")
for name, tree in trees.items():
    seen, unseen = accuracy(tree, training), accuracy(tree, held_out)
    print(f"{name:16}{dt.leaf_count(tree):6}{seen:10.1%}{unseen:10.1%}")

# Raising the price of a leaf step by step gives ever smaller trees.
path = [dt.prune(full, alpha=step.alpha) for step in dt.pruning_path(full)]
sizes = [dt.leaf_count(tree) for tree in path]

figure, axes = plt.subplots(layout="constrained")
for name, table in {"training rows": training, "held-out rows": held_out}.items():
    axes.plot(sizes, [accuracy(tree, table) for tree in path], marker=".", label=name)
axes.axhline(0.85, color="grey", linestyle=":", label="the best possible on new rows")
chosen = dt.leaf_count(trees["cross-validated"])
axes.axvline(chosen, color="grey", linestyle="--", label="cross-validation's choice")
axes.set(title="A bigger tree is not a better one", xlabel="leaves", ylabel="accuracy")
axes.legend(loc="lower right")
figure.savefig("pruning.png")
