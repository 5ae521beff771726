"""LightGBM's and XGBoost's wrappers, boosters and files, converted."""

import json
import pickle
import subprocess
import sys

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from sources import check, hard_rows, table, target

import dtree_rules as dt
from dtree_rules.cli import main

X, SCORE = table()
NUMBERS = X[["age", "debt", "stamp", "code"]]
FLOAT32 = 3e-6
STUMP = {"n_estimators": 1, "learning_rate": 1, "num_leaves": 2}
FOREST = {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}


def light(task="number", **settings):
    kind = lgb.LGBMRegressor if task == "number" else lgb.LGBMClassifier
    usual = {"n_estimators": 6, "num_leaves": 12, "min_child_samples": 3, "min_data_per_group": 3}
    return kind(**usual | settings, verbose=-1, n_jobs=1)


def extreme(task="number", **settings):
    kind = xgb.XGBRegressor if task == "number" else xgb.XGBClassifier
    return kind(
        **{"n_estimators": 6, "max_depth": 4, "enable_categorical": True} | settings, n_jobs=1
    )


def column(*values):
    return np.array(values, float)[:, None]


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        ("number", {}),
        ("two", {"sigmoid": 0.7}),
        ("two", {"objective": "cross_entropy"}),
        ("two", {"objective": "multiclass", "num_class": 2}),
        ("three", {"class_weight": "balanced"}),
        ("number", {"zero_as_missing": True}),
        ("number", {"use_missing": False}),
        ("three", {"boosting_type": "dart", "drop_rate": 0.5}),
        *[(task, FOREST) for task in ("number", "two", "three")],
        *[("number", {"objective": x}) for x in ("poisson", "gamma", "tweedie", "l1", "quantile")],
    ],
    ids=str,
)
def test_lightgbm(task, settings):
    model = check(light(task, **settings).fit(X, target(SCORE, task)), X, columns=X)
    assert model.schema.by_name["size"].ordered


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        ("number", {}),
        ("two", {"max_cat_to_onehot": 1}),
        ("two", {"base_score": 0.2, "max_cat_to_onehot": 99}),
        ("three", {"grow_policy": "lossguide", "max_leaves": 9}),
        ("three", {"objective": "multi:softmax"}),
        ("three", {"num_parallel_tree": 3, "subsample": 0.6, "n_estimators": 2}),
        ("three", {"booster": "dart", "rate_drop": 0.5}),
        ("number", {"missing": 0}),
        ("number", {"objective": "reg:quantileerror", "quantile_alpha": 0.3}),
        *[
            ("number", {"objective": x})
            for x in (
                "count:poisson",
                "reg:gamma",
                "reg:tweedie",
                "reg:absoluteerror",
                "survival:cox",
            )
        ],
    ],
    ids=str,
)
def test_xgboost(task, settings):
    fitted = extreme(task, **settings).fit(X, target(SCORE, task))
    check(fitted, X, tolerance=FLOAT32, unseen=False)  # XGBoost refuses unseen categories


def test_xgboost_with_pruned_trees_and_raw_scores():
    fitted = extreme(tree_method="exact", gamma=1, objective="binary:logitraw", max_depth=6)
    fitted.set_params(enable_categorical=False).fit(NUMBERS, target(SCORE, "two"))
    check(fitted, NUMBERS, tolerance=FLOAT32)


def test_xgboost_forest():
    fitted = xgb.XGBRFClassifier(n_estimators=4, max_depth=4, n_jobs=1)
    check(fitted.fit(NUMBERS, target(SCORE, "three")), NUMBERS, tolerance=FLOAT32)


def test_an_unseen_category_is_in_none_of_xgboosts_sets():
    fitted = extreme().fit(X, SCORE)
    model, codes = dt.convert(fitted), X.assign(shop=X.shop.cat.codes, colour=X.colour.cat.codes)
    codes = codes.assign(size=X["size"].cat.codes).replace(-1, np.nan).assign(shop=9).to_numpy()
    assert dt.predict(model, X.assign(shop=8)) == pytest.approx(fitted.predict(codes), abs=FLOAT32)
    assert dt.verify(model, fitted)


def test_categories_as_integer_codes():
    x = NUMBERS.to_numpy()
    model = check(light().fit(x, SCORE, categorical_feature=[3]), x)
    assert model.schema.by_name[3].categories == (0, 1, 2, 5, 33, 70)
    for limit in (1, 99):
        fitted = extreme(feature_types=["q", "q", "q", "c"], max_cat_to_onehot=limit).fit(x, SCORE)
        assert check(fitted, x, tolerance=FLOAT32).schema.by_name[3].kind == "category"


def test_lightgbm_works_out_whose_categories_it_stored():
    assert check(light().fit(X, SCORE), X).schema.by_name["shop"].categories == (7, 30, 500)
    mixed = X[["code", "colour", "age"]]
    check(light().fit(mixed, SCORE, categorical_feature=["code", "colour"]), mixed)


