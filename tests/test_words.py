"""Columns of text, and the test for a word."""

import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import answer_everywhere, reloaded
from hypothesis import given
from hypothesis import strategies as st
from strategies import WORDS, sentences

import dtree_rules as dt
from dtree_rules.learning.examples import gather
from dtree_rules.model.texts import is_word, spaced
from dtree_rules.tables import as_categories, as_column
from dtree_rules.tables.words import Texts

NOTES = {
    "note": ["FREE entry!", "It's free, the prize", "the freedom", None, "42", "NA", "lunch?"],
    "y": ["spam", "spam", "ham", "ham", "ham", "ham", "ham"],
}


def stump(word):
    return dt.from_dict({"note": {f"contains {word}": True, f"lacks {word} or missing": False}})


def vocabularies(columns, **options):
    labels = ["a"] * len(next(iter(columns.values())))
    words = gather(columns, labels, {"text": list(columns), **options}, None).words
    return [[column.name for column in found] for found in words.values()]


@pytest.mark.parametrize(
    ("word", "having", "lacking"),
    [
        ("free", ["Free!", "tax-FREE", "a_free\n", "很free的"], ["freedom", "free2", "freeé"]),
        ("don", ["don't"], ["dont", "", None, float("nan")]),
        ("été", ["ÉTÉ."], ["ete", "e\u0301te\u0301"]),
        ("οδος", ["ΟΔΟΣ", "ΟΔΟΣ.Α"], ["οδοσ"]),
        ("好吃", ["好吃", "不好吃了", "ok好吃ok"], ["好，吃", "好 吃", "吃好"]),
    ],
)
def test_what_it_is_to_contain_a_word(word, having, lacking):
    answers = [answer_everywhere(stump(word), {"note": text}) for text in having + lacking]
    assert answers == [True] * len(having) + [False] * len(lacking)


def test_whatever_training_can_find_is_a_word_that_loading_accepts():
    found = spaced(" ".join(map(chr, range(0x10000)))).split()
    assert [word for word in found if not is_word(word)] == []


@given(st.lists(st.none() | sentences | st.text() | st.text("好吃不 a"), max_size=6), st.data())
def test_word_columns_agree_with_the_definition(texts, data):
    runs = spaced(" ".join(filter(None, texts))).split()
    pieces = sorted({*WORDS, *runs, *(run[1:] for run in runs), *(run[:-1] for run in runs)} - {""})
    words = data.draw(st.lists(st.sampled_from(pieces), unique=True))
    columns = Texts(as_categories(as_column(texts, "note"))).columns(words)
    assert [column.dense().values.tolist() for column in columns] == [
        [text is not None and dt.HasWord(word).passes(text) for text in texts] for word in words
    ]


def test_the_vocabulary_is_the_commonest_words_without_stop_words():
    notes = {"note": ["The cat, the DOG", "the dog is not an ant", None]}
    assert vocabularies(notes) == [["dog", "ant", "cat", "not"]]
    assert vocabularies(notes, max_words=2) == [["dog", "ant"]]
    assert vocabularies(notes, max_words=2, stop_words=[]) == [["the", "dog"]]
    twice = {"title": notes["note"], "body": notes["note"]}
    assert vocabularies(twice, max_words=1, stop_words=iter(["THE"])) == [["dog"], ["dog"]]


def test_chinese_is_segmented_only_to_find_the_words(monkeypatch):
    reviews = {"note": ["味道很好的", "送餐太慢了", "味道不错 OK", "太慢"]}
    [words] = vocabularies(reviews)
    assert {"味道", "不错", "ok"} <= set(words)
    assert not {"的", "了", "味道不错"} & set(words)
    tree = dt.grow(reviews, [1, 0, 1, 0], text=["note"])
    monkeypatch.setitem(sys.modules, "rjieba", None)
    assert answer_everywhere(reloaded(tree), {"note": "这家的味道呀"}) == 1
    with pytest.raises(dt.DtreeError, match=r"'note' holds Chinese.*pip install rjieba"):
        vocabularies(reviews)
    assert vocabularies({"note": ["hello"] * 200 + ["你好"]}) == [["hello"]]


