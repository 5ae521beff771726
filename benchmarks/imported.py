"""Converted models against their sources: the time to predict, and the labels that differ.

Give `speed`, `agreement` or `words` to run one part, and then a number for more than one thread.
"""

import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits
from timing import fastest, heading, shared, show, summarise, synthetic
from xgboost import XGBClassifier

import dtree_rules as dt

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from sources import hard_rows, table, target

THREADS = int(sys.argv[2]) if sys.argv[2:] else 1
light = partial(LGBMClassifier, verbose=-1, n_jobs=THREADS)
extreme = partial(XGBClassifier, enable_categorical=True, n_jobs=THREADS)
forest = partial(ensemble.RandomForestClassifier, random_state=0, n_jobs=THREADS)
histogram = partial(ensemble.HistGradientBoostingClassifier, early_stopping=False)


def speed():
    x, y = synthetic(1_000_000, 2)
    gappy = np.where(np.random.default_rng(0).random(x.shape) < 0.1, np.nan, x)
    coded = pd.DataFrame(x).add_prefix("x")
    for name in coded.columns[:5]:
        coded[name] = pd.qcut(coded[name], 40, labels=False).map("c{}".format).astype("category")
    deep = {"n_estimators": 500, "max_depth": 8, "learning_rate": 0.02, "max_bin": 63}
    cases = [
        ("XGBoost, 500 trees of depth 8", extreme(**deep), x),
        ("XGBoost, 100 of depth 6", extreme(), x),
        ("XGBoost, 10 of depth 3", extreme(n_estimators=10, max_depth=3), x),
        ("XGBoost, 100, with gaps", extreme(), gappy),
        ("XGBoost, 100, with categories", extreme(), coded),
        ("LightGBM, 500 of depth 8", light(**deep, num_leaves=256), x),
        ("LightGBM, 100 of 31 leaves", light(), x),
        ("LightGBM, 10 of 8 leaves", light(n_estimators=10, num_leaves=8), x),
        ("histogram boosting, 100", histogram(), x),
        ("gradient boosting, 100", ensemble.GradientBoostingClassifier(max_features=3), x),
        ("random forest, 100", forest(), x),
    ]
    heading("source", "convert, s", "first predict, s", "1 row", "1,000 rows", "1,000,000 rows")
    dt.predict(dt.convert(forest(1).fit(x[:9], y[:9])), x[:1])  # loads the kernel
    ratios = []
    for name, estimator, data in cases:
        fitted = estimator.fit(data[:10_000], y[:10_000])
        converting, model = fastest(partial(dt.convert, fitted), most=1)
        first, _ = fastest(partial(dt.predict, model, data[:1]), most=1)
        cells = []
        for rows in (1, 1_000, len(data)):
            jobs = partial(dt.predict, model, threads=THREADS), fitted.predict
            ours, theirs = (fastest(partial(job, data[:rows]), seconds=0.3)[0] for job in jobs)
            ratios.append(theirs / ours)
            cells.append(f"{ours * 1000:,.{2 * (ours < 0.1)}f} ms, {theirs / ours:.1f}x")
        show(name, converting, first, *cells)
    summarise("Times as fast as the source", ratios)


def agreement():
    x, score = table(3_000)
    numbers, plain = (
        x[["age", "debt", "stamp", "code"]],
        x.astype({"colour": object, "size": object}),
    )
    steps = make_column_transformer(
        (
            make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()),
            ["age", "debt", "stamp"],
        ),
        (OneHotEncoder(handle_unknown="ignore"), ["code", "colour", "size"]),
    )
    few = {"n_estimators": 30}
    cases = [
        ("decision tree", DecisionTreeClassifier(random_state=0), numbers, {}),
        ("random forest", forest(10), numbers, {}),
        (
            "gradient boosting",
            ensemble.GradientBoostingClassifier(**few),
            numbers.fillna(3),
            {"gaps": False},
        ),
        ("histogram boosting", histogram(max_iter=30), x, {}),
        ("LightGBM", light(**few), x, {}),
        ("LightGBM, zero as missing", light(**few, zero_as_missing=True), x, {}),
        ("XGBoost", extreme(**few), x, {"unseen": False}),
        ("XGBoost, -999 as missing", extreme(**few, missing=-999), numbers.fillna(-999), {}),
        ("pipeline to LightGBM", make_pipeline(steps, light(**few)), plain, {}),
        ("pipeline to XGBoost", make_pipeline(steps, extreme(**few)), plain, {}),
    ]
    heading("source", "rows", "labels that differ", "largest gap in probability")
    for name, estimator, data, kinds in cases:
        rows, wrong, gap = 0, 0, 0.0
        for task in ("two", "three"):
            model = dt.convert(estimator.fit(data, target(score, task)))
            asked = hard_rows(model, data, 50_000, **kinds)
            rows += len(asked)
            wrong += np.count_nonzero(dt.predict(model, asked) != estimator.predict(asked))
            gap = max(
                gap, np.abs(dt.predict_proba(model, asked) - estimator.predict_proba(asked)).max()
            )
        show(name, f"{rows:,}", wrong, gap)


def words():
    lines = shared("sms_spam.tsv").read_text("utf-8").strip().split("\n")
    labels, texts = zip(*(line.split("\t", 1) for line in lines), strict=True)
    x, y = TfidfVectorizer().fit_transform(texts), np.equal(labels, "spam") * 1
    heading(f"sparse, {x.shape[0]:,} x {x.shape[1]:,}", "ms", "times as fast")
    for estimator, missing in ((extreme(), 0), (light(), None), (forest(), None)):
        model = dt.convert(estimator.fit(x, y), missing=missing)
        jobs = partial(dt.predict, model, threads=THREADS), estimator.predict
        ours, theirs = (fastest(partial(job, x), seconds=0.5)[0] for job in jobs)
        show(type(estimator).__name__, ours * 1000, theirs / ours)


with threadpool_limits(THREADS), warnings.catch_warnings(action="ignore"):
    for part in (speed, agreement, words):
        if sys.argv[1:2] in ([], [part.__name__]):
            part()
