"""Accuracy against length, beside the peers. With a path as argument, it also draws the picture."""

import logging
import sys
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn import datasets
from timing import fastest, folds, heading, held_out, one_hot, search_alphas, shared, show, suite

import dtree_rules as dt


def tree_as_list(*data, task):
    return dt.to_decision_list(dt.learn(*data, task=task))


LEARNERS = {
    "learn_rules": dt.learn_rules,
    "learn": dt.learn,
    "learn, as a list": tree_as_list,
    "learn, 8 leaves": partial(dt.learn, max_leaves=8),
    "learn, 16 leaves": partial(dt.learn, max_leaves=16),
}
PEERS = {
    "c50_rules": "C5.0 rules",
    "c50_tree": "C5.0 tree",
    "weka_jrip": "JRip",
    "weka_part": "PART",
    "weka_j48": "J48",
    "rpart_min_xerror": "rpart",
    "sklearn_ccp_cv": "scikit-learn, pruned",
    "sklearn_leaves_8": "scikit-learn, 8 leaves",
    "sklearn_leaves_16": "scikit-learn, 16 leaves",
}


def untuned(task):
    """Tables that packages provide, and that played no part in setting any constant."""
    names = (
        ["breast_cancer", "digits", "iris", "wine"] if task == "classification" else ["diabetes"]
    )
    for name in names:
        yield name, task, *getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    penguins = pd.read_csv(Path(__file__).parents[1] / "examples" / "penguins.csv")
    target = "species" if task == "classification" else "body_mass_g"
    penguins = penguins.dropna(subset=target).reset_index(drop=True)
    yield "penguins", task, penguins, penguins.pop(target)


def measure(learner, task, x, y):
    score, seconds, models = held_out(learner, task, x, y)
    rules = [dt.to_rules(model) for model in models]
    conditions = [sum(len(rule.conditions) for rule in each) for each in rules]
    return score, np.mean(list(map(len, rules))), np.mean(conditions), seconds


def measure_scikit_learn(task, x, y):
    results, matrix = [], one_hot(x)
    for train, test in folds(len(y)):
        seconds, search = fastest(partial(search_alphas, task, matrix[train], y[train]), most=1)
        tree = search.best_estimator_.tree_
        conditions = (tree.compute_node_depths() - 1)[tree.children_left < 0].sum()
        results.append((search.score(matrix[test], y[test]), tree.n_leaves, conditions, seconds))
    return np.mean(results, axis=0)


def overall(rows):
    """The mean score, and the geometric means of rules and conditions."""
    scores, rules, conditions, *_ = np.transpose(rows)
    return scores.mean(), geometric_mean(rules), geometric_mean(np.maximum(conditions, 1))


def compare(title, tables, learners):
    results = {"scikit-learn, this run": [measure_scikit_learn(*table[1:]) for table in tables]}
    for name, learner in learners.items():
        results[name] = [measure(learner, *table[1:]) for table in tables]
    heading(title, "score", "rules", "conditions", "times faster: geometric mean", "in total")
    theirs = np.array(results["scikit-learn, this run"])[:, -1]
    for name, rows in results.items():
        (score, *sizes), seconds = overall(rows), np.array(rows)[:, -1]
        show(
            name,
            f"{score:.4f}",
            *sizes,
            geometric_mean(theirs / seconds),
            theirs.sum() / seconds.sum(),
        )
    return {name: overall(results[name]) for name in learners}


def published(tables):
    peers, results = pd.read_csv(shared("suite/peers.csv")), {}
    for peer, rows in peers[peers.dataset.isin([table[0] for table in tables])].groupby("peer"):
        if peer in PEERS:
            score, *sizes = results[PEERS[peer]] = overall(
                rows[["test_score", "rules", "conditions"]].to_numpy()
            )
            show(PEERS[peer], f"{score:.4f}", *sizes, "", "")
    return results


def draw(ours, theirs, path):
    figure, axes = plt.subplots(figsize=(7.5, 4.6), layout="constrained")
    for everything, colour, label in (
        (ours, "#0072B2", "dtree_rules"),
        (theirs, "#777777", "others"),
    ):
        points = {name: point for name, point in everything.items() if "leaves" not in name}
        scores, _, conditions = np.transpose(list(points.values()))
        axes.scatter(conditions, scores, color=colour, label=label)
        for name, *place in zip(points, conditions, scores, strict=True):
            axes.annotate(name, place, (6, -3), textcoords="offset points", color=colour, size=9)
    axes.set(xscale="log", xlim=(12, 700), title="Sixteen classification tables, five folds")
    axes.set(xlabel="conditions to read (geometric mean)", ylabel="held-out accuracy (mean)")
    axes.set_xticks([20, 50, 100, 200, 500], ["20", "50", "100", "200", "500"])
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower left", frameon=False)
    figure.savefig(path, dpi=110)


def main():
    logging.disable(logging.WARNING)
    _, task, x, y = next(untuned("classification"))
    for warm_up in (*LEARNERS.values(), lambda x, y, task: search_alphas(task, x, y)):
        warm_up(x, y, task=task)
    two = {name: LEARNERS[name] for name in ("learn_rules", "learn")}
    for task, learners in (("classification", LEARNERS), ("regression", two)):
        tables = list(suite(task))
        ours, theirs = compare(task, tables, learners), published(tables)
        if sys.argv[1:] and task == "classification":
            draw(ours, theirs, sys.argv[1])
        compare(f"{task}, untuned tables", list(untuned(task)), two)


if __name__ == "__main__":
    main()
