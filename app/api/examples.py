"""The OpenAPI document's example bodies. In the document's order, each works as it stands."""

from typing import Any


def _fruit(*rows: tuple[Any, ...]) -> list[dict[str, Any]]:
    return [dict(zip(("length", "colour", "label"), row, strict=False)) for row in rows]


FIT = {
    "name": "fruit",
    "labeled": _fruit(
        (7.1, "red", "apple"),
        (6.4, "green", "apple"),
        (18.2, "yellow", "banana"),
        (16.5, "green", "banana"),
    ),
    "unlabeled": _fruit((7.7, "red"), (6.9, "green"), (19.3, "yellow"), (17.4, "yellow")),
}
PREDICT = {"model": "fruit", "rows": _fruit((7.3, "red"))}
EVALUATE = {"labeled": _fruit((6.8, "red", "apple"), (20.1, "yellow", "banana"))}
ALIAS = {"version": 1}
INFER = {
    "inputs": [
        {"name": "length", "shape": [1], "datatype": "FP64", "data": [7.3]},
        {"name": "colour", "shape": [1], "datatype": "BYTES", "data": ["red"]},
    ]
}
