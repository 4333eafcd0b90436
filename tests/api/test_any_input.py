"""Well-formed calls on real models with odd values, which a schema-driven run seldom reaches."""

import math

from hypothesis import given, settings
from hypothesis import strategies as st

from app.api.schemas.fit import FitFields
from app.api.tensors import DTYPES
from tests.api.support import APPLE, fruit_rows, predict

quick = settings(derandomize=True, max_examples=120, deadline=None, database=None)
words = st.sampled_from(["id", "label", "length", "colour", "apple", "lime", "text", "balanced"])
numbers = st.integers(-3, 30) | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
cells = st.none() | st.booleans() | numbers | words | st.text(max_size=8)
values = st.recursive(
    cells, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3)
)


def assert_answered_or_refused(response):
    assert response.status_code < 500, response.text
    if response.is_error:
        assert response.json().keys() & {"detail", "error"}


@quick
@given(st.lists(st.dictionaries(st.sampled_from([*APPLE, "id"]), values), max_size=3))
def test_any_cells_are_predicted_or_refused(http, table_model, changes):
    response = predict(http, table_model["id"], [APPLE | change for change in changes])
    assert_answered_or_refused(response)
    for probabilities in response.json().get("probabilities", ()):
        assert math.isclose(sum(probabilities), 1)


@quick
@given(st.dictionaries(st.sampled_from(list(FitFields.model_fields)), values, max_size=2))
def test_any_options_are_inspected_or_refused(each_http, options):
    assert_answered_or_refused(
        each_http.post("/inspect", json={"labeled": fruit_rows(9)} | options)
    )


@st.composite
def tensors(draw):
    shape, datatype = (
        draw(st.lists(st.integers(0, 4), max_size=3)),
        draw(st.sampled_from([*DTYPES])),
    )
    kinds = {"b": st.booleans(), "O": cells, "f": numbers}
    element, count = kinds.get(DTYPES[datatype].kind, st.integers(0, 9)), math.prod(shape)
    data = draw(st.lists(element, min_size=count, max_size=count))
    name = draw(st.sampled_from([*APPLE, "rows", "x0"]))
    return {"name": name, "shape": shape, "datatype": datatype, "data": data}


@quick
@given(st.lists(tensors(), min_size=1, max_size=3))
def test_any_tensors_are_predicted_or_refused(http, table_model, array_model, inputs):
    for model in (table_model, array_model):
        response = http.post(f"/v2/models/{model['id']}/infer", json={"inputs": inputs})
        assert_answered_or_refused(response)