@pytest.mark.parametrize("learner", [dt.grow, dt.cart, dt.id3, dt.c45])
def test_rules_name_the_word(learner):
    assert 'if note contains "free" then spam' in dt.to_text(learner(NOTES, "y", text=["note"]))


def test_files_frames_and_records_give_one_tree(tmp_path):
    frame, path = pd.DataFrame(NOTES), tmp_path / "notes.csv"
    frame.to_csv(path, index=False)
    tree = dt.grow(NOTES, "y", text=["note"])
    kinds = [path, dt.read_table(path), frame, frame.astype("category"), frame.to_dict("records")]
    for data in [*kinds, pl.DataFrame(NOTES), pa.table(NOTES)]:
        assert dt.grow(data, "y", text="note") == tree
        assert dt.predict(tree, data).tolist() == NOTES["y"]


@pytest.mark.parametrize("cells", [["911", "112"], ["TRUE", "false"], ["1.50", "1.5"]])
def test_a_files_text_is_text_even_if_it_all_looks_like_something_else(tmp_path, cells):
    path = tmp_path / "notes.csv"
    path.write_text("note,y\n{},a\n{},b\n".format(*cells))
    tree = dt.grow({"note": cells, "y": ["a", "b"]}, "y", text=["note"])
    for data in (path, dt.read_table(path)):
        assert dt.predict(tree, data).tolist() == ["a", "b"]
        assert dt.grow(data, "y", text=["note"]) == tree


def test_a_word_splits_as_a_column_of_flags_would(shared):
    messages = pd.read_csv(shared("sms_spam.tsv"), sep="\t", names=["y", "note"], quoting=3)[:800]
    [words] = vocabularies({"note": messages["note"]}, max_words=60)
    texts = [spaced(text) for text in messages["note"]]
    flags = {word: [float(f" {word} " in text) for text in texts] for word in words}
    by_flag = dt.grow(flags, messages["y"], max_leaves=20)
    by_word = dt.grow(messages, "y", text=["note"], max_words=60, max_leaves=20)
    assert (dt.predict_proba(by_word, messages) == dt.predict_proba(by_flag, flags)).all()
    pruned = dt.prune(by_word, messages, folds=3, max_words=60, max_leaves=20)
    assert 1 < dt.leaf_count(pruned) < 20


@pytest.mark.parametrize("multiway", [False, True])
def test_words_split_as_flags_would_below_a_split_of_categories(multiway):
    random = np.random.default_rng(0)
    kinds, has = random.choice(list("pqrs"), 300), random.random((300, 3)) < [0.5, 0.3, 0.1]
    labels = np.where(kinds == "p", "plain", np.char.add(kinds, has.argmax(axis=1).astype(str)))
    words = np.array(["red", "green", "blue"])
    notes = {"kind": kinds, "note": [" ".join(words[row]) for row in has]}
    flags = {"kind": kinds, **dict(zip(words, has.T * 1.0, strict=True))}
    by_word = dt.grow(notes, labels, text=["note"], multiway=multiway)
    assert dt.leaf_count(by_word) == dt.leaf_count(dt.grow(flags, labels, multiway=multiway))
    assert (dt.predict(by_word, notes) == labels).all()


@pytest.mark.parametrize(
    ("notes", "options", "message"),
    [
        (["a", "b"], {"text": ["notes"]}, "'note'"),
        (["a", "b"], {"ignore": ["note"]}, "column"),
        (["a", "b"], {"max_words": 0}, "max_words"),
        (["a", "b"], {"stop_words": "english"}, "stop_words"),
        (["a", 2], {}, "'note' is to be text, but holds 2"),
        (["the", "?"], {}, "no words"),
        ([None, None], {}, "no words"),
    ],
)
def test_bad_texts_and_options_are_named(notes, options, message):
    with pytest.raises(dt.DtreeError, match=message):
        dt.grow({"note": notes}, ["x", "y"], **{"text": ["note"], **options})
