"""Stored rows, and later versions made from them."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from app.errors import InvalidData, InvalidRequest
from app.tables import Encoder, ReadOptions, StoredTable, revise_dataset, write_table
from tests.tables.samples import HEADER, csv_text, plant_rows, saved

N = 30_000
OPTIONS = {"target": "kind", "id_column": "id"}


class CountingFile(io.BytesIO):
    count = 0

    def readinto(self, buffer):
        self.count += len(buffer)
        return super().readinto(buffer)


def file_of(table):
    return CountingFile(saved(lambda file: write_table(table, file)))


@pytest.fixture(scope="module")
def big(read):
    rows = [{"k": f"r{n}", "v": n / 7, "c": "xyz"[n % 3], "e": [n] * 16} for n in range(N)]
    result = read(rows, labels=["a", "b"] + [None] * (N - 2), id_column="k")
    return result, file_of(result.table)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.integers(0, N - 1), max_size=8))
def test_any_rows_can_be_taken(big, rows):
    taken = StoredTable([big[1]]).take(rows)
    assert taken.row_ids() == [f"r{n}" for n in rows]
    assert taken.records() == [{"v": n / 7, "c": "xyz"[n % 3], "e": [n] * 16} for n in rows]


def test_a_few_rows_are_read_without_the_rest(big):
    result, file = big
    file.count = 0
    StoredTable([file]).take([5, N - 5])
    assert file.count < len(file.getvalue()) / 10
    assert np.array_equal(result.encoder.matrix(StoredTable([file]).load()), result.X)


def test_sparse_rows_are_stored_sparse(read):
    X = sparse.random_array((40, 100_000), density=1e-4, format="csr", dtype=np.float32, rng=0)
    result = read(saved(sparse.save_npz, X), labels=[0, 1] * 20)
    file = file_of(result.table)
    assert len(file.getvalue()) < 10_000
    taken = StoredTable([file]).take([31, 2, 3])
    assert (result.encoder.matrix(taken) != X[[31, 2, 3]]).nnz == 0
    assert taken.row_ids() == ["31", "2", "3"]


def test_evaluated_rows_are_recognised_in_another_format(read):
    result = read(csv_text(), **OPTIONS)
    stored, records = StoredTable([file_of(result.table)]), result.table.records()
    new = records[0] | {"tint": "dark"}
    rows = result.encode([records[0] | {"tint": "PALE"}, records[20], new]).table
    (notice,) = stored.overlap(result.dataset, rows)
    assert notice.message.startswith("2 of these 3 rows were in the training data, 1 of them with")
    assert stored.overlap(result.dataset, result.encode([new]).table) == []


def revise(result, new_labels=None, uploads=(), **options):
    stored, reader = StoredTable([file_of(result.table)]), result.reader
    arguments = reader.uploads(*uploads), new_labels or {}, ReadOptions(**options), reader.limits
    dataset, appended = revise_dataset(result.dataset, stored, *arguments)
    parts = [file_of(table) for table in (result.table, appended) if table]
    table = StoredTable(parts).load()
    return type(result)(reader, dataset, table, Encoder.fit(dataset.schema, table)), appended


def test_new_labels_add_correct_and_remove(read):
    base = read(csv_text(), **OPTIONS)
    changes = {"0001": None, "0002": "crème", "0020": "Fern"}
    revised, appended = revise(base, changes, **OPTIONS)
    assert appended is None
    assert revised.dataset.schema == base.dataset.schema
    assert revised.labels == [None, "Crème", *base.labels[2:19], "Fern", *base.labels[20:]]
    assert revised.dataset.labels.rows[~revised.dataset.labels.first].tolist() == [19]


def test_new_labels_take_the_type_of_the_classes(read):
    base = read([[1], [2], [3], [4]], labels=[1, 2, None, None])
    assert revise(base, {"2": "2", "3": "7"})[0].labels == [1, 2, 2, 7]
    base = read("v,y\n1,1\n2,2\n3,\n4,\n")
    assert revise(base, {"2": 2, "3": 7})[0].labels == ["1", "2", "2", "7"]


def test_a_class_that_loses_its_last_label_goes(read):
    base = read([[1], [2], [3]], labels=["a", "b", "c"])
    assert revise(base, {"0": "c"})[0].dataset.labels.classes == ("b", "c")


@pytest.mark.parametrize("key", ["30", "-1", "01", "x"])
def test_an_unknown_id_is_refused(read, key):
    for options in (OPTIONS, {"target": "kind"}):
        with pytest.raises(InvalidData, match=f"unknown id '{key}'"):
            revise(read(csv_text(), **options), {key: "Fern"})


def test_a_new_regression_label_must_be_a_number(read):
    base = read([[1], [2], [3]], labels=[0.5, 1.5, None])
    assert revise(base, {"2": 4})[0].labels == [0.5, 1.5, 4]
    with pytest.raises(InvalidData, match=r"new_labels, id '2'.*'tall' is not a number"):
        revise(base, {"2": "tall"})


def test_appended_rows_are_stored_alone_and_equal_one_upload(read):
    rows = plant_rows(n_labeled=25)
    unlabeled = [dict(zip(HEADER, row[:4], strict=False)) for row in rows[25:]]
    uploads = csv_text(rows[20:25], separator=";"), unlabeled
    revised, appended = revise(read(csv_text(rows[:20]), **OPTIONS), {"0030": "Süß"}, uploads)
    whole = read(csv_text(rows), **OPTIONS)
    assert appended.n_rows == 10
    assert np.array_equal(revised.X, whole.X)
    assert revised.labels == [*whole.labels[:-1], "Süß"]
    with pytest.raises(InvalidData, match="'0001' is the id of an earlier row"):
        revise(whole, uploads=[csv_text(rows[:1])])


def test_a_refit_can_ignore_more_but_not_read_stored_rows_anew(read):
    base = read(csv_text(), ignore=["mass"], **OPTIONS)
    assert np.array_equal(revise(base, ignore=["mass", "tint"])[0].X, base.X[:, :1])
    with pytest.raises(InvalidRequest, match="Did you mean 'tint'"):
        revise(base, ignore=["mass", "tnit"])
    for change in ({"ignore": []}, {"target": "tint"}, {"column_types": {"height": "category"}}):
        with pytest.raises(InvalidRequest, match="fit from the files again"):
            revise(base, **{"ignore": ["mass"]} | change)