def test_lightgbm_needs_the_frame_where_codes_look_like_numbers():
    x = pd.DataFrame({"is old": (X.age > 40) * 1.0, "size": X["size"]})
    fitted = light().fit(x, SCORE)
    with pytest.raises(dt.DtreeError, match="training frame"):
        dt.convert(fitted)
    assert list(check(fitted, x, columns=x).schema.by_name) == ["is old", "size"]


def test_xgboost_needs_the_frame_for_categories_beyond_ascii():
    x = X.assign(colour=X.colour.cat.rename_categories({"red": "écarlate"}))
    fitted = extreme().fit(x, SCORE)
    with pytest.raises(dt.DtreeError, match="'colour'.*training frame"):
        dt.convert(fitted)
    check(fitted, x, columns=x, tolerance=FLOAT32, unseen=False)


def test_early_stopping(tmp_path):
    y, held = target(SCORE, "three"), [(NUMBERS[300:], target(SCORE, "three")[300:])]
    fitted = extreme("three", n_estimators=50, learning_rate=1, early_stopping_rounds=3)
    fitted.fit(NUMBERS[:300], y[:300], eval_set=held, verbose=False)
    model = check(fitted, NUMBERS, tolerance=FLOAT32)
    fitted.save_model(tmp_path / "model.json")
    assert dt.convert(tmp_path / "model.json") == model
    assert len(dt.convert(fitted.get_booster()).trees) == len(model.trees) + 3 * 3
    data = lgb.Dataset(NUMBERS[:300], SCORE[:300])
    booster = lgb.train(
        {"learning_rate": 1, "verbose": -1, "num_threads": 1, "early_stopping_round": 3},
        data,
        valid_sets=[data.create_valid(NUMBERS[300:], SCORE[300:])],
        keep_training_booster=True,
    )
    assert len(check(booster, NUMBERS).trees) == booster.best_iteration < booster.num_trees()


@pytest.mark.parametrize(
    ("values", "asked", "expected"),
    [((-3, -1), [np.nan], [10]), ((1, 2), [1.5, 1.50000001], [0, 10])],
)
def test_lightgbm_stumps(values, asked, expected):
    fitted = light(**STUMP).fit(column(*values * 20), [0, 10] * 20)
    assert dt.predict(dt.convert(fitted), column(*asked)) == pytest.approx(expected, abs=1e-9)


def test_many_categories_make_one_set_test():
    x = column(*list(range(40)) * 20)
    fitted = light(**STUMP, cat_smooth=0, cat_l2=0)
    fitted.fit(x, np.isin(x[:, 0], [3, 35]) * 10, categorical_feature=[0])
    [case] = dt.convert(fitted).trees[0].root.cases
    assert case.when == (dt.Condition(0, dt.OneOf({3, 35})),)


def test_a_lightgbm_forest_is_a_mean():
    model = check(light(**FOREST, n_estimators=3).fit(NUMBERS, SCORE), NUMBERS, tolerance=0)
    assert (model.link, len(model.trees)) == ("mean", 3)


def test_a_declared_missing_value():
    x = NUMBERS.fillna(-999)
    fitted = extreme(missing=-999).fit(x, SCORE)
    model = check(fitted, x, tolerance=FLOAT32)
    declared, gap, zero = (dt.predict(model, x.assign(age=v)).tolist() for v in (-999, np.nan, 0))
    assert declared == gap != zero
    assert dt.convert(fitted.get_booster(), missing=-999) == model


