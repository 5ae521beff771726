"""Trees of 32 leaves on words, beside scikit-learn's vectoriser and tree; and the raw Titanic."""

import csv
import logging
import resource
from functools import partial

import numpy as np
import pandas as pd
import rjieba
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from timing import fastest, folds, heading, held_out, shared, show, sklearn_tree

import dtree_rules as dt

logging.disable(logging.WARNING)
TASK = "classification"
spam = pd.read_csv(
    shared("sms_spam.tsv"), sep="\t", names=["label", "text"], quoting=csv.QUOTE_NONE
)
reviews = pd.read_csv(shared("waimai_10k.csv"), header=0, names=["label", "text"])
dt.learn(reviews[::100], "label", text=["text"])
vectorisers = {
    "sms_spam": (spam, CountVectorizer(binary=True)),
    "waimai_10k": (reviews, CountVectorizer(binary=True, analyzer=rjieba.cut)),
}

heading("table", "learner", "accuracy", "scikit-learn's", "ms", "times faster")
for name, (table, vectoriser) in vectorisers.items():
    peer, theirs = make_pipeline(vectoriser, sklearn_tree(TASK, max_leaf_nodes=32)), []
    for train, test in folds(len(table)):
        seconds, _ = fastest(partial(peer.fit, table.text[train], table.label[train]), most=1)
        theirs.append((peer.score(table.text[test], table.label[test]), seconds))
    peer_score, peer_seconds = np.mean(theirs, axis=0)
    for learner in (dt.grow, dt.learn):
        ours = partial(learner, text=["text"], max_leaves=32)
        score, seconds, _ = held_out(ours, TASK, table[["text"]], table.label)
        scores = f"{score:.4f}", f"{peer_score:.4f}"
        show(name, learner.__name__, *scores, seconds * 1000, peer_seconds / seconds)
print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")

titanic = pd.read_csv(shared("titanic.csv"))
score, _, trees = held_out(dt.learn, TASK, titanic.drop(columns="Survived"), titanic.Survived)
print(f"Titanic: {score:.4f} with {[dt.leaf_count(tree) for tree in trees]} leaves")
