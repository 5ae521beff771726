"""What the text of a column means, and the rows that are not data."""

import csv
from datetime import datetime

import numpy as np
import pytest
from helpers import compiled, contents, one_column
from hypothesis import given, settings
from hypothesis import strategies as st

import dtree_rules as dt
from dtree_rules.errors import DtreeError
from dtree_rules.tables import as_table, open_file


@pytest.fixture
def read(save):
    return lambda cells, **options: contents(dt.read_table(save(one_column(cells)), **options))["x"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1 234,5", "12\u00a0345", "1\u202f000\u202f000"], [1234.5, 12345, 1e6]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["\u22125", "(1,234.5)", "\\N", "\u2014"], [-5, -1234.5, None, None]),
        (["12%", "-0.5 %", "n/a"], [12, -0.5, None]),
        (["$1,200.50", "-$3", "$-4", "($5)"], [1200.5, -3, -4, -5]),
        (["1.200,50 €", "3 €"], [1200.5, 3]),
        (["$", "$$"], ["$", "$$"]),
        (["12 34", "1,23,4"], ["12 34", "1,23,4"]),
        (["2026-03-04", "2026/3/5 17:30", "NA"], ["2026-03-04", "2026-03-05 17:30", None]),
        (
            ["2026-03-04T01:00:59.9+02:00", "2026-03-04 01:00Z"],
            ["2026-03-03 23:00:59", "2026-03-04 01:00"],
        ),
        (["03/04/2026", "13/04/2026"], ["2026-04-03", "2026-04-13"]),
        (["3/4/26 12:05 AM", "4/13/99 1:05:07 pm"], ["2026-03-04 00:05", "1999-04-13 13:05:07"]),
        (
            ["4 Mar 2026", "04-SEP-26", "Monday, March 2nd, 2026"],
            ["2026-03-04", "2026-09-04", "2026-03-02"],
        ),
        (["2026年3月4日"], ["2026-03-04"]),
        (["9:05", "12:00 am", "23:59:59"], ["09:05", "00:00", "23:59:59"]),
        (["2026-02-30", "2026-13-01"], ["2026-02-30", "2026-13-01"]),
    ],
    ids=ascii,
)
def test_numbers_and_dates_as_people_write_them(read, cells, expected):
    assert read(cells) == expected


