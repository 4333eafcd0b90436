"""Predictions as JSON or CSV, a block of rows at a time so that memory stays bounded."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import orjson
import polars as pl

from app.api.cache import Served
from app.errors import Notice
from app.learn.model import Prediction
from app.learn.validation.calibration import REGRESSION_LEVEL
from app.store.predictor import Predictor
from app.tables import Encoded, Label
from app.tables.cells.words import text_of

BLOCK_VALUES = 1 << 20
CSV = "text/csv; charset=utf-8"
# What a spreadsheet would run as a formula. A plain signed number is none.
FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])"
NUMBER = r"^[+-][0-9]+(\.[0-9]+)?$"


def wants_csv(accept: str) -> bool:
    """Whether an Accept header ranks CSV above JSON."""
    if "text/csv" not in (accept := accept.lower()):
        return False
    quality = {}
    for offer in accept.split(","):
        given = re.search(r";\s*q=([01](\.[0-9]*)?)", offer)
        quality[offer.partition(";")[0].strip()] = float(given[1]) if given else 1
    return quality.get("text/csv", 0) > quality.get("application/json", 0)


def class_names(classes: Sequence[Label]) -> tuple[str, ...]:
    return tuple(map(text_of, classes))


def labels_of(classes: Sequence[Label], values: Iterable[Any]) -> list[Any]:
    """Class numbers as the labels that were sent. A regression's values are already that."""
    return [classes[int(value)] for value in values] if classes else list(values)


def document(served: Served, encoded: Encoded, found: Prediction) -> dict[str, Any]:
    classes = served.predictor.classes
    answer: dict[str, Any] = {"model_id": served.id}
    if encoded.ids is not None:
        answer["ids"] = encoded.ids
    answer["predictions"] = labels_of(classes, found.predictions.tolist())
    if classes:
        answer["classes"], answer["probabilities"] = classes, found.probabilities
    else:
        answer["intervals"], answer["interval_level"] = found.intervals, REGRESSION_LEVEL
    answer["unfamiliar"], answer["warnings"] = found.unfamiliar.tolist(), encoded.warnings
    return answer


def as_json(served: Served, encoded: Encoded) -> Iterator[bytes]:
    if encoded.X.shape[0] <= _block_rows(served.predictor):
        yield dumps(document(served, encoded, served.predictor.model.predict(encoded.X)))
        return
    # The one field with several numbers to a row goes first, so that it need not be kept.
    wide = "probabilities" if served.predictor.classes else "intervals"
    opening, predictions, unfamiliar = b'{"%b":[' % wide.encode(), [], []
    for _, block in _blocks(served.predictor, encoded.X):
        yield opening + dumps(getattr(block, wide))[1:-1]
        opening = b","
        predictions.append(block.predictions)
        unfamiliar.append(block.unfamiliar)
    narrow = Prediction(np.concatenate(predictions), None, None, np.concatenate(unfamiliar))
    rest = document(served, encoded, narrow)
    del rest[wide]
    yield b"]," + dumps(rest)[1:]


def as_csv(
    predictor: Predictor, batches: Iterable[tuple[Any, list[str] | None]]
) -> Iterator[bytes]:
    """One table for all the (matrix, ids) in `batches`."""
    frames = chain.from_iterable(
        (
            _frame(predictor.classes, block, None if ids is None else ids[rows])
            for rows, block in _blocks(predictor, X)
        )
        for X, ids in batches
    )
    for index, frame in enumerate(frames):
        yield frame.write_csv(include_header=index == 0).encode()


def csv_headers(model_id: str, warnings: Sequence[Notice] = ()) -> dict[str, str]:
    """What a table has no place for."""
    codes = ", ".join(dict.fromkeys(warning.code for warning in warnings))
    return {"X-Model-ID": model_id} | ({"X-Warnings": codes} if codes else {})


def dumps(value: Any) -> bytes:
    # orjson hands an array that is not contiguous to `default`.
    return orjson.dumps(value, np.ndarray.tolist, option=orjson.OPT_SERIALIZE_NUMPY)


def _block_rows(predictor: Predictor) -> int:
    return BLOCK_VALUES // max(len(predictor.classes), 32)


def _blocks(predictor: Predictor, X: Any) -> Iterator[tuple[slice, Prediction]]:
    step, count = _block_rows(predictor), X.shape[0]
    for start in range(0, max(count, 1), step):
        rows = slice(start, start + step)
        yield rows, predictor.model.predict(X[rows] if count > step else X)


def _frame(classes: Sequence[Label], block: Prediction, ids: list[str] | None) -> pl.DataFrame:
    columns: dict[str, Any] = {} if ids is None else {"id": _as_text(ids)}
    if block.probabilities is not None:
        names = list(class_names(classes))
        columns["prediction"] = _as_text(names).gather(block.predictions)
        columns |= {
            f"probability_{n}": p for n, p in zip(names, block.probabilities.T, strict=True)
        }
    elif block.intervals is not None:
        low, high = block.intervals.T
        columns |= {"prediction": block.predictions, "interval_low": low, "interval_high": high}
    return pl.DataFrame(columns | {"unfamiliar": block.unfamiliar})


def _as_text(cells: list[str]) -> pl.Series:
    """A leading apostrophe tells a spreadsheet that the cell is text."""
    text = pl.Series(cells, dtype=pl.String)
    return ("'" + text).zip_with(text.str.contains(FORMULA) & ~text.str.contains(NUMBER), text)
