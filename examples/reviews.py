"""Chinese has no spaces, so a segmenter finds the words to learn from.

Word rules then need it no more: they look for each word as it stands in the text. TF-IDF rules
need the segmenter and the vectoriser for every new review.
"""

from argparse import ArgumentParser

import pandas as pd
import rjieba
from sklearn.feature_extraction.text import TfidfVectorizer

import dtree_rules as dt

parser = ArgumentParser(description=__doc__)
parser.add_argument("path", help="waimai_10k.csv, or any CSV with the columns label and review")
reviews = pd.read_csv(parser.parse_args().path)

held_out = reviews.sample(frac=0.25, random_state=0)
training = reviews.drop(held_out.index)


def words_in(review):
    return [word for word in rjieba.cut(review) if word.isalnum()]


def report(title, tree, new_data):
    accuracy = (dt.predict(tree, new_data) == held_out.label).mean()
    print(f"{title}: {accuracy:.1%} of held-out reviews right")
    print(dt.to_text(tree, style="nested"))


by_words = dt.cart(training, "label", text=["review"], max_leaves=10)
report("By words", by_words, held_out)

vectoriser = TfidfVectorizer(analyzer=words_in, min_df=5)
matrix = vectoriser.fit_transform(training.review)
words = vectoriser.get_feature_names_out()
by_tf_idf = dt.cart(matrix, training.label, columns=words, max_leaves=10)
report("By TF-IDF", by_tf_idf, vectoriser.transform(held_out.review))