@settings(max_examples=15)
@given(
    st.lists(st.datetimes(datetime(1000, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(["%d.%m.%Y %H:%M:%S", "%d %B %Y, %I:%M:%S %p", "%Y/%m/%dT%H:%M:%S.%f"]),
)
def test_whatever_strftime_writes_is_read_back(tmp_path_factory, moments, form):
    path = tmp_path_factory.mktemp("dates") / "table.tsv"
    path.write_text(one_column(moment.strftime(form) for moment in moments))
    found = contents(dt.read_table(path, date_order="dmy"))["x"]
    assert list(map(datetime.fromisoformat, found)) == [m.replace(microsecond=0) for m in moments]


def test_the_order_of_day_and_month_is_never_guessed(read):
    with pytest.raises(DtreeError, match=r"'x'.*03/04/2026.*date_order='dmy' or date_order='mdy'"):
        read(["03/04/2026", "05/04/2026"])
    assert read(["03/04/2026"], date_order="dmy") == ["2026-04-03"]
    assert read(["03/04/2026"], date_order="mdy") == ["2026-03-04"]
    assert read(["03/04/26"], date_order="ymd") == ["2003-04-26"]
    assert read(["03/04/2026"], categorical="x") == ["03/04/2026"]


@pytest.mark.parametrize(
    ("cells", "options", "cause"),
    [
        (["13/04/2026"], {"date_order": "mdy"}, "not in the order mdy"),
        (["13/04/2026", "04/13/2026"], {}, "several forms"),
        (["13/04/39", "13/04/40"], {}, "centuries"),
        (["2026-01-01 10:00Z", "2026-01-01 10:00"], {}, "zone in some rows"),
        ([*(f"2026-01-{day}" for day in range(10, 30)), "soon", "2026-01-01"], {}, "also 'soon'"),
        (["$1", "€2", "$3"], {}, "also '€2'"),
        (["1%", "0.5", "3%"], {}, "also '0.5'"),
        ([1, 2, "#REF!", *[3] * 200], {}, "also '#REF!'"),
        (["0.5", 2**53 + 1], {}, "9007199254740993"),
        (["007", "x"], {"numeric": ["x"]}, "expected numbers, but got 'x'"),
        (["S", "XL"], {"ordered": {"x": ["S", "M"]}}, "'XL', which ordered="),
        (["S"], {"ordered": {"x": ["S", "S"]}}, "once"),
    ],
)
def test_a_doubt_names_the_column(read, cells, options, cause):
    with pytest.raises(DtreeError, match=cause) as error:
        read(cells, **options)
    assert "'x'" in str(error.value)


def test_options_override_the_kind(read):
    assert read(["007", "12%"], numeric=["x"]) == [7, 12]
    assert read(["5%", "12%"], categorical=["x"]) == ["5%", "12%"]
    assert read(["-999.0", "1.5"], missing=[-999]) == [None, 1.5]


@pytest.mark.parametrize(
    ("cells", "order", "categories"),
    [(["l", "S ", "S"], ["S", "M", "L"], ("S", "M", "L")), (["1", "3.0", "3"], "321", (3, 2, 1))],
)
def test_an_order_is_given_by_option(save, cells, order, categories):
    column = dt.read_table(save(one_column(cells)), ordered={"x": list(order)})["x"]
    assert (column.ordered, column.categories) == (True, categories)
    assert column.values.tolist() == [2, 0, 0]


def test_spellings_become_the_commonest_whatever_the_order_of_rows(read, caplog):
    cells = ["new york", "New York", " New York", "NEW  YORK", "Cafe\u0301", "Café", "Café", "z"]
    expected = [*["New York"] * 4, *["Café"] * 3, "z"]
    assert read(cells) == expected
    assert "'new york' as 'New York'" in caplog.text
    assert read(cells[::-1]) == expected[::-1]
    assert read(["red", "Red"]) == read(["Red", "red"]) == ["Red", "Red"]
    assert read(["red", "Red", "red "], exact=["x"]) == ["red", "Red", "red"]


def test_case_is_kept_where_it_has_meaning(read, caplog):
    assert read(["AA", "Aa", "aa"]) == ["AA", "Aa", "aa"]
    assert "caseless=['x']" in caplog.text
    assert read(["M", "m", "M"], caseless=["x"]) == ["M", "M", "M"]
    codes = ["".join(code) for code in np.random.default_rng(0).choice(list("abAB"), (200, 4))]
    assert read(codes) == codes


def test_the_files_own_cells_get_the_same_answers_everywhere(save):
    path = save("colour,y\nRed,a\nRed,a\nred ,a\nRED,a\nblue,b\n Blue,b\nblue,b\n")
    tree = dt.grow(path, "y")
    for row in csv.DictReader(path.read_text().splitlines()):
        assert dt.classify(tree, row) == compiled(tree)(row) == row["y"]


def test_values_in_memory_are_taken_as_they_are():
    [feature] = dt.grow({"x": ["Red", "red", " red"]}, [0, 1, 2]).schema.features
    assert feature.categories == (" red", "Red", "red")


def test_a_date_is_a_target_only_as_a_label(save):
    path = save("x,when\n1,13/04/2026\n2,14/04/2026\n")
    with pytest.raises(DtreeError, match=r"categorical=\['when'\]"):
        dt.grow(path, "when")
    for data in (path, dt.read_table(path)):
        assert dt.grow(data, "when", categorical="when").schema.classes[0] == "13/04/2026"


STARTS = {
    "integers": ["1", "-20", "0"],
    "decimals": ["1.5", "-0.25", "NA"],
    "commas": ["1,5", "-0,25"],
    "money": ["$1,234.5", "-$2"],
    "thousands": ["1.234,5", "2"],
    "dates": ["2026-01-02", "1969-12-31 23:59:59.5"],
    "zoned": ["2026-01-02T03:04:05Z", "2026-01-02 03:04:05-05:30"],
    "day first": ["31.01.2026", "1.2.2026 3:04", "NA", "02.03.1969 23:59:59"],
    "month first": ["1/31/2026 00:00", "02/03/2026"],
    "either first": ["01/02/2026", "3/4/2026"],
    "words": ["it's", "b", ""],
}
ENDS = [" 2 ", "2.5", "1e400", "007", "-01", "1_000", "1,234.5", "?", "$3", 2**53 + 1, "2026-02-30"]
ENDS += ["0.", "-0.5e1", "-1_0", "13/1/2026", "30.02.2026", "1/1/0001 24:00"]


@pytest.mark.parametrize("start", STARTS.values(), ids=STARTS)
def test_a_long_file_means_the_same_whichever_end_is_seen_first(save, start):
    """Such a file is read on a guess from its first rows. Each column ends in another surprise."""
    rows = [[cell] * len(ENDS) for cell in start * 1300] + [ENDS]
    header = [f"c{i}" for i in range(len(ENDS))]

    def read(rows, step):
        path = save("".join("\t".join(map(str, ["y", *row])) + "\n" for row in [header, *rows]))
        table = open_file(path, footer=0, header_rows=1)
        for column in header:
            try:
                yield contents(as_table(table, only=[column]))[column][::step]
            except DtreeError:
                yield "refused"

    assert list(read(rows, 1)) == list(read(rows[::-1], -1))


SALES = "region,units,price\n" + "".join(f"r{i % 3},{i},{i}.5\n" for i in range(1, 7))


@pytest.mark.parametrize(
    ("text", "option", "value"),
    [
        (SALES + "Total,21,\n", "footer", 1),
        (SALES + "Total,20,23\n", "footer", 1),
        (SALES + "Total sales,21,4\n", "footer", 1),
        (SALES + "Average,3.5,4\n", "footer", 1),
        (SALES + ",21,24\n\n", "footer", 1),
        (SALES + "\nSource: the tills\nAll rights reserved", "footer", 2),
        (SALES + ",provisional,\n,,\n", "footer", 1),
        (SALES.replace("\n", "\n,boxes,EUR\n", 1), "header_rows", 2),
    ],
)
def test_a_row_that_is_not_data_stops_the_reading(save, text, option, value):
    with pytest.raises(DtreeError, match=f"{option}="):
        dt.read_table(save(text))
    found = contents(dt.read_table(save(text), **{option: value}))
    assert found == contents(dt.read_table(save(SALES)))


@pytest.mark.parametrize(
    "rows",
    [
        "Alien,8 Heat,7 Up,8 Total_Recall,7",
        "good,1 good,5 poor,3 average,2",
        "none,0,a partial,20,b partial,50,a total,900,b",
        "2,a 3,b 4,c 5more,d",
        "<1,a 1,b 2,c 3,d",
        "unknown,a 1,b 2,a 3,b",
    ],
)
def test_an_ordinary_first_or_last_row_is_data(save, rows):
    lines = [row.replace("_", " ") for row in rows.split()]
    header = ",".join("xyz"[: lines[0].count(",") + 1])
    assert len(dt.read_table(save("\n".join([header, *lines])))) == 4


def test_a_long_and_wide_file_is_read_as_its_parts_are(save):
    lines = [",".join(["a", cell] * 40) + "\n" for cell in ("-0.5", "12", "NA")]
    header, last = ",".join(f"c{i}" for i in range(80)) + "\n", "b,007" + ",b,1" * 39
    short = contents(dt.read_table(save(header + "".join(lines) + last), footer=0))
    long = contents(dt.read_table(save(header + "".join(lines) * 300 + last), footer=0))
    assert long == {name: column[:3] * 300 + column[3:] for name, column in short.items()}


def test_a_row_that_only_looks_like_totals_can_be_kept(save):
    assert len(dt.read_table(save(SALES + "Total,21,24\n"), footer=0)) == 7


def test_a_repeated_header_is_named(save):
    with pytest.raises(DtreeError, match="Row 7 repeats the header"):
        dt.read_table(save(SALES + SALES))


@pytest.mark.parametrize("label", ["Subtotal", "{} Total", "{}_total", "Zwischensumme"])
@pytest.mark.parametrize("footer", [None, 1])
def test_subtotals_are_named(save, label, footer):
    groups = {"north": (3, 4, 8), "south": (5, 6), "west": (7, 2)}
    lines = [
        f"{cell},{n}"
        for name, own in groups.items()
        for cell, n in [*((name, n) for n in own), (label.format(name), sum(own))]
    ]
    with pytest.raises(DtreeError, match=r"Row 4 holds .* add up 'units'"):
        dt.read_table(save("\n".join(["region,units", *lines])), footer=footer)


def test_rounded_subtotals_are_named_unless_said_to_be_data(save):
    path = save("region,units\na,10.3\na,20.3\na total,30.7\nb,11.3\nb,21.3\nb total,32.5")
    with pytest.raises(DtreeError, match="Row 3 holds 'a total'"):
        dt.read_table(path)
    assert len(dt.read_table(path, footer=0)) == 6


def test_a_minus_may_follow_a_decimal_but_not_a_grade(save):
    table = dt.read_table(save("amount,grade\n1.50-,1-\n2.50,2\n-3,2-\n"))
    assert contents(table) == {"amount": [-1.5, 2.5, -3], "grade": ["1-", "2", "2-"]}


def test_a_category_called_total_is_data_though_some_rows_add_up_by_chance(save):
    rows = "partial,1 partial,2 total,3 none,0 total,9 partial,4 total,2 partial,1 partial,1"
    assert len(dt.read_table(save("\n".join(["loss,claims", *rows.split() * 20])))) == 180


def test_flags_in_a_file_are_numbers_to_a_model_that_tests_numbers(save):
    model = dt.grow({"member": [0, 1, 0, 1], "y": ["a", "b", "a", "b"]}, "y")
    assert dt.predict(model, save("member\nTrue\nFALSE\ntrue\n")).tolist() == ["b", "a", "b"]
    assert dt.predict(model, {"member": [True, False, True]}).tolist() == ["b", "a", "b"]
