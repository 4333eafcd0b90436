from concurrent.futures import ThreadPoolExecutor

import pytest

from app.errors import Conflict, InvalidRequest, NotFound
from app.store.names import check_alias, check_name


def test_references(store, add_model):
    first, second = add_model("iris"), add_model("iris")
    resolve = store.models.resolve
    assert resolve(first) == resolve("iris@1") == first
    assert resolve("iris") == resolve("iris@latest") == resolve("iris@2") == second

    store.models.set_alias("iris", "default", 1)
    store.models.set_alias("iris", "next", 1)
    store.models.set_alias("iris", "next", 2)
    assert resolve("iris") == first
    assert resolve("iris@latest") == resolve("iris@next") == second
    assert store.models.get("iris@2").aliases == ["next"]

    for nothing in ("Iris", "iris@", "iris@3", "iris@old", "iris@" + "9" * 30, "\0", "iris@\0", ""):
        with pytest.raises(NotFound):
            resolve(nothing)


def test_versions_are_never_reused(store, add_model):
    with ThreadPoolExecutor(4) as pool:
        ids = list(pool.map(add_model, ["iris"] * 8))
    assert store.models.versions("iris") == list(range(1, 9))
    for model_id in ids:
        store.models.delete(model_id)
    assert store.models.existing(ids) == set()
    assert store.models.get(add_model("iris")).version == 9


def test_deleting_needs_a_fixed_reference_and_no_alias(store, add_model):
    model_id = add_model("iris")
    store.models.add_evaluation(model_id, {"rows": 3})
    with pytest.raises(InvalidRequest, match="iris@1"):
        store.models.delete("iris")
    store.models.set_alias("iris", "live", 1)
    with pytest.raises(Conflict, match="live"):
        store.models.delete("iris@1")
    store.models.remove_alias("iris", "live")
    store.models.delete("iris@1")
    with pytest.raises(NotFound):
        store.models.delete("iris@1")
    with pytest.raises(NotFound):
        store.models.add_evaluation(model_id, {"rows": 3})


def test_the_revision_moves_with_every_change_of_meaning(store, add_model):
    for change in (
        lambda: add_model("iris"),
        lambda: store.models.set_alias("iris", "live", 1),
        lambda: store.models.remove_alias("iris", "live"),
        lambda: store.models.delete("iris@1"),
    ):
        before = store.models.revision()
        change()
        assert store.models.revision() > before


def test_pages_do_not_shift_when_models_are_added(store, add_model):
    ids = [add_model("ab"[n % 2]) for n in range(5)]
    first = store.models.page(None, 3, None)
    add_model("b")
    second = store.models.page(None, 3, first.next_cursor)
    assert [model.id for model in first.items + second.items] == ids[::-1]
    assert second.next_cursor is None
    assert [model.version for model in store.models.page("a", 10, None).items] == [3, 2, 1]
    with pytest.raises(InvalidRequest, match="cursor"):
        store.models.page(None, 3, "-1")


def test_evaluations_keep_their_order_and_any_text(store, add_model):
    model_id = add_model()
    added = [store.models.add_evaluation(model_id, {"z": n, "a\0'é": None}) for n in range(3)]
    assert store.models.get(model_id).evaluations == added
    assert [list(evaluation) for evaluation in added] == [["z", "a\0'é", "created_at"]] * 3


@pytest.mark.parametrize("name", ["", "..", "a/b", "a@1", "a\n", "import", "model_" + "0" * 24])
def test_names_that_could_be_mistaken_are_refused(name):
    with pytest.raises(InvalidRequest):
        check_name(name)


@pytest.mark.parametrize("alias", ["latest", "3", "a b"])
def test_aliases_that_could_be_mistaken_are_refused(alias):
    with pytest.raises(InvalidRequest):
        check_alias(alias)
