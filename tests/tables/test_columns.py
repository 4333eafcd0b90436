"""Column types and the spellings of their values."""

import json
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.errors import AmbiguousData, InvalidData, InvalidRequest
from tests.tables.samples import column_csv, csv_text, plant_rows, saved

AMOUNTS = [f"{n * 37 % 101}.5" for n in range(30)]


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (['"1,250"', '"12,000.5"', "3"], ",", [1250, 12000.5, 3]),
        (["1.250", "2.500"], ",", [1.25, 2.5]),
        (['"12,5"', "7"], ",", [12.5, 7]),
        (["1.250", "2,5"], ";", [1250, 2.5]),
        (["1.250", "2.5"], ";", [1.25, 2.5]),
        (["1.250", "1.000.000"], ";", [1250, 1e6]),
        (["1.250", "2.500"], "\t", [1.25, 2.5]),
        (["1\xa0250,5", "1'000", "1 000"], ";", [1250.5, 1000, 1000]),
        (['"1,23,456"', "1"], ",", [123456, 1]),
        (["−3", "(4.5)", "6-", "+7", "１２", "1E3", ".5"], ",", [-3, -4.5, -6, 7, 12, 1000, 0.5]),
        (["$5.50", "-$2", "($3)"], ",", [5.5, -2, -3]),
        (["5 kg", "7kg", "8"], ",", [5, 7, 8]),
        (["50%", "25 %"], ",", [0.5, 0.25]),
        (["1.5", "", "NA", "n/a", "?", "-", "#DIV/0!", "nan"], ",", [1.5] + [None] * 7),
    ],
)
def test_spellings_of_numbers(read, cells, separator, expected):
    assert read(column_csv(cells, separator)).values() == expected


@pytest.mark.parametrize(("cell", "separator"), [("1.250", ";"), ("1,250", ";"), ("1,250", "\t")])
def test_a_mark_that_nothing_settles_is_a_question(read, cell, separator):
    text = column_csv([cell, "7"], separator)
    with pytest.raises(AmbiguousData, match=r"line 2, column 'v'.*`decimal`") as caught:
        read(text)
    assert caught.value.problem()["choices"] == [".", ","]
    assert read(text, decimal=cell[1]).values() == [1.25, 7]
    assert read(text, decimal={".": ",", ",": "."}[cell[1]]).values() == [1250, 7]


def test_another_column_or_file_settles_the_mark_and_the_model_remembers(read):
    result = read("v;w;y\n1.250;0,5;a\n2.000;1,5;b\n")
    assert result.values() == [1250, 2000]
    assert result.encode("v;w\n3.000;1\n").X[0, 0] == 3000
    assert result.encode("v,w\n3.000,1\n").X[0, 0] == 3
    assert result.encode([{"v": 1.234, "w": 1}, {"v": "NA", "w": 1}]).X[0, 0] == np.float32(1.234)
    assert read("v;y\n1.250;a\n2;b\n", "v;w\n2,5;1\n").values() == [1250, 2, 2.5]


@pytest.mark.parametrize("typo", ["6.o1", "about 5", "inf", "5 kg", "true", "1e999"])
@pytest.mark.parametrize("row", [0, 17, 2999])
def test_a_slip_never_turns_numbers_into_a_category(read, typo, row):
    cells = AMOUNTS * 100
    cells[row] = typo
    with pytest.raises(InvalidData, match=f"line {row + 2}, column 'v'"):
        read(column_csv(cells))


def test_another_unit_at_prediction_is_refused(read):
    with pytest.raises(InvalidData, match="'5 g' is not a number"):
        read(column_csv(["5 kg", "7 kg"])).encode([{"v": "5 g"}])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "2", "3+"] * 4, "category"),
        ([*AMOUNTS, *(f"PC {n}" for n in range(10))] * 2, "category"),
        (["9A", "9B", "10A", "10B"] * 3, "category"),
        (["TRUE", "false", "", "Yes"], "boolean"),
        (["yes", "no", "maybe"], "category"),
        (["New York", "San Luis Obispo", "Oslo"] * 9, "category"),
        (["call me when you are home", "win a big prize right now"], "text"),
        (["今天天气很好我们去公园", "明天开会请准时参加"], "text"),
        (['"[1, 2.5]"', "[3. 4.]", ""], "vector"),
    ],
)
def test_inferred_types(read, cells, expected):
    assert read(column_csv(cells)).types == {"v": expected}


