import json
import struct

import numpy as np
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from tests.api.support import fit_fruit, flowers, new_name, ok, predict, unlabeled_fruit

either_encoding = pytest.mark.parametrize("binary", [False, True], ids=["json", "binary"])


@pytest.fixture
def client(service):
    with triton.InferenceServerClient(f"127.0.0.1:{service.port}") as client:
        yield client


def tensor(name, array, binary=True):
    made = triton.InferInput(name, list(array.shape), np_to_triton_dtype(array.dtype))
    made.set_data_from_numpy(array, binary_data=binary)
    return made


def outputs(binary):
    names = ("predictions", "probabilities")
    return [triton.InferRequestedOutput(name, binary_data=binary) for name in names]


def test_metadata(client, http, array_model):
    name = new_name()
    fit_fruit(http, name=name)
    fit_fruit(http, name=name)
    assert client.is_server_live()
    assert client.is_server_ready()
    assert "binary_tensor_data" in client.get_server_metadata()["extensions"]
    assert client.is_model_ready(name, "1")
    assert not client.is_model_ready(name, "3")
    metadata = client.get_model_metadata(name)
    assert metadata["versions"] == ["1", "2"]
    types = {item["name"]: item["datatype"] for item in metadata["inputs"]}
    assert types == {"length": "FP64", "width": "FP64", "colour": "BYTES"}
    assert metadata["outputs"][:2] == [
        {"name": "predictions", "datatype": "BYTES", "shape": [-1]},
        {"name": "probabilities", "datatype": "FP64", "shape": [-1, 3]},
    ]
    (rows,) = client.get_model_metadata(array_model["id"])["inputs"]
    assert rows["shape"] == [-1, 4]


@either_encoding
@pytest.mark.parametrize("count", [1, 100, 12_000])
def test_one_tensor_of_rows(client, http, array_model, count, binary):
    X = flowers(count, seed=2)[0].astype(np.float32)
    expected = ok(predict(http, array_model["id"], X.tolist()))
    inputs = [tensor("input-0", X, binary)]
    result = client.infer(array_model["id"], inputs, outputs=outputs(binary), request_id="r1")
    assert result.get_response()["id"] == "r1"
    assert result.as_numpy("predictions").tolist() == expected["predictions"]
    assert result.as_numpy("probabilities").tolist() == expected["probabilities"]


@either_encoding
@pytest.mark.parametrize("shape", [(-1,), (-1, 1)])
def test_one_tensor_for_each_column(client, http, table_model, shape, binary):
    rows = unlabeled_fruit(5, start=300)
    expected = ok(predict(http, table_model["id"], rows))
    inputs = [
        tensor(name, np.array([row[name] for row in rows], kind).reshape(shape), binary)
        for name, kind in (("colour", object), ("width", float), ("length", float))
    ]
    result = client.infer(table_model["id"], inputs, outputs=outputs(binary))
    labels = [label.decode() if binary else label for label in result.as_numpy("predictions")]
    assert labels == expected["predictions"]
    assert result.as_numpy("probabilities").tolist() == expected["probabilities"]
    assert json.loads(result.get_response()["parameters"]["classes"]) == expected["classes"]


@pytest.mark.parametrize("compression", [None, "gzip", "deflate"])
def test_the_clients_defaults_give_every_output(client, http, regression_model, compression):
    X = np.array([[5, 4], [2, 8]], np.int32)
    expected = ok(predict(http, regression_model["id"], X.tolist()))
    result = client.infer(
        regression_model["id"], [tensor("rows", X)], request_compression_algorithm=compression
    )
    for name in ("predictions", "intervals", "unfamiliar"):
        assert result.as_numpy(name).tolist() == expected[name]


def test_errors_reach_the_client(client, table_model):
    with pytest.raises(InferenceServerException, match="no model 'nobody'"):
        client.get_model_metadata("nobody")
    with pytest.raises(InferenceServerException, match="colour"):
        client.infer(table_model["id"], [tensor(name, np.ones(2)) for name in ("length", "width")])


ROWS = {"name": "rows", "shape": [1, 4], "datatype": "FP32"}
WRONG = {
    "too few values": (ROWS | {"data": [1, 2, 3]}, b""),
    "text as a number": (ROWS | {"data": [1, 2, 3, "4"]}, b""),
    "out of range": (ROWS | {"datatype": "UINT8", "data": [1, 2, 3, 256]}, b""),
    "no data": (ROWS, b""),
    "unknown type": (ROWS | {"datatype": "FP8", "data": [1, 2, 3, 4]}, b""),
    "many empty rows": (ROWS | {"shape": [1 << 39, 0], "data": []}, b""),
    "bytes missing": (ROWS | {"parameters": {"binary_data_size": 16}}, bytes(15)),
    "bytes left over": (ROWS | {"parameters": {"binary_data_size": 16}}, bytes(17)),
    "half a number": (ROWS | {"parameters": {"binary_data_size": 14}}, bytes(14)),
    "text cut short": (
        ROWS | {"datatype": "BYTES", "shape": [1], "parameters": {"binary_data_size": 6}},
        struct.pack("<I", 9) + b"ab",
    ),
}


@pytest.mark.parametrize(("given", "binary"), WRONG.values(), ids=WRONG)
def test_a_wrong_tensor_is_a_400_in_the_protocols_shape(http, array_model, given, binary):
    message = json.dumps({"inputs": [given]}).encode()
    headers = {"Inference-Header-Content-Length": str(len(message))}
    path = f"/v2/models/{array_model['id']}/infer"
    assert list(ok(http.post(path, content=message + binary, headers=headers), 400)) == ["error"]
