"""Every target gets right the values, names and sizes that converters get wrong."""

import struct
from datetime import UTC, datetime, time, timedelta, timezone
from decimal import Decimal
from math import inf, isfinite, nan, nextafter
from random import Random

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import runners
from attrs import evolve
from conformance import can_express, mistakes
from helpers import chain
from strategies import AWKWARD, WORDS

import dtree_rules as dt
from dtree_rules.compiler.sql import DIALECTS
from dtree_rules.model.notation import Notation
from dtree_rules.model.times import as_seconds

in_sql = pytest.mark.parametrize("engine", DIALECTS, indirect=True)


def listed(feature, tests, classes=None):
    """A decision list with a rule for each test, or for each pair of a feature and a test."""
    pairs = [each if isinstance(each, tuple) else (feature, each) for each in tests]
    classes = classes or range(len(pairs) + 1)
    leaves = [
        dt.Leaf(dt.ClassCounts(tuple(int(k == n % len(classes)) for k in range(len(classes)))))
        for n in range(len(pairs) + 1)
    ]
    whens = [(dt.Condition(each.name, test),) for each, test in pairs]
    root = dt.Branch(leaves[0].summary, tuple(map(dt.Case, whens, leaves)), leaves[-1])
    return dt.Tree(dt.Schema(dict.fromkeys(each for each, _ in pairs), "y", classes), root, True)


def stumps(feature, test):
    """The test in each of its four senses, as the bits of one number."""
    schema, members = dt.Schema([feature]), []
    for bit, sense in enumerate([(False, False), (False, True), (True, False), (True, True)]):
        yes, no = (dt.Leaf(dt.Mean(value, 1, 1.0, 0.0)) for value in (2.0**bit, 0.0))
        # Saying it twice keeps the lowering from turning the test round.
        case = dt.Case((dt.Condition(feature.name, test, *sense),) * 2, yes)
        members.append(dt.Tree(schema, dt.Branch(no.summary, (case,), no)))
    return dt.Ensemble(members, base=[0.0], link="identity")


def constants(values, **combination):
    leaves = [dt.Leaf(dt.Mean(value, 1, 1.0, 0.0)) for value in values]
    return dt.Ensemble([dt.Tree(dt.Schema([]), leaf) for leaf in leaves], **combination)


def column(values, name="x"):
    return [{name: value} for value in values]


@pytest.mark.parametrize(
    ("kind", "test", "declared", "values"),
    [
        ("number", dt.AtMost(1.0), ["-999", "99"], [-999, 99, 0, 2]),
        ("number", dt.Present(), ["-999", "inf"], [-999, 0, inf, -inf]),
        ("category", dt.OneOf(["a"]), ["gone"], ["gone", "a", "b", "new"]),
        ("time", dt.AtMost(60.0), ["00:00", "23:59:59"], [time(0, 0, 0, 5), time(1), time.max]),
    ],
)
def test_declared_markers(engine, kind, test, declared, values):
    categories = "ab" if kind == "category" else ()
    feature = dt.Feature("x", kind, categories, notation=Notation(missing=declared))
    assert mistakes(engine, [(stumps(feature, test), column([*values, None]))]) == []


def test_gaps_go_their_own_way_in_every_kind_of_column(engine):
    noon, gaps = datetime(2025, 3, 1, 12), [None, nan]
    kinds = [
        (dt.Feature("x", "number"), dt.AtMost(1.0), [1.0, 2.0, inf, -inf]),
        (dt.Feature("x", "category", ["a", "b"], aliases=[("A", "a")]), dt.OneOf("a"), "aAbc"),
        (dt.Feature("x", "category", [0.5, 1, 2, 3]), dt.OneOf([0.5, 1, 3]), [0.5, 1.0, 2, 7.5]),
        (dt.Feature("x", "category", [False, True]), dt.OneOf([True]), [False, True]),
        (dt.Feature("x", "text"), dt.HasWord("or"), ["", "OR!", "for"]),
        (dt.Feature("x", "date"), dt.AtMost(as_seconds(noon, "date")), [noon, noon.max]),
        (dt.Feature("x", "time"), dt.AtMost(0.0), [time(0), time(0, 0, 1)]),
    ]
    cases = [
        (stumps(feature, each), column([*values, *gaps]))
        for feature, test, values in kinds
        for each in (test, dt.Present())
    ]
    assert mistakes(engine, cases) == []


def test_every_literal_is_read_as_the_same_double(engine):
    random = Random(0)
    anything = [struct.unpack("d", random.randbytes(8))[0] for _ in range(100)]
    decimals = [round(random.uniform(-9, 9), random.randint(1, 17)) for _ in range(100)]
    # SQLite reads the shortest spellings of the first three wrongly.
    edges = [
        5.0844665,
        2.420036249734,
        0.462218561,
        5e-324,
        2.2250738585072014e-308,
        1e22,
        1e23,
        2.0**53,
        nextafter(inf, 0),
        0.0,
    ]
    bounds = sorted(filter(isfinite, {*anything, *decimals, *edges}))
    model = listed(dt.Feature("x", "number"), map(dt.AtMost, bounds), ["a", "b"])
    values = [*bounds, *(nextafter(bound, inf) for bound in bounds), -0.0]
    assert mistakes(engine, [(model, column(values))], ["label"]) == []