def test_types_are_inferred_from_both_uploads(read):
    assert read(column_csv(["yes", "no"]), "v\nmaybe\n").types == {"v": "category"}


def test_types_can_be_overridden(read):
    result = read(column_csv(["01", "1", "2"]), column_types={"V": "category"})
    assert result.X.tolist() == np.eye(3).tolist()
    assert result.encode([{"v": 2.0}]).X.tolist() == [[0, 0, 1]]
    assert read(column_csv([0, 1]), column_types={"v": "boolean"}).values() == [False, True]
    assert read(column_csv([45292, 45293.5]), column_types={"v": "date"}).values() == [
        "2024-01-01",
        "2024-01-02T12:00:00",
    ]
    with pytest.raises(InvalidRequest, match="Did you mean 'height'"):
        read(csv_text(), target="kind", column_types={"hieght": "number"})


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2024-01-31", "2024-01-31"),
        ("2024/1/31", "2024-01-31"),
        ("31/01/2024", "2024-01-31"),
        ("1/31/24", "2024-01-31"),
        ("03.04.2024", "2024-04-03"),
        ("31 Jan 2024", "2024-01-31"),
        ("31-Jan-99", "1999-01-31"),
        ('"March 5th, 2024"', "2024-03-05"),
        ("2024-07", "2024-07-01"),
        ("2024-01-31T23:30:00-01:00", "2024-02-01T00:30:00"),
        ("2024-01-31 10:00:00.25Z", "2024-01-31T10:00:00.250000"),
        ("1/31/2024 12:05 AM", "2024-01-31T00:05:00"),
        ("1:30 pm", "1970-01-01T13:30:00"),
    ],
)
def test_spellings_of_dates(read, cell, expected):
    assert read(column_csv([cell, ""])).values() == [expected, None]


def test_day_and_month_are_settled_by_the_file_or_asked_about(read):
    text = column_csv(["03/04/2025", "05/05/2025"])
    with pytest.raises(AmbiguousData, match=r"'03/04/2025'.*`date_order`"):
        read(text)
    assert read(text, date_order="mdy").values()[0] == "2025-03-04"
    result = read(column_csv(["03/04/2025", "25/04/2025"]))
    assert result.encode([{"v": "01/02/2025"}]).table.records() == [{"v": "2025-02-01"}]
    american = result.encode("v\n01/02/2025\n12/31/2025\n")
    assert american.table.records()[0] == {"v": "2025-01-02"}
    assert [notice.code for notice in american.warnings] == ["other-convention"]
    assert read(column_csv(["25/04/03"] * 2), date_order="ymd").values()[0] == "2025-04-03"


def test_an_impossible_date_is_refused(read):
    with pytest.raises(InvalidData, match="line 4, column 'v': '2024-02-30' is not a date"):
        read(column_csv(["2024-01-01", "2024-01-02", "2024-02-30"]))


def test_numbers_that_look_like_day_numbers_draw_a_warning(read):
    assert "possible-dates" in read(column_csv([45000 + n * 37 % 101 for n in range(20)])).warnings


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.lists(st.datetimes(datetime(1900, 1, 1), datetime(2200, 1, 1)), min_size=2, max_size=5),
    st.sampled_from(["%Y-%m-%dT%H:%M:%S", "%d/%m/%Y %H:%M:%S", "%d %B %Y %I:%M:%S %p"]),
)
def test_dates_agree_with_python(read, moments, spelling):
    result = read(column_csv([moment.strftime(spelling) for moment in moments]), date_order="dmy")
    expected = [(moment - datetime(1970, 1, 1)) // timedelta(seconds=1) for moment in moments]
    assert result.table.numbers[:, 0].tolist() == expected


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.integers(-(10**11), 10**11), min_size=2, max_size=5), st.sampled_from(". '"))
def test_european_amounts_agree_with_python(read, cents, gap):
    cells = [f"{n / 100:_.2f}".replace(".", ",").replace("_", gap) for n in cents]
    assert read(column_csv(cells, ";")).values() == [n / 100 for n in cents]


