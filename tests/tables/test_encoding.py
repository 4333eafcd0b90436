"""The matrix, and that prediction builds it just as fitting did."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from app.errors import InvalidData, SemifitError
from tests.tables.samples import column_csv, csv_text, dense, saved

MESSAGES = [
    "Win a prize now, win!",
    "see you at the café",
    "the prize is at 9",
    "Привет at home ok",
]


def test_text_matches_scikit_learns_tf_idf(read):
    result = read([{"v": text, "y": "ab"[n % 2]} for n, text in enumerate(MESSAGES)])
    words = result.encoder.texts["v"].words
    reference = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+", vocabulary=words)
    assert pytest.approx(reference.fit_transform(MESSAGES).toarray()) == result.X
    new = ["a new PRIZE", "unknown words only"]
    encoded = result.encode([[text] for text in new]).X
    assert sparse.issparse(encoded)
    assert encoded.toarray() == pytest.approx(reference.transform(new).toarray())


def test_unspaced_scripts_give_characters_and_their_pairs(read):
    result = read(column_csv(["天气好 ok", "हिन्दी 👍"]), column_types={"v": "text"})
    assert set(result.encoder.texts["v"].words) == {*"天气好👍", "天气", "气好", "ok", "हिन्दी"}


def test_missing_numbers_take_the_mean_and_are_flagged(read):
    result = read(column_csv([1, 5, ""]))
    assert result.X.tolist() == [[1, 0], [5, 0], [3, 1]]
    assert result.encoder.measured.tolist() == [True, False]
    assert result.dataset.schema.columns[0].missing == 1
    assert read(column_csv([1, 4])).encode([{"v": None}]).X.tolist() == [[2.5]]


def test_rare_categories_share_an_indicator_and_unseen_ones_draw_a_warning(read):
    result = read(column_csv(["red", "blue"] * 20 + [f"odd{n}" for n in range(30)]))
    rows = [{"v": value} for value in ("RED", "odd3", "green", None)]
    for form in (rows, json.dumps(rows)):
        encoded = result.encode(form)
        assert encoded.X.tolist() == [[0, 1, 0], [0, 0, 1], [0, 0, 0], [0, 0, 0]]
        assert [(n.code, "'green'," in n.message) for n in encoded.warnings] == [
            ("unseen-category", True)
        ]


def test_timestamps_keep_their_seconds(read):
    X = read(column_csv([1_700_000_000, 1_700_000_001, 1_700_000_005])).X
    assert np.diff(X[:, 0]).tolist() == [1, 4]


def test_dates_give_their_place_in_the_week(read):
    X = read(column_csv(["2024-01-01", "2024-01-04", "2024-01-08"])).X
    assert np.diff(X[:, 0]).tolist() == [3 * 86_400, 4 * 86_400]
    assert X[0, 1:] == pytest.approx(X[2, 1:], abs=1e-6)
    assert np.linalg.norm(X[0, 1:] - X[1, 1:]) > 1


@pytest.mark.parametrize("size", [1e-200, 1.0, 1e30, 1e300])
def test_numbers_of_any_size_stay_finite_and_apart(read, size):
    result = read(column_csv([size, 2 * size, -3.5 * size]))
    assert result.X[:, 0] / result.X[0, 0] == pytest.approx([1, 2, -3.5])
    assert np.isfinite(result.encode([[1.7e308], [-1.7e308]]).X ** 2).all()


def test_columns_are_matched_by_name(read):
    result = read(csv_text(), target="kind", id_column="id")
    expected = result.encode([[2.5, 3.5, "dark"]]).X
    for rows in (
        [{"tint": "dark", "other": [1], "mass": 3.5, "height": 2.5, "id": "07"}],
        [{"Tint": "dark", "MASS": "3.5", "height": 2.5, "ID": "07"}],
        "tint,id,mass,height\ndark,07,3.5,2.5\n",
    ):
        encoded = result.encode(rows)
        assert np.array_equal(encoded.X, expected)
        assert encoded.ids == ["07"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"height": 1, "tint": "dark"}], "lacks the column 'mass'"),
        ([{"height": "tall", "mass": 1, "tint": "dark"}], "row 1, column 'height': 'tall'"),
        ([[True, 1, "dark"]], "'True' is not a number"),
        ([[[1], 1, "dark"]], "is not a number"),
        ([[1, 2]], "2 values in a row, but 3 are needed"),
        ([], "no rows"),
    ],
)
def test_faults_at_prediction_are_named(read, rows, message):
    with pytest.raises(InvalidData, match=message):
        read(csv_text(), target="kind", id_column="id").encode(rows)


def test_a_model_of_arrays_takes_named_columns_in_order(read):
    result = read(saved(np.savez, X=np.eye(2), y=[0, 1]))
    assert result.encode("a,b\n3,4\n").X.tolist() == [[3, 4]]
    assert result.encode([{"x1": 4, "x0": 3}]).X.tolist() == [[3, 4]]


@pytest.fixture(scope="module")
def mixed(read):
    rows = [
        {"n": n / 2 or None, "b": n > 1, "d": f"202{n}-01-0{n + 1}", "c": "xy"[n % 2], "e": [n, 1]}
        | {"t": text, "y": "ab"[n % 2]}
        for n, text in enumerate(MESSAGES)
    ]
    return read(rows)


def test_original_values_can_be_sent_back(mixed):
    assert list(mixed.types.values()) == ["number", "boolean", "date", "category", "vector", "text"]
    assert np.array_equal(dense(mixed.encode(mixed.table.records()).X), mixed.X)


numbers = st.floats(-1e6, 1e6) | st.integers(-1000, 1000)
good_cells = {
    "n": numbers,
    "b": st.booleans(),
    "d": st.dates().map(str) | st.datetimes().map(lambda d: d.isoformat(timespec="seconds") + "Z"),
    "c": st.sampled_from(["x", " Y", "z", "", "NA", 3]),
    "e": st.lists(numbers, min_size=2, max_size=2),
    "t": st.lists(st.sampled_from([*MESSAGES, "$5", "é", " "])).map(" ".join),
}
good_rows = st.fixed_dictionaries({name: cell | st.none() for name, cell in good_cells.items()})


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.lists(good_rows, min_size=1, max_size=4))
def test_a_row_encodes_alike_alone_among_others_and_in_a_file(mixed, rows):
    def outcome(content):
        try:
            return dense(mixed.encode(content).X).tolist()
        except SemifitError:
            return None

    together = outcome(rows)
    assert together == outcome(json.dumps(rows))
    if together:
        assert together == [outcome([[row[name] for name in good_cells]])[0] for row in rows]