@in_sql
@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (pa.float32(), [*np.float32([0.1, 0.7, 2**24, 2**24 + 2]).tolist(), nan, inf]),
        (pa.int32(), [0, 1, 2, 3, 2**24, 2**24 + 1, 2**24 + 2]),
        (pa.int64(), [2, 3, 2**53, 2**53 + 1, 2**53 + 2, 2**63 - 1]),
        (pa.decimal128(12, 4), [*map(Decimal, ["0.1", "0.1001", "0.7", "0.7001", "2.5"])]),
    ],
    ids=["float32", "int32", "int64", "decimal"],
)
def test_other_number_columns_are_read_as_float64(engine, kind, values):
    if engine.DIALECT == "sqlite" and pa.types.is_decimal(kind):
        kind = pa.float64()
    bounds = [0.1, 0.7, 2.5, 2.0**24 - 0.5, 2.0**24 + 1, 2.0**53]
    model = listed(dt.Feature("x", "number"), map(dt.AtMost, bounds))
    assert mistakes(engine, [(model, column([*values, None]))], ["rule"], {"x": kind}) == []


@pytest.mark.parametrize("values", [[1.0, 2.0], [1.0, 1.0], [1.0, None], [1.0, 2.0, None]])
def test_duckdb_sees_the_nans_that_parquet_statistics_omit(tmp_path, values):
    table, path = pa.table({"x": [*values, nan]}), str(tmp_path / "t.parquet")
    pq.write_table(table, path)
    number, code = dt.Feature("x", "number"), dt.Feature("x", "category", [1, 2, 7])
    models = [stumps(number, test) for test in (*map(dt.AtMost, [0.0, 1.5, 5.0]), dt.Present())]
    for model in [*models, *(stumps(code, dt.OneOf(codes)) for codes in ([1], [1, 2], [7]))]:
        found = duckdb.read_parquet(path).project(dt.to_sql(model, "duckdb")).fetchall()
        assert found == [(dt.classify(model, row),) for row in table.to_pylist()]


def test_trees_are_added_in_order_and_a_tie_goes_to_the_first_class(engine):
    terms = [1e16, 1.0, 1.0, -1e16, 0.1, 0.2, 0.3]
    shares = dt.Schema([], "y", "abc")
    votes = [dt.Tree(shares, dt.Leaf(dt.ClassCounts(each))) for each in [(0, 1, 0), (0, 0, 1)]]
    models = [
        constants(terms),
        constants(terms, base=[1.0], link="identity"),
        constants([0.5, -0.5], base=[0.0], link="logistic", classes="ab"),
        constants([5e-324], base=[0.0], link="logistic", classes="ab"),
        constants([0.0, 0.3, 0.3], base=[0.0] * 3, link="softmax", classes="abc"),
        constants([-900.0, 900.0, 0.0], base=[0.0] * 3, link="softmax", classes="abc"),
        *(constants([power], base=[0.0], link="exp") for power in (-900.0, 709.0, 710.0)),
        dt.Ensemble(votes),
    ]
    assert mistakes(engine, [(model, [{}]) for model in models]) == []


MOMENTS = [datetime(1960, 1, 1, 0, 0, 1), datetime(2025, 3, 1), datetime(2025, 3, 1, 12, 30)]
NEARBY = [m + timedelta(microseconds=n) for m in MOMENTS for n in (-1, 0, 1, -36e8, 36e8)]
ZONED = [m.replace(tzinfo=UTC).astimezone(timezone(timedelta(hours=-3.5))) for m in NEARBY]


def before(moments, kind="date", **settings):
    tests = [dt.AtMost(as_seconds(moment, kind) - 1) for moment in moments]
    return listed(dt.Feature("x", kind, **settings), tests)


@pytest.mark.parametrize("utc", [False, True])
def test_dates_timestamps_and_zones_whatever_the_sessions_zone(engine, utc):
    columns = {pa.timestamp("us"): NEARBY, pa.date32(): [m.date() for m in NEARBY]}
    if utc or not isinstance(engine, runners.Spark):
        columns[pa.timestamp("us", "-03:30")] = ZONED
    for kind, values in columns.items():
        assert not mistakes(
            engine, [(before(MOMENTS, utc=utc), column(values))], ["rule"], {"x": kind}
        )


