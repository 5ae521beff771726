"""Two ways to learn from text: whether a word is there, or its TF-IDF weight.

Word rules read the message itself. TF-IDF rules can only be used with their vectoriser.
"""

from argparse import ArgumentParser
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split

import dtree_rules as dt

parser = ArgumentParser(description=__doc__)
parser.add_argument("path", type=Path, help="the SMS Spam Collection: label, tab, message")
with parser.parse_args().path.open(encoding="utf-8") as lines:
    labels, messages = zip(*(line.rstrip().split("\t", 1) for line in lines), strict=True)
messages, new_messages, labels, new_labels = train_test_split(messages, labels, random_state=0)


def report(title, tree, new_data):
    accuracy = (dt.predict(tree, new_data) == new_labels).mean()
    print(f"{title}: {accuracy:.1%} of held-out messages right")
    print(dt.to_text(tree, style="nested"))


by_words = dt.cart({"message": messages}, labels, text=["message"], max_leaves=10)
report("By words", by_words, {"message": new_messages})

vectoriser = TfidfVectorizer(min_df=5)
matrix = vectoriser.fit_transform(messages)
by_tf_idf = dt.cart(matrix, labels, columns=vectoriser.get_feature_names_out(), max_leaves=10)
report("By TF-IDF", by_tf_idf, vectoriser.transform(new_messages))