def test_embeddings_come_in_any_format(read):
    E = np.random.default_rng(0).normal(size=(4, 3)).astype(np.float32)
    frame = pl.DataFrame({"e": E, "y": ["a", "b", None, None]})
    result = read(saved(frame.write_parquet))
    assert np.array_equal(result.X, E)
    assert not result.encoder.measured.any()
    in_cells = "e\n" + "".join(f'"{row}"\n' for row in E.tolist())
    for form in (in_cells, json.dumps(frame.to_dicts()), E.tolist(), saved(np.save, E)):
        assert np.array_equal(result.encode(form).X, E)
    assert np.array_equal(read(saved(frame.write_parquet), saved(np.save, E)).X[4:], E)
    assert result.encode([{"e": None}]).X[0] == pytest.approx(E.mean(axis=0))
    with pytest.raises(InvalidData, match=r"row 2, column 'e'.*does not hold 3 numbers"):
        result.encode([{"e": [1, 2, 3]}, {"e": [1, 2]}])


def test_counters_keys_and_blank_columns_are_left_out_and_reported(read):
    rows = [
        [*row, n + 501, f"k{n * 7919:x}z", n * 7919 % 1009, "", 1990 + n, 5]
        for n, row in enumerate(plant_rows())
    ]
    header = ["id", "height", "mass", "tint", "kind", "n", "code", "userId", "none", "year", "five"]
    result = read(csv_text(rows, header), target="kind")
    assert list(result.types) == ["height", "mass", "tint", "year", "five"]
    assert {name: reason.split(":")[0] for name, reason in result.left_out.items()} == {
        "id": "It is a row counter.",
        "n": "It is a row counter.",
        "code": "It is a key",
        "userId": "It is a key",
        "none": "It is blank.",
    }
    assert "n" in read(csv_text(rows, header), target="kind", column_types={"n": "number"}).types


def test_array_rows_may_still_carry_a_column_that_was_left_out(read):
    rows = [[f"key{n}", n % 5 + 0.5] for n in range(20)]
    result = read(rows, labels=[0, 1] * 10)
    assert list(result.left_out) == ["x0"]
    assert np.array_equal(result.encode(rows).X, result.X)


def test_a_column_of_the_unlabeled_rows_alone_is_reported(read):
    assert "'note'" in read("v,y\n1,a\n2,b\n", "v,note\n3,x\n").warnings["extra-columns"]
    result = read("v,y\n1,a\n2,b\n", "v,note\n3,x\n", ignore=["Note"])
    assert (list(result.left_out), result.warnings) == (["note"], {})


def test_a_counter_that_is_the_only_feature_stays(read):
    assert read(column_csv(range(40))).types == {"v": "number"}


def test_a_copy_of_the_label_draws_a_warning(read):
    rows = [{"code": n % 3, "w": n % 2, "y": "abc"[n % 3]} for n in range(12)]
    assert "'code'" in read(rows).warnings["label-leak"]
    rows = [{"cents": n * n * 150, "w": n % 2, "y": n * n * 1.5} for n in range(12)]
    assert "'cents'" in read(rows).warnings["label-leak"]


@pytest.mark.parametrize(
    ("labeled", "unlabeled", "options", "message"),
    [
        ("v,v,y\n1,2,a\n3,4,b\n", None, {}, "more than one column named 'v'"),
        ("v,w,y\n1,2,a\n3,4,b\n", "v\n1\n", {"target": "y"}, "lacks the column 'w'"),
        ("k,v,y\n1,2,a\n3,4,b\n", "k,v\n3,1\n", {"id_column": "k"}, "line 2.*'3' is the id of"),
        ("k,v,y\n,2,a\n3,4,b\n", None, {"id_column": "k"}, "line 2.*a blank is no id"),
        ("k,v,y\n1,2,a\n3,4,b\n", "v\n1\n", {"id_column": "k"}, "lacks the id column"),
        ("v,y\n1,a\n3,b\n", None, {"ignore": ["v"]}, "no feature columns"),
        ("v,y\n", None, {}, "no rows"),
        ("", None, {}, "no rows"),
        ([], None, {}, "no rows"),
        ([[1, 2], [3]], None, {}, "row 2 has 1 values"),
        ([{"v": 1}, [3]], None, {}, "row 2.*not of the same kind"),
        ('{"v": 1}\n\n{"v": 2,}\n', None, {}, "line 3.*not valid JSON"),
    ],
)
def test_faults_are_named(read, labeled, unlabeled, options, message):
    with pytest.raises(InvalidData, match=message):
        read(labeled, unlabeled, **options)


def test_image_shape_must_match_the_row(read):
    with pytest.raises(InvalidRequest, match="makes 6 numbers, but a row has 4"):
        read([[1, 2, 3, 4], [4, 3, 2, 1]], labels=[0, 1], image_shape=[2, 3])