def test_many_lone_leaves():
    fitted = extreme("three", n_estimators=50).fit(NUMBERS[:12], NUMBERS.stamp[:12].rank() // 4.1)
    model = check(fitted, NUMBERS, tolerance=FLOAT32)
    assert any(isinstance(tree.root, dt.Leaf) for tree in model.trees)


@pytest.mark.parametrize("score", [0, 1e-17, 1.6e-16, 3e-16, 5e-8, 8.9e-8, 9e-8, -1e-9])
def test_a_score_too_small_to_move_the_probability_gives_the_first_class(score, tmp_path):
    x, y = column(1, 1), [0, 1]
    booster = light("two", n_estimators=1).fit(x, y).booster_
    booster.set_leaf_output(0, 0, score)
    assert dt.predict(dt.convert(booster), x)[0] == (booster.predict(x)[0] > 0.5)
    document = json.loads(extreme("two", n_estimators=1).fit(x, y).get_booster().save_raw("json"))
    document["learner"]["gradient_booster"]["model"]["trees"][0]["split_conditions"] = [score * 1.0]
    booster = xgb.Booster(model_file=bytearray(json.dumps(document).encode()))
    assert dt.predict(dt.convert(booster), x)[0] == (booster.inplace_predict(x)[0] > 0.5)


def test_rows_are_counted_only_where_the_source_counted_them():
    [tree] = dt.convert(light(n_estimators=1).fit(NUMBERS, SCORE)).trees
    reached = np.bincount(dt.predict_rule(tree, NUMBERS))[1:]
    assert [rule.support for rule in dt.to_rules(tree)] == reached.tolist()
    assert "not counted" in dt.to_text(dt.convert(extreme().fit(NUMBERS, SCORE)))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, y = tmp_path_factory.mktemp("boosters"), target(SCORE, "three")
    fitted = {
        folder / "light.txt": light("three").fit(X, y),
        folder / "x.json": extreme("three").fit(X, y),
    }
    for path, each in fitted.items():
        getattr(each, "booster_", each).save_model(path)
    return fitted


def test_files_need_neither_library(files):
    script = f"""
import sys, dtree_rules as dt
for path in {list(map(str, files))!a}:
    dt.save(dt.convert(path), path + ".rules")
print({{"lightgbm", "xgboost", "sklearn"}} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
    for path, fitted in files.items():
        assert dt.load(f"{path}.rules") == dt.convert(fitted)


@pytest.mark.parametrize(
    "settings", [{}, {"zero_as_missing": True}, FOREST, {"min_split_gain": 1e9}]
)
def test_the_json_dump_of_lightgbm(settings, tmp_path):
    fitted = light("three", **settings).fit(X, target(SCORE, "three"))
    (tmp_path / "dump.json").write_text(json.dumps(fitted.booster_.dump_model(), indent=1))
    assert dt.convert(tmp_path / "dump.json") == dt.convert(fitted)


@pytest.mark.parametrize("estimator", [light(), extreme()])
def test_names_are_as_the_user_has_them(estimator):
    x = NUMBERS.set_axis(range(4), axis=1)
    check(estimator.fit(x, SCORE), x, tolerance=FLOAT32)
    x = NUMBERS.add_prefix("their ")
    check(estimator.fit(x, SCORE), x, tolerance=FLOAT32, columns=x.columns)
    with pytest.raises(dt.DtreeError, match="in the model's order"):
        dt.convert(estimator, columns=x.columns[::-1])


def test_the_command(files, tmp_path, capsys):
    for path, fitted in files.items():
        given = ["convert", str(path), "--classes", "a,b,c", "--target", "grade"]
        assert main([*given, "-o", str(tmp_path / "grade.py"), "--name", "grade"]) == 0
        code, data = {}, hard_rows(dt.convert(path), X, 200, unseen=False)
        exec((tmp_path / "grade.py").read_text(), code)  # noqa: S102
        answers = list(map(code["grade"], data.to_dict("records")))
        assert answers == ["abc"[each] for each in fitted.predict(data)]
        sql = [*given, "-o", str(tmp_path / "grade.sql"), "--dialect", "sqlite"]
        assert [main([*sql, "--check"]), main(sql), main([*sql, "--check"])] == [1, 0, 0]
        assert main(given) == 0
        assert capsys.readouterr().out.startswith("Rules for grade: the highest score")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("left_child=", "left_child=0 "),
        ("split_feature=", "split_feature=9"),
        ("end of trees", ""),
        ("leaf_value=", "leaf_value=x"),
        ('"left_children":[1,', '"left_children":[0,'),
        ('"right_children":[2,', '"right_children":[2000,'),
        ('"split_indices":[', '"split_indices":[9'),
        ('"tree_info"', '"other"'),
        ('"num_class":"3"', '"num_class":"3'),
    ],
)
def test_a_damaged_file_is_refused(old, new, files, tmp_path):
    [text] = [text for path in files if old in (text := path.read_text())]
    (tmp_path / "model").write_text(text.replace(old, new))
    with pytest.raises(dt.DtreeError, match="damaged"):
        dt.convert(tmp_path / "model")


def test_other_files_are_refused(files, tmp_path):
    *_, fitted = files.values()
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(fitted))
    fitted.save_model(tmp_path / "model.ubj")
    for name, message in {
        "model.pkl": "pickle",
        "model.ubj": "save_model",
        "no": "Cannot read",
    }.items():
        with pytest.raises(dt.DtreeError, match=message):
            dt.convert(tmp_path / name)


def squared_error(y, scores):
    return scores - y, np.ones(len(y))


@pytest.mark.parametrize(
    ("estimator", "task", "message"),
    [
        (light(linear_tree=True), "number", "linear_tree"),
        (light("two", pred_early_stop=True), "two", "pred_early_stop"),
        (light(reg_sqrt=True), "number", "reg_sqrt"),
        (light(objective=squared_error), "number", "custom objective"),
        (light("three", objective="multiclassova"), "three", "multiclassova"),
        (light(objective="binary"), "two", "LGBMRegressor with the objective 'binary'"),
        (extreme(objective=squared_error), "number", "custom objective"),
        (extreme("two", objective="binary:hinge"), "two", "binary:hinge"),
        (extreme("three", multi_strategy="multi_output_tree"), "three", "vector leaves"),
        (
            extreme(objective="reg:quantileerror", quantile_alpha=[0.1, 0.9]),
            "number",
            "multi-output",
        ),
        (xgb.XGBRegressor(booster="gblinear", n_estimators=1, n_jobs=1), "number", "gblinear"),
        (light(), None, "not fitted"),
        (extreme(), None, "not fitted"),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(estimator, task, message):
    with pytest.raises(dt.DtreeError, match=message):
        dt.convert(estimator.fit(NUMBERS, target(SCORE, task)) if task else estimator)
