import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import boosted, ensembles, grown_trees, models, trees

import dtree_rules as dt
from dtree_rules.model.decoding import VERSION, decode
from dtree_rules.model.storage import to_json
from dtree_rules.testing import rows
from dtree_rules.writing import replacing

SAVED = Path(__file__).parent / "saved"
TREE = dt.c45({"x": [1, 1, 2, 2, 3, 3], "c": list("ppqqpp")}, list("aabbcc"))


@given(models | ensembles() | boosted())
def test_saving_round_trips(tmp_path_factory, model):
    path = tmp_path_factory.getbasetemp() / "model.json"
    dt.save(model, path)
    assert dt.load(path) == model
    assert to_json(dt.load(path)) == path.read_text("utf-8")


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.json")), ids=lambda path: path.name)
def test_a_file_from_an_earlier_release_opens_whole(path):
    assert json.loads(to_json(dt.load(path))) == json.loads(path.read_bytes()) | {
        "version": VERSION
    }


@given(trees(conjunctions=False) | grown_trees(), st.data())
def test_nested_dicts_keep_the_answers_that_training_backs(model, data):
    rebuilt = dt.from_dict(dt.to_dict(model), task=model.schema.task)
    row = data.draw(rows(model))
    kinds = [(f.takes_text, f.takes_numbers) for f in model.used_features]
    is_backed = dt.to_rules(model)[dt.predict_rule(model, [row])[0] - 1].support
    has_spare = any(
        isinstance(n, dt.Branch) and n.otherwise == dt.Leaf(n.summary) for n in dt.walk(model)
    )
    if is_backed and not has_spare and (True, True) not in kinds:
        assert dt.classify(rebuilt, row) == dt.classify(model, row)


def test_a_textbook_dict_round_trips():
    nested = {"age": {"31..40": "yes", "<=30": {"student": {0: "no", 1: "yes"}}, ">40": "no"}}
    tree = dt.from_dict(nested)
    assert dt.to_dict(tree) == nested
    assert dt.classify(tree, {"age": "<=30", "student": 1}) == "yes"


@pytest.mark.parametrize(
    "nested", [{}, {"a": 1}, {"a": {1: 2}, "b": {1: 2}}, {"a": {1: None}}, [1]]
)
def test_a_malformed_dict_is_refused(nested):
    with pytest.raises(dt.DtreeError):
        dt.from_dict(nested)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-40], "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: "{}", "not a dtree-rules model"),
        (lambda text: text.replace('"version": 2', '"version": 99'), "version 99.*Upgrade"),
        (lambda text: text.replace("[2, 2, 2]", "[2, 2]"), "node 1 is damaged"),
        (lambda text: text.replace('    {"counts": [2, 0, 0]},\n', ""), "lacks"),
    ],
)
def test_a_damaged_or_newer_file_gets_a_clear_error(tmp_path, damage, message):
    (tmp_path / "m.json").write_text(damage(to_json(TREE)))
    with pytest.raises(dt.DtreeError, match=message):
        dt.load(tmp_path / "m.json")


def places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@given(models | ensembles() | boosted(), st.data())
def test_any_edit_gives_a_usable_model_or_an_error(model, data):
    document = json.loads(to_json(model))
    holder, key = data.draw(st.sampled_from(list(places(document))))
    junk = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=2)
    holder[key] = data.draw(junk | st.lists(junk, max_size=2) | st.just({}))
    edited = None
    with suppress(dt.DtreeError):
        edited = decode(document)
    if edited:
        row = data.draw(rows(edited))
        assert dt.predict(edited, [row]).tolist() == [dt.classify(edited, row)]
        compile(dt.to_python(edited), "rules.py", "exec")


@given(models | ensembles() | boosted(), st.data())
def test_any_bytes_give_a_model_that_saves_or_an_error(tmp_path_factory, model, data):
    content, path = to_json(model).encode(), tmp_path_factory.getbasetemp() / "fuzzed.json"
    places = st.integers(0, len(content))
    pieces = st.builds(
        lambda start, size: content[start : start + size], places, st.integers(0, 99)
    )
    words = st.sampled_from([b"9" * 5000, b"1e999", b"NaN", b"-", b"true", b"[" * 9999, b"\\ud800"])
    start, piece = data.draw(places), data.draw(st.binary() | pieces | words)
    path.write_bytes(
        content[:start] + piece + content[start + data.draw(st.integers(0, 3) | places) :]
    )
    try:
        loaded = dt.load(path)
    except dt.DtreeError as error:
        assert str(path) in str(error)  # noqa: PT017 - either outcome is allowed
    else:
        assert decode(json.loads(to_json(loaded))) == loaded


def test_a_failed_write_loses_nothing(tmp_path):
    path = tmp_path / "m.json"
    dt.save(TREE, path)

    def interrupted():
        with replacing(path) as file:
            file.write("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert (dt.load(path), list(tmp_path.iterdir())) == (TREE, [path])


@pytest.mark.parametrize("negated", [False, True])
def test_a_nested_dict_leaves_out_a_test_that_sends_all_rows_one_way(negated):
    tree = dt.from_dict({"x": {"is missing": "a", "is not missing": "b"}})
    constant = dt.Condition("x", dt.Present(), negated, if_missing=not negated)
    case = dt.Case((constant,), tree.root.cases[0].then)
    root = dt.Branch(tree.root.summary, (case,), tree.root.otherwise)
    assert dt.to_dict(dt.Tree(tree.schema, root)) == "ab"[negated]
