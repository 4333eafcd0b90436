"""Made-up tables, and short ways to read them."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from app.tables import Dataset, Encoder, File, Limits, ReadOptions, Rows, Table, Uploads
from app.tables import read_dataset as read

KINDS = ("Bjørk", "Süß", "Crème")
HEADER = ["id", "height", "mass", "tint", "kind"]


def plant_rows(n_labeled=12, n_rows=30):
    """Rows of text cells under HEADER: three clusters, with labels on the first rows."""
    rng = np.random.default_rng(0)
    return [
        [
            f"{row + 1:04}",
            f"{3 * (row % 3) + rng.uniform(1, 2):.2f}",
            f"{rng.uniform(1, 9):.2f}",
            ("pale", "dark")[row % 2],
            KINDS[row % 3] if row < n_labeled else "",
        ]
        for row in range(n_rows)
    ]


def csv_text(rows=None, header=HEADER, separator=",", end="\n"):
    lines = ([header] if header else []) + (plant_rows() if rows is None else rows)
    return "".join(separator.join(map(str, cells)) + end for cells in lines)


def column_csv(cells, separator=","):
    """A file whose one feature, `v`, has these cells."""
    rows = [[cell, "ab"[row % 2]] for row, cell in enumerate(cells)]
    return csv_text(rows, ["v", "label"], separator)


def labels_csv(labels):
    return csv_text([[row * 7 % 5 + 0.5, label] for row, label in enumerate(labels)], ["v", "y"])


def saved(save, *args, **kwargs):
    file = io.BytesIO()
    save(file, *args, **kwargs)
    return file.getvalue()


def dense(X):
    return X.toarray() if sparse.issparse(X) else X


@dataclass
class Reader:
    """Takes text, bytes or JSON rows wherever an upload is expected."""

    folder: Path
    limits: Limits = Limits()  # noqa: RUF009
    count: int = 0

    def source(self, content):
        if content is None or isinstance(content, list):
            return content if content is None else Rows(content, "rows")
        self.count += 1
        path = self.folder / str(self.count)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return File(path, "upload")

    def uploads(self, labeled=None, unlabeled=None, labels=None):
        return Uploads(self.source(labeled), self.source(unlabeled), labels)

    def __call__(self, labeled, unlabeled=None, labels=None, **options):
        uploads = self.uploads(labeled, unlabeled, labels)
        dataset, table = read(uploads, ReadOptions(**options), self.limits)
        encoder = Encoder.unpack(*Encoder.fit(dataset.schema, table).pack())
        return Read(self, Dataset.from_bytes(dataset.to_bytes()), table, encoder)


@dataclass
class Read:
    reader: Reader
    dataset: Dataset
    table: Table
    encoder: Encoder

    @property
    def X(self):
        return dense(self.encoder.matrix(self.table))

    @property
    def types(self):
        return {column.name: column.type for column in self.dataset.schema.columns}

    @property
    def left_out(self):
        return {column.name: column.reason for column in self.dataset.schema.left_out}

    @property
    def warnings(self):
        return {notice.code: notice.message for notice in self.dataset.warnings}

    @property
    def labels(self):
        """Each row's label, or None."""
        labels, known = self.dataset.labels, [None] * self.dataset.n_rows
        for row, y in zip(labels.rows, labels.y.tolist(), strict=True):
            known[row] = labels.classes[y] if labels.classes else y
        return known

    def values(self, name="v"):
        return [record[name] for record in self.table.records()]

    def encode(self, content):
        return self.encoder.encode(self.reader.source(content), self.reader.limits)