@pytest.mark.parametrize("engine", ["python", "javascript", "sqlite"], indirect=True)
def test_iso_text(engine):
    texts = [m.isoformat(separator) for m in NEARBY + ZONED for separator in "T "]
    texts += [f"{m.isoformat()}Z" for m in NEARBY] + [m.isoformat(" ", "minutes") for m in ZONED]
    texts += ["2025-03-01", "2025-02-28T23:59:59.9", "2025-02-28 23:59:59.999999999Z", "0001-01-01"]
    if not isinstance(engine, runners.SQLite):
        texts += ["2025-03-01T13:29:59+01", "2025-03-01T13:00+0030", "2025-03-01T12:29:59,9"]
    times = ["12:29", "12:30", "12:29:59.9999", "12:30:00", "12:30:05", "12:30:04Z", "12:30+05:00"]
    of_day = before([time(12, 30), time(12, 30, 5)], "time")
    assert mistakes(engine, [(before(MOMENTS), column(texts)), (of_day, column(times))]) == []


def test_words_in_any_case(engine):
    words = [*WORDS, "σοφος", "straße", "ǆ", "ⱥ", "k", "θ", "한국", "i̇z", "iz"]
    texts = [f(w) for w in words for f in (str, str.upper, str.title, "x{}".format, "{}\n".format)]
    texts += [
        "ΟΔΟΣ.",
        "οδοσ",
        "ΟΔΟΣΑ",
        "STRAẞE",
        "\u212a",
        "ϴ",
        "İZ",
        "ız",
        "😀free😀",
        "a好吃",
        "_or_",
    ]
    models = [listed(dt.Feature("x", "text"), [dt.HasWord(word)]) for word in words]
    cases = [(model, column(texts)) for model in models if can_express(engine, model)]
    assert len(cases) >= len(words) - 1
    assert mistakes(engine, cases, ["label"]) == []


HOSTILE = [
    *AWKWARD,
    *("??/", "???=", "</script>", "<!--", "${x}", "${env:HOME}", "__proto__", "constructor", "`"),
    *("'; DROP TABLE cases; --", "/*", "%s", "?", ":x", "$1", "\\'", "\\u0041", "\r\n", "\u2028"),
    *("\x017", "😀", "\U000e0001", "null", "a.b", "errno", "scores", "s", "s1", "total", "term"),
    *("number", "exp", "time", "f1_1", "{}", "@", "x" * 70),
]


def test_awkward_text_stays_text(engine):
    def by_category(texts):
        return listed(dt.Feature("x", "category", texts), [dt.OneOf([t]) for t in texts], texts)

    texts = [text for text in HOSTILE if can_express(engine, by_category([text]))]
    assert set(HOSTILE) - set(texts) <= {"\0", "\ud800"}
    model = by_category(texts)
    model = dt.Tree(evolve(model.schema, target="".join(HOSTILE)), model.root)
    assert mistakes(engine, [(model, column(texts))], ["label"]) == []


def test_awkward_names_stay_names(engine):
    def by_name(names):
        pairs = [(dt.Feature(name, "number"), dt.AtMost(0.5)) for name in names]
        return listed(None, pairs, ["a", "b", "c"])

    names = [name for name in HOSTILE if can_express(engine, by_name([name]))]
    assert set(HOSTILE) - set(names) <= {"", "\0", "\ud800", "${x}", "${env:HOME}"}
    table = [{name: float(name != low) for name in names} for low in names]
    tree = by_name(names)
    assert mistakes(engine, [(tree, table), (dt.Ensemble([tree]), table)], ["label"]) == []


def test_integers_beyond_a_double_stay_apart(engine):
    codes = [2**53, 2**53 + 1, 2**63 - 1]
    model = listed(dt.Feature("x", "category", codes), [dt.OneOf([x]) for x in codes], codes)
    if isinstance(engine, runners.C):
        assert not can_express(engine, model)
        model = listed(dt.Feature("x", "number"), [dt.AtMost(2.0**53), dt.AtMost(2.0**60)], codes)
    assert mistakes(engine, [(model, column([*codes, 2**53 + 2]))], ["label"]) == []


@pytest.mark.parametrize("levels", [150, 5000])
def test_deep_chains(engine, levels):
    values = column([-1.0, 0.5, 77.0, 148.5, levels - 1.5, levels - 0.5, None, nan])
    cases = [(chain(levels), values), (chain(levels, nest_in_case=True), values)]
    assert mistakes(engine, cases, ["label"]) == []


def test_a_bushy_tree_and_sums_longer_than_an_engine_takes_in_one_chain(engine):
    random = np.random.default_rng(0)
    table = {"total": random.random(600), "x": np.append(random.random(500), [nan] * 100)}
    bushy = dt.grow(table, random.random(600))
    steps = [dt.grow(table, random.random(600), max_depth=1) for _ in range(3)]
    many = steps + [dt.Tree(bushy.schema, dt.Leaf(bushy.root.summary))] * 1100 + [bushy]
    model = dt.Ensemble(many, base=[0.0], link="identity")
    some = [{"total": a, "x": b} for a, b in zip(*table.values(), strict=True)][::12]
    some = [{name: float(value) for name, value in row.items()} for row in some]
    assert mistakes(engine, [(bushy, some), (model, some)], ["label"]) == []
