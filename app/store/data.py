"""A model's training data, and what its fit learned about that data."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from app.errors import Conflict
from app.learn.insight.findings import Findings
from app.learn.stored import pack, unpack
from app.store import ModelRecord, Store
from app.store.archive import read_archive, write_archive
from app.store.models import Contents
from app.tables import Dataset, StoredTable


@dataclass(frozen=True)
class StoredData:
    dataset: Dataset
    table: StoredTable


def open_data(store: Store, record: ModelRecord) -> StoredData:
    return open_contents(store, _with_data(record))


def open_contents(store: Store, contents: Contents) -> StoredData:
    """Rows are fetched only when the table is asked for them."""
    assert contents.dataset
    dataset = Dataset.from_bytes(store.blobs.open(contents.dataset).read())
    return StoredData(dataset, StoredTable([store.blobs.open(part) for part in contents.rows]))


def load_findings(store: Store, record: ModelRecord) -> Findings:
    blob_id = _with_data(record).findings
    assert blob_id
    findings: Findings = _read_object(store, blob_id)
    return findings


def write_object(value: object, file: IO[bytes]) -> None:
    write_archive({"object": pack(value)}, file)


class Reusable:
    """Parts of a fit that do not depend on labels. Each is stored once, and dies with the rows.

    `key` stands for everything beside the rows that the parts depend on.
    """

    def __init__(self, store: Store, contents: Contents, key: str) -> None:
        # Rows are only ever appended, so the last part identifies them all.
        self._store, self._source, self._prefix = store, contents.rows[-1], f"{key}/"
        self._stored = {
            name.removeprefix(self._prefix): blob_id
            for name, blob_id in store.blobs.derived(self._source).items()
            if name.startswith(self._prefix)
        }

    def load(self) -> dict[str, Any]:
        return {name: _read_object(self._store, blob) for name, blob in self._stored.items()}

    def save_new(self, parts: Mapping[str, Any]) -> None:
        for name in parts.keys() - self._stored.keys():
            with self._store.blobs.staging() as put:
                blob_id = put(partial(write_object, parts[name]))
                self._store.blobs.derive(blob_id, self._source, self._prefix + name)


def _read_object(store: Store, blob_id: str) -> Any:
    return unpack(*read_archive(store.blobs.open(blob_id))["object"])


def _with_data(record: ModelRecord) -> Contents:
    if not record.has_data:
        raise Conflict(
            "This model was imported, and an exported file carries no training rows. "
            "It can predict and be evaluated; for anything else, fit it from its data."
        )
    return record.contents
