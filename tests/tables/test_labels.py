"""The target, the task and the classes."""

import numpy as np
import pytest

from app.errors import AmbiguousData, InvalidData
from tests.tables.samples import labels_csv, saved


@pytest.mark.parametrize(
    ("labeled", "unlabeled", "target"),
    [
        ("v,Class\n1,a\n2,b\n", None, "Class"),
        ("kind,v\na,1\nb,2\n", "V\n3\n", "kind"),
        ("kind,v\na,1\nb,2\n", "kind,v\n,3\n", "kind"),
        ("y,v,label\n1,1,a\n5,2,b\n", "v,y\n3,4\n", "label"),
    ],
)
def test_the_default_target(read, labeled, unlabeled, target):
    assert read(labeled, unlabeled).dataset.schema.target == target


@pytest.mark.parametrize(
    ("labeled", "unlabeled"),
    [
        ("v,kind\n1,a\n2,b\n", None),
        ("v,y,kind\n1,1,a\n2,2,b\n", "v,y\n1,2\n"),
        ("v,y,label\n1,1,a\n2,2,b\n", None),
    ],
)
def test_an_unclear_target_is_a_question_that_lists_the_columns(read, labeled, unlabeled):
    with pytest.raises(AmbiguousData, match=r"Set `target` to one of 'v', "):
        read(labeled, unlabeled)


@pytest.mark.parametrize(
    ("labels", "task"),
    [
        (["a", "b"], "classification"),
        ([10, 500, 70], "classification"),
        (list(range(1, 30)), "classification"),
        ([f"{n:03}" for n in range(5, 90, 3)], "classification"),
        (["1st", "2nd", "1st"], "classification"),
        ([1.5, 2.25, 7], "regression"),
        ([n * n for n in range(20)], "regression"),
        ([f"${n * n}.50" for n in range(20)], "regression"),
    ],
)
def test_the_default_task(read, labels, task):
    assert read(labels_csv(labels)).dataset.labels.task == task


@pytest.mark.parametrize("labels", [list(range(3, 30, 2)) * 3, [0.5, 1.5] * 3])
def test_an_unclear_task_is_a_question(read, labels):
    with pytest.raises(AmbiguousData, match="Set `task`"):
        read(labels_csv(labels))
    assert read(labels_csv(labels), task="regression").labels == labels


def test_regression_labels_follow_the_files_decimal_mark(read):
    assert read("v;y\n0,5;1.250\n1,5;2.500\n", task="regression").labels == [1250, 2500]


def test_a_slip_among_amounts_does_not_make_classes(read):
    with pytest.raises(InvalidData, match=r"line 22, column 'y': '3.o' is not a number"):
        read(labels_csv([n + 0.5 for n in range(20)] + ["3.o"]))


@pytest.mark.parametrize("labels", [["01", "1", "None"], ["=1+1", "<b>x</b>", "@cell"]])
def test_labels_from_a_csv_stay_text(read, labels):
    assert read(labels_csv([*labels, ""])).labels == [*labels, None]


@pytest.mark.parametrize("labels", [[2, 10], ["2", "10"], [False, True], [2**62, 2**62 + 1]])
def test_json_labels_keep_their_type(read, labels):
    classes = read([[1.5], [2.5], [3.5]], labels=[*labels, None]).dataset.labels.classes
    assert [(type(label), label) for label in classes] == [(type(x), x) for x in labels]


def test_an_array_marks_unlabeled_rows_with_nan(read):
    result = read(saved(np.savez, X=np.eye(3), y=[1.0, np.nan, 0.0]))
    assert result.labels == [1, None, 0]
    assert result.dataset.labels.names == ("0", "1")


def test_rare_spellings_merge_into_the_commonest_and_common_ones_stay_apart(read):
    result = read(labels_csv(["cat", "Cat", "Cat", "Cat ", "dog", "Cafe\u0301", "Café"]))
    assert result.labels == ["Cat"] * 4 + ["dog", "Café", "Café"]
    assert "'cat' as 'Cat'" in result.warnings["merged-labels"]
    assert read(labels_csv(["a", "A"] * 3)).dataset.labels.classes == ("A", "a")


@pytest.mark.parametrize("spelling", ["NA", "N/A", "NaN", "null", "?"])
def test_na_means_unlabeled_only_where_it_fills_the_column(read, spelling):
    assert read(labels_csv(["a", "b"] + [spelling] * 3)).labels == ["a", "b", None, None, None]
    for labels in (["a", "b", "a", spelling], ["a", "b", ""] + [spelling] * 9):
        with pytest.raises(AmbiguousData, match="`missing_labels`"):
            read(labels_csv(labels))
        assert spelling in read(labels_csv(labels), missing_labels=[]).labels
        assert spelling not in read(labels_csv(labels), missing_labels=[spelling]).labels


@pytest.mark.parametrize("spelling", ["-1", "-1.0"])
def test_minus_one_is_a_question_except_beside_plus_one(read, spelling):
    text = labels_csv([0, 1, spelling])
    with pytest.raises(AmbiguousData, match=r"line 4.*'-1' a class.*`missing_labels` to \[-1\]"):
        read(text)
    assert read(text, missing_labels=[-1]).labels == ["0", "1", None]
    assert read(text, missing_labels=[]).labels == ["0", "1", spelling]
    assert read(labels_csv([spelling, "+1", ""])).labels == [spelling, "+1", None]


def test_minus_one_among_amounts_is_an_amount(read):
    assert read(labels_csv([-1, 2.5, 3.25, "NA"])).labels == [-1, 2.5, 3.25, None]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a", "a"], "only one class, 'a'"),
        ([None, ""], "No row has a label"),
        (["a"], "2 rows, but `labels` has 1"),
        ([[1], [2]], "is a list"),
        ([1e300, 0.5], "too large"),
    ],
)
def test_unusable_labels_are_refused(read, labels, message):
    with pytest.raises(InvalidData, match=message):
        read([[1], [2]], labels=labels)


def test_labels_among_the_unlabeled_rows_are_not_used(read):
    result = read(labels_csv("ab"), labels_csv("ba"))
    assert result.labels == ["a", "b", None, None]
    assert "unused-labels" in result.warnings


def test_evaluation_labels_match_classes_by_their_text(read):
    encoder = read([{"v": 1, "y": 1}, {"v": 5, "y": 2}]).encoder
    source = read.source(labels_csv(["2", "", "1.0", "01"]))
    encoded, y = encoder.encode_labeled(source, None, (1, 2), read.limits)
    assert (len(encoded.X), y.tolist()) == (3, [1, 0, -1])
    assert [notice.code for notice in encoded.warnings] == ["unknown-classes"]
