"""What one version of a model is fitted on, apart from the rows themselves."""

import io
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import orjson

from app.errors import Notice
from app.tables.labels import Labels
from app.tables.schema import Schema


@dataclass(frozen=True, eq=False)
class Dataset:
    schema: Schema
    labels: Labels
    n_rows: int
    width: int  # about how many columns the matrix will have
    stored_values: int  # and about how many values it will hold
    warnings: tuple[Notice, ...]

    def report(self) -> dict[str, Any]:
        """How the data was read, as JSON."""
        labels, schema = self.labels, self.schema.to_json()
        shown = (
            "target",
            "id_column",
            "image_shape",
            "decimal",
            "date_order",
            "columns",
            "left_out",
        )
        return {name: schema[name] for name in shown} | {
            "task": labels.task,
            "classes": list(labels.classes) or None,
            "class_counts": np.bincount(labels.y).tolist() if labels.classes else None,
            "data": {"labeled": len(labels.rows), "unlabeled": self.n_rows - len(labels.rows)},
            "warnings": list(map(asdict, self.warnings)),
        }

    def to_bytes(self) -> bytes:
        """A line of JSON, then the labels' three arrays as npy."""
        sizes = [self.n_rows, self.width, self.stored_values]
        head = [self.schema.to_json(), self.labels.classes, sizes, self.warnings]
        file = io.BytesIO()
        file.write(orjson.dumps(head) + b"\n")
        for array in (self.labels.rows, self.labels.y, self.labels.first):
            np.save(file, array)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Dataset":
        file = io.BytesIO(data)
        tree, classes, (n_rows, width, stored_values), warnings = orjson.loads(file.readline())
        schema = Schema.from_json(tree)
        labels = Labels(schema.task, tuple(classes), np.load(file), np.load(file), np.load(file))
        notices = tuple(Notice(**notice) for notice in warnings)
        return cls(schema, labels, n_rows, width, stored_values, notices)
