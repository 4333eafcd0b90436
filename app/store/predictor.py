"""What predicting needs, kept as one blob that is also the model's exported file."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from app.errors import InvalidData
from app.learn.model import Model, Prediction
from app.learn.stored import pack, unpack
from app.store import ModelRecord, Store
from app.store.archive import Sections, read_archive, write_archive
from app.store.models import Contents, NewModel
from app.store.names import check_name
from app.tables import Encoder, Label, Limits, Rows


@dataclass(frozen=True)
class Predictor:
    encoder: Encoder
    model: Model
    classes: tuple[Label, ...]  # none in regression
    nbytes: int  # about how much memory it holds


def write_predictor(
    description: dict[str, Any], encoder: Encoder, model: Model, file: IO[bytes]
) -> None:
    sections = {"description": (description, {}), "encoder": encoder.pack(), "model": pack(model)}
    write_archive(sections, file)


def load_predictor(store: Store, record: ModelRecord) -> Predictor:
    file = export_model(store, record)
    return _assemble(read_archive(file), file.seek(0, 2))


def export_model(store: Store, record: ModelRecord) -> IO[bytes]:
    assert record.contents.predictor
    return store.blobs.open(record.contents.predictor)


def check_export(path: Path) -> dict[str, Any]:
    """The description of an exported model, once the model has been seen to work."""
    with path.open("rb") as file:
        sections = read_archive(file)
    try:
        description = {**sections["description"][0], "base": None}
        _try_out(_assemble(sections, path.stat().st_size), description)
        return description
    except Exception as error:  # parts that do not fit together can fail in any way
        raise InvalidData(f"The model failed a trial prediction: {error!s:.200}") from error


def import_model(
    store: Store, path: Path, description: dict[str, Any], name: str | None
) -> ModelRecord:
    """Store a file that has passed `check_export`."""
    if name is not None:
        check_name(name)
    with store.blobs.staging() as put, path.open("rb") as source:
        contents = Contents(predictor=put(lambda file: shutil.copyfileobj(source, file)))
        with store.database.exclusive() as connection:
            model_id = store.models.add(connection, NewModel(name, contents, {}, description))
    return store.models.get(model_id)


def _assemble(sections: Sections, nbytes: int) -> Predictor:
    tree, arrays = sections["encoder"]
    encoder = Encoder.unpack(tree, dict(arrays))
    classes = tuple(sections["description"][0]["classes"] or ())
    return Predictor(encoder, unpack(*sections["model"]), classes, nbytes)


def _try_out(predictor: Predictor, description: dict[str, Any]) -> None:
    columns = predictor.encoder.schema.columns
    described = [column["name"] for column in description["columns"]], description["task"]
    task = "classification" if predictor.classes else "regression"
    if described != ([column.name for column in columns], task):
        raise ValueError("it does not match its description.")
    Limits().check("features", sum(abs(column.size) for column in columns), "The model")
    row = [_TRIAL_VALUES.get(column.type, [0] * column.size) for column in columns]
    X = predictor.encoder.encode(Rows([row, row], "trial"), Limits()).X
    answer = predictor.model.predict(X)
    n_classes = len(predictor.classes)
    spread = answer.probabilities if n_classes else answer.intervals
    if not isinstance(answer, Prediction) or spread is None or spread.shape != (2, n_classes or 2):
        raise ValueError("its answers do not match its classes.")
    if not (np.isfinite(spread).all() and np.isfinite(answer.predictions).all()):
        raise ValueError("its answers are not finite.")


_TRIAL_VALUES = {"number": 0, "boolean": True, "category": "a", "text": "a", "date": "2000-01-01"}
