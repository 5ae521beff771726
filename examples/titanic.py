"""A raw table needs no cleaning: text, gaps and identifiers can all stay in."""

from argparse import ArgumentParser

import pandas as pd

import dtree_rules as dt

parser = ArgumentParser(description=__doc__)
parser.add_argument("path", help="train.csv of Kaggle's Titanic competition")
passengers = pd.read_csv(parser.parse_args().path)

held_out = passengers.sample(frac=0.25, random_state=0)
training = passengers.drop(held_out.index)

tree = dt.learn(training, "Survived")
print(dt.to_text(tree))

# An accuracy means little until it is set beside the easiest guess.
print(f"Held-out accuracy: {(dt.predict(tree, held_out) == held_out.Survived).mean():.1%}")
print(f"Guessing that nobody survived: {(held_out.Survived == 0).mean():.1%}")
